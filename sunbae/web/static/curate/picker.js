// Choosing documents, by a search or by a pasted link.
import { addressOf } from "../common/address.js";
import { Icon } from "../common/icons.js";
import { Loaded, SourceLink } from "../common/parts.js";
import { placeOf } from "../common/passage.js";
import { html, useRef, useState } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { words } from "../words.js";

// `chosen` is a list of { id, title, url }, of at most `most`. `start` is searched for at once.
export function DocumentPicker({ label, chosen, onChange, most = 1, start = "" }) {
  const [[text, setText], [query, setQuery], group] = [useState(start), useState(start), useRef()];
  const hasRoom = chosen.length < most;
  const load = useLoad(hasRoom && query ? addressOf("api/search", { q: query, k: 4 }).slice(1) : null);
  function change(documents) {
    onChange(documents);
    setQuery("");
    setText("");
    // What was pressed is about to go.
    group.current.focus();
  }
  const add = ({ id, title, url }) => change([...chosen.filter((other) => other.id !== id), { id, title, url }]);
  const typed = text.trim();
  const find = () => (/^\w+:\/\/\S+$/.test(typed) ? add({ id: typed, title: typed, url: typed }) : setQuery(typed));
  const onKeyDown = (event) => event.key === "Enter" && (event.preventDefault(), event.isComposing || find());
  const row = (own, n) => html`<div class="chosen">
    ${most > 1 && html`<span class="number">${n + 1}</span>`}
    <${SourceLink} url=${own.url}>${own.title}<//>
    <button type="button" class="quiet" aria-label="${words.remove}: ${own.title}" onClick=${() => change(chosen.filter((other) => other !== own))}><${Icon} name="close" /></button>
  </div>`;
  const card = (hit) => html`<li><button type="button" onClick=${() => add(hit)}>
    <${Icon} name="add" /><span><span class="title">${hit.title}</span><span class="about">${placeOf(hit)}</span></span>
  </button></li>`;
  const show = ({ hits }) => (hits.length ? html`<ul class="sources">${hits.map(card)}</ul>` : html`<p class="faint">${words.noHits}</p>`);
  return html`<fieldset ref=${group} tabindex="-1">
    <legend>${label}</legend>
    ${chosen.map(row)}
    ${hasRoom && html`<div class="buttons nowrap">
      <input aria-label=${words.searchOrPaste} placeholder=${words.searchOrPaste} value=${text} onInput=${(event) => setText(event.target.value)} onKeyDown=${onKeyDown} />
      <button type="button" onClick=${find}>${words.find}</button>
    </div>`}
    ${hasRoom && query && html`<${Loaded} load=${load}>${show}<//>`}
  </fieldset>`;
}
