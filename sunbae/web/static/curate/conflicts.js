// Pages that disagree about a figure.
import { dayOf } from "../common/format.js";
import { Empty, Loaded, Loading, Opener, SourceLink } from "../common/parts.js";
import { html, useEffect, useState } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { words } from "../words.js";
import { MarkForm } from "./mark_form.js";
import { curation } from "./parts.js";

const named = ({ document, title, url }) => ({ id: document, title, url });

function Conflict({ passages, onDone }) {
  const side = (own, other) => html`<div>
    <h2><${SourceLink} url=${own.url}>${own.title}<//></h2>
    <p class="faint">${words.editedOn(dayOf(own.last_edited_time))}</p>
    <blockquote>${own.text}</blockquote>
    <div class="buttons">
      ${own.document.startsWith("verified:")
        ? html`<a class="button" href="#curate/answers">${words.edit}</a>`
        : html`<${Opener} label=${words.thisIsWrong}>
            ${(close) => html`<${MarkForm} start=${{ mark: "supersede", document: named(own), successor: named(other) }} onDone=${onDone} onClose=${close} />`}
          <//>`}
    </div>
  </div>`;
  return html`<li class="card sides">${side(...passages)}${side(...passages.toReversed())}</li>`;
}

export function Conflicts() {
  // The server answers null while its search runs, and is then asked again for the same search.
  const [again, setAgain] = useState(false);
  const load = useLoad(curation(`conflicts?again=${again}`));
  const restart = () => (again ? setAgain(false) : load.reload());
  useEffect(() => void (load.isFresh && load.data === null && (again ? load.reload() : setAgain(true))));
  const item = ({ passages }) => html`<${Conflict} key=${passages.map((own) => own.document + own.text).join()} passages=${passages} onDone=${restart} />`;
  const show = (conflicts) =>
    conflicts === null ? html`<${Loading} text=${words.comparing} />`
    : conflicts.length ? html`<ul class="cards">${conflicts.map(item)}</ul>`
    : html`<${Empty}>${words.noConflicts}<//>`;
  return html`<${Loaded} load=${{ ...load, reload: restart }} waiting=${words.comparing}>${show}<//>`;
}
