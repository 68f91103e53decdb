// "Why is this link missing?", for curators. The address holds the link.
import { addressOf } from "../common/address.js";
import { moment } from "../common/format.js";
import { Badge, Loaded, SourceLink, onSubmit } from "../common/parts.js";
import { html, useState } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { curation } from "../curate/parts.js";
import { words } from "../words.js";
import { Reason } from "./source.js";
import { SyncButton } from "./sync_button.js";

export function LinkCheck({ link }) {
  const [text, setText] = useState(link);
  const load = useLoad(link ? curation(`link?${new URLSearchParams({ url: link })}`) : null);
  const check = () => (text.trim() === link ? load.reload() : (location.hash = addressOf("coverage", { link: text.trim() })));
  const show = (found) => html`
    <p class="trust">
      <${Badge} tone=${found.title ? "good" : "warn"}>${words.linkStates[found.state][0]}<//>
      ${found.title && html`<${SourceLink} url=${found.url}>${found.title}<//><span>${found.source} · ${moment(found.indexed_at)}</span>`}
    </p>
    <p>${words.linkStates[found.state][1]}</p>
    ${found.reasons.length > 0 && html`<ul class="reasons">${found.reasons.map((reason) => html`<${Reason} ...${reason} />`)}</ul>`}
    ${found.can_read_again && html`<div class="buttons"><${SyncButton} target=${link} label=${words.readAgain} onDone=${load.reload} /></div>`}`;
  return html`<form class="card" onSubmit=${onSubmit(check)}>
    <h2><label for="link">${words.whyMissing}</label></h2>
    <div class="buttons nowrap">
      <input id="link" required maxlength="2000" placeholder=${words.pasteLink} value=${text} onInput=${(event) => setText(event.target.value)} />
      <button>${words.check}</button>
    </div>
    <div class="answer" aria-live="polite" hidden=${!link}>${link && html`<${Loaded} load=${load}>${show}<//>`}</div>
  </form>`;
}
