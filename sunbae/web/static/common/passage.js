// A hit's place, authors and date, and the dialog that shows its passage.
import { words } from "../words.js";
import { calendarDay } from "./format.js";
import { Icon } from "./icons.js";
import { CopyButton, Dialog, isWebLink } from "./parts.js";
import { html, useEffect, useRef } from "./preact.js";
import { RichText } from "./rich_text.js";

const SHOWN_AUTHORS = 3;

export const placeOf = (hit) => (hit.kind === "answer" ? words.kinds.answer : [hit.source, ...hit.path].join(" › "));

export function About({ hit }) {
  const more = hit.authors.length - SHOWN_AUTHORS;
  const authors = hit.authors.slice(0, SHOWN_AUTHORS).join(", ") + (more > 0 ? ` +${more}` : "");
  const day = calendarDay(hit.local_day);
  const facts = [hit.kind !== "answer" && words.kinds[hit.kind], placeOf(hit), authors];
  return html`<p class="about">${facts.filter(Boolean).join(" · ")} · <time datetime=${hit.local_day}>${hit.day_known ? day : words.onOrBefore(day)}</time></p>`;
}

export function PassageDialog({ hit, onClose, children }) {
  const passage = useRef();
  useEffect(() => passage.current.querySelector("mark")?.scrollIntoView({ block: "nearest" }), [hit]);
  return html`<${Dialog} title=${hit.title} kind="sheet" onClose=${onClose}>
    <${About} hit=${hit} />
    <div class="passage" ref=${passage} tabindex="0" role="group" aria-label=${words.passage}><${RichText} source=${hit.html} /></div>
    <div class="buttons">
      ${isWebLink(hit.url) && html`<a class="button primary" href=${hit.url} target="_blank" rel="noreferrer">${words.openSource} <${Icon} name="open" /></a>`}
      ${hit.url.startsWith("file:") && html`<code class="file-address">${hit.url}</code>`}
      ${hit.kind !== "answer" && html`<${CopyButton} text=${hit.url} label=${words.copyLink} icon="link" />`}
      ${children}
    </div>
  <//>`;
}
