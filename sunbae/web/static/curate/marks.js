// The marks on documents.
import { dayOf } from "../common/format.js";
import { Badge, Empty, Loaded, Opener, SourceLink } from "../common/parts.js";
import { html } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { words } from "../words.js";
import { MarkForm } from "./mark_form.js";
import { RequestButton, curation } from "./parts.js";

const link = ({ url, title }) => html`<${SourceLink} url=${url}>${title}<//>`;

const line = (mark) => html`<p class="trust">
  <${Badge} tone=${mark.mark === "pin" ? "good" : "warn"}>${words.marked[mark.mark]}<//>
  ${mark.question && html`<span>“${mark.question}”</span>`}
  ${mark.successor && html`<span>→ ${link(mark.successor)}</span>`}
  <span>${mark.by} · ${dayOf(mark.at)}</span>
</p>`;

export function Marks() {
  const load = useLoad(curation("marks"));
  const item = ([id, marks]) => html`<li key=${id} class="card">
    <div class="buttons spread">
      <h2>${link(marks[0].document)}</h2>
      <${RequestButton} label=${words.clearMarks} path="marks?${new URLSearchParams({ link: id })}" method="DELETE" onDone=${load.reload} />
    </div>
    ${marks.map(line)}
  </li>`;
  const show = (marks) =>
    marks.length ? html`<ul class="cards">${[...Map.groupBy(marks, (mark) => mark.id)].map(item)}</ul>` : html`<${Empty}>${words.noMarks}<//>`;
  return html`<div class="buttons">
      <${Opener} label=${words.markDocument} class="primary">${(close) => html`<${MarkForm} onDone=${load.reload} onClose=${close} />`}<//>
    </div>
    <${Loaded} load=${load}>${show}<//>`;
}
