// A search's hits, with the matching words marked.
import { SourceLink } from "../common/parts.js";
import { About, PassageDialog } from "../common/passage.js";
import { html, useState } from "../common/preact.js";
import { MarkButton } from "../curate/mark_form.js";
import { words } from "../words.js";

// Korean attaches particles to a word, so only other scripts need a word's edge.
const LETTER = "[[\\p{L}\\p{N}]--[가-힣]]";
const EDGE = `(?:(?<!${LETTER})|(?!${LETTER}))`;

function marked(text, matches) {
  if (!matches.length) return text;
  // The matches are only letters and digits, so they need no escaping.
  const pattern = new RegExp(`${EDGE}(${matches.toSorted((a, b) => b.length - a.length).join("|")})${EDGE}`, "v");
  return text.split(pattern).map((piece, n) => (n % 2 ? html`<mark>${piece}</mark>` : piece));
}

export function Hits({ hits, query }) {
  const [opened, open] = useState(null);
  const item = (hit) => html`<li class="hit">
    <h2><${SourceLink} url=${hit.url}>${marked(hit.title, hit.matches)}<//></h2>
    <${About} hit=${hit} />
    <p class=${hit.kind === "code" ? "monospace" : ""}>${marked(hit.local_preview, hit.matches)}</p>
    <div class="buttons">
      <button type="button" class="quiet link" aria-label="${words.showPassage}: ${hit.title}" onClick=${() => open(hit)}>${words.showPassage}</button>
      <span class="faint">${words.match(Math.round(100 * hit.score))}</span>
    </div>
  </li>`;
  return html`<ol class="hits">${hits.map(item)}</ol>${opened && html`<${PassageDialog} hit=${opened} onClose=${() => open(null)}><${MarkButton} hit=${opened} question=${query} /><//>`}`;
}
