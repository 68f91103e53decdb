// Writing or editing a verified answer.
import { Dialog, Loaded } from "../common/parts.js";
import { html } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { useDraft } from "../common/state.js";
import { words } from "../words.js";
import { FormDialog, curation } from "./parts.js";
import { DocumentPicker } from "./picker.js";

// `start` has the first `question`, `answer` and `sources`. An expert's reply has no list of sources.
export function AnswerForm({ path = "verified", start, keepsQuestion, onDone, onClose }) {
  const [saved, save] = useDraft(`${path} ${start.question}`);
  const form = saved ? JSON.parse(saved) : { question: start.question, answer: start.answer ?? "", sources: start.sources };
  const change = (changes) => save(JSON.stringify({ ...form, ...changes }));
  const body = { ...form, sources: form.sources?.map((source) => source.id) };
  return html`<${FormDialog} title=${words.kinds.answer} path=${path} body=${body} onDone=${() => (save(""), onDone())} onClose=${onClose}>
    <label>${words.theQuestion}
      <input required maxlength="500" readonly=${keepsQuestion} autofocus=${!form.question} value=${form.question} onInput=${(event) => change({ question: event.target.value })} />
    </label>
    <label>${words.theAnswer}
      <textarea required rows="5" maxlength="3000" autofocus=${Boolean(form.question)} value=${form.answer} onInput=${(event) => change({ answer: event.target.value })}></textarea>
    </label>
    ${form.sources && html`<${DocumentPicker} label=${words.sources} most=${10} chosen=${form.sources} onChange=${(sources) => change({ sources })} />`}
    <p class="faint">${start.limited ? words.limitedAnswer : words.answerAudience}</p>
  <//>`;
}

// The same, starting from an answer that the curator was given.
export function DraftForm({ id, onDone, onClose }) {
  const load = useLoad(curation(`drafts/${id}`));
  if (load.data) return html`<${AnswerForm} start=${load.data} onDone=${onDone} onClose=${onClose} />`;
  return html`<${Dialog} title=${words.kinds.answer} kind="large" onClose=${onClose}><${Loaded} load=${load} /><//>`;
}
