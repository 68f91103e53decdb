// Pinning, demoting or superseding a document.
import { Opener } from "../common/parts.js";
import { html, useState } from "../common/preact.js";
import { shared } from "../common/state.js";
import { words } from "../words.js";
import { FormDialog } from "./parts.js";
import { DocumentPicker } from "./picker.js";

// `start` may have the `mark`, the `document`, the `question` and the `successor`.
export function MarkForm({ start = {}, onDone, onClose }) {
  const [form, setForm] = useState({
    mark: start.mark ?? "pin",
    question: start.question ?? "",
    documents: [start.document].filter(Boolean),
    successors: [start.successor].filter(Boolean),
  });
  const change = (changes) => setForm({ ...form, ...changes });
  const body = { mark: form.mark, link: form.documents[0]?.id, question: form.question, successor: form.successors[0]?.id };
  const choice = ([mark, [name, meaning]]) => html`<label class="inline choice">
    <input type="radio" name="mark" checked=${form.mark === mark} onChange=${() => change({ mark })} /><span><strong>${name}</strong> ${meaning}</span>
  </label>`;
  const isReady = Boolean(body.link && (form.mark !== "supersede" || body.successor));
  return html`<${FormDialog} title=${words.markDocument} path="marks" body=${body} isReady=${isReady} onDone=${onDone} onClose=${onClose}>
    <${DocumentPicker} label=${words.theDocument} start=${start.question} chosen=${form.documents} onChange=${(documents) => change({ documents })} />
    <fieldset><legend>${words.theMark}</legend>${Object.entries(words.marks).map(choice)}</fieldset>
    ${form.mark === "pin" && html`<label>${words.pinFor}
      <input required maxlength="500" value=${form.question} onInput=${(event) => change({ question: event.target.value })} />
    </label>`}
    ${form.mark === "supersede" && html`<${DocumentPicker} label=${words.successor} chosen=${form.successors} onChange=${(successors) => change({ successors })} />`}
  <//>`;
}

// A curator's button beside a passage that was found for `question`.
export function MarkButton({ hit, question }) {
  const [isSaved, setSaved] = useState(false);
  if (!shared.session.is_curator || ["answer", "person"].includes(hit.kind)) return null;
  const start = { document: hit, question: question.slice(0, 500) };
  return html`<${Opener} class="quiet" label=${words.markDocument}>
      ${(close) => html`<${MarkForm} start=${start} onDone=${() => setSaved(true)} onClose=${close} />`}
    <//>
    <span class="faint" role="status">${isSaved && words.saved}</span>`;
}
