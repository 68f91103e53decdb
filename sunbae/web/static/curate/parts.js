// What a curator's lists share: a button that acts at once, and a form in a dialog.
import { ActionButton, Dialog, Loading, Problem, onSubmit } from "../common/parts.js";
import { html } from "../common/preact.js";
import { request, useAction } from "../common/requests.js";
import { words } from "../words.js";

// The first verified answer or pin makes the server download a model.
const SAVE_MS = 15 * 60_000;

export const curation = (path) => `api/page/curation/${path}`;

export function RequestButton({ label, path, method, body, onDone, ...rest }) {
  const action = useAction();
  const onClick = async () => (await action.run(() => request(curation(path), { method, body, timeout: SAVE_MS }))) && onDone();
  return html`<${ActionButton} action=${action} type="button" ...${rest} onClick=${onClick}>${label}<//><${Problem} error=${action.error} />`;
}

export function FormDialog({ title, path, body, isReady = true, onDone, onClose, children }) {
  const action = useAction();
  const save = async () => (await action.run(() => request(curation(path), { body, timeout: SAVE_MS }))) && (onClose(), onDone());
  return html`<${Dialog} title=${title} kind="large" onClose=${onClose}>
    <form onSubmit=${onSubmit(save)}>
      ${children}
      <${Problem} error=${action.error} />
      ${action.busy && html`<${Loading} text=${words.saving} />`}
      <div class="buttons end">
        <button type="button" onClick=${onClose}>${words.cancel}</button>
        <${ActionButton} action=${action} class="primary" disabled=${!isReady}>${words.save}<//>
      </div>
    </form>
  <//>`;
}
