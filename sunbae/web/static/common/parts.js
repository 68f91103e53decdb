// The small parts that every screen uses.
import { language, words } from "../words.js";
import { Icon } from "./icons.js";
import { html, useEffect, useId, useLayoutEffect, useRef, useState } from "./preact.js";

export const Loading = ({ text = words.loading }) => html`<p class="loading" role="status">${text}</p>`;

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

// `tone` is good, warn, bad or plain.
export const Badge = ({ tone = "plain", icon, children }) =>
  html`<span class="badge ${tone}">${icon && html`<${Icon} name=${icon} />`}${children}</span>`;

// The server writes its causes and remedies in English, for the operator.
export const ServerDetail = ({ text }) =>
  text && html`<details class="detail"><summary>${words.details}</summary><p lang="en">${text}</p></details>`;

// `said` has sentences for the statuses that mean something particular here.
export function Problem({ error, retry, said = {} }) {
  if (!error) return null;
  const status = error.status ?? 0;
  const explains = [400, 422, 503].includes(status) && !said[status] && error.detail;
  const inEnglish = explains && language() === "en";
  return html`<div class="note bad" role="alert">
    <${Icon} name="warning" />
    <div>
      <p>${inEnglish ? error.detail : (said[status] ?? words.errors[status] ?? words.errors[500])}</p>
      ${explains && !inEnglish && html`<${ServerDetail} text=${error.detail} />`}
    </div>
    ${retry && html`<button type="button" onClick=${retry}>${words.tryAgain}</button>`}
  </div>`;
}

export const Note = ({ tone = "plain", children }) =>
  html`<div class="note ${tone}"><${Icon} name=${tone === "plain" ? "info" : "warning"} /><div>${children}</div></div>`;

// Shows the result of `useLoad`. `children` is a function of its data.
export function Loaded({ load, said, waiting, children }) {
  if (load.error) return html`<${Problem} error=${load.error} retry=${load.reload} said=${said} />`;
  return load.data === undefined ? html`<${Loading} text=${waiting} />` : children(load.data);
}

// A button for `useAction`. It is not disabled while it works, since that would drop the focus.
export const ActionButton = ({ action, children, ...rest }) =>
  html`<button aria-disabled=${Boolean(action.busy)} ...${rest}>${children}</button>`;

export const onSubmit = (handle) => (event) => (event.preventDefault(), handle(event));

// A modal dialog. Without `onClose` it cannot be dismissed.
export function Dialog({ title, onClose, kind = "", children }) {
  const [dialog, id] = [useRef(), useId()];
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element.showModal();
    return () => (element.close(), opener?.focus({ preventScroll: true }));
  }, []);
  const onCancel = (event) => (event.preventDefault(), onClose?.());
  // A browser closes a dialog at the second Escape, whatever the page says.
  const onClosed = ({ target }) => target.isConnected && (onClose ? onClose() : target.showModal());
  const onBackdrop = (event) => event.target === dialog.current && onClose?.();
  return html`<dialog ref=${dialog} class=${kind} aria-labelledby=${id} onCancel=${onCancel} onClose=${onClosed} onMouseDown=${onBackdrop}>
    <div class="dialog-body">
      <div class="dialog-head">
        <h2 id=${id}>${title}</h2>
        ${onClose && html`<button type="button" class="quiet" aria-label=${words.close} onClick=${onClose}><${Icon} name="close" /></button>`}
      </div>
      ${children}
    </div>
  </dialog>`;
}

// A button that opens a dialog. `children` is a function that gets `close`, and returns the dialog.
export function Opener({ label, children, ...rest }) {
  const [isOpen, setOpen] = useState(false);
  return html`<button type="button" ...${rest} onClick=${() => setOpen(true)}>${label}</button>${isOpen && children(() => setOpen(false))}`;
}

// Asks before something is deleted. `action` is from `useAction`.
export function Confirm({ title, text, action, onConfirm, onClose }) {
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <p>${text}</p>
    <${Problem} error=${action.error} />
    <div class="buttons end">
      <button type="button" onClick=${onClose}>${words.cancel}</button>
      <${ActionButton} action=${action} class="danger" onClick=${onConfirm}>${words.delete}<//>
    </div>
  <//>`;
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page on plain HTTP has no clipboard object.
  const fill = (event) => (event.preventDefault(), event.clipboardData.setData("text/plain", text));
  document.addEventListener("copy", fill, { once: true });
  const worked = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!worked) throw new Error();
}

export function CopyButton({ text, label, icon = "copy" }) {
  const [outcome, setOutcome] = useState(null);
  useEffect(() => {
    const timer = setTimeout(setOutcome, 2000, null);
    return () => clearTimeout(timer);
  }, [outcome]);
  const onClick = () => copy(text).then(() => setOutcome("done"), () => setOutcome("failed"));
  return html`<button type="button" class="quiet copy" onClick=${onClick}>
    <${Icon} name=${outcome === "done" ? "check" : icon} />
    <span aria-live="polite">${{ done: words.copied, failed: words.copyFailed }[outcome] ?? label}</span>
  </button>`;
}

// A browser opens no file:// link from a web page, and no other scheme is safe.
export const isWebLink = (url) => /^https?:\/\//i.test(url);

export const SourceLink = ({ url, children }) =>
  isWebLink(url) ? html`<a href=${url} target="_blank" rel="noreferrer">${children}</a>` : html`<span title=${url}>${children}</span>`;

export const Figures = ({ pairs }) =>
  html`<dl class="figures">${pairs.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;

// Each row's first cell heads it.
export const Table = ({ label, headings, rows, kind = "" }) => html`<div class="scrolls" tabindex="0" role="group" aria-label=${label}>
  <table class=${kind}>
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map(([first, ...rest]) => html`<tr><th scope="row">${first}</th>${rest.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
  </table>
</div>`;
