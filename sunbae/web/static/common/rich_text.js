// The server's HTML of an answer or a passage, with tables that scroll, code to copy and citations.
import { words } from "../words.js";
import { CopyButton } from "./parts.js";
import { h, html, useMemo } from "./preact.js";

const KEPT_TAGS = new Set("blockquote br code em hr li mark ol p s strong table tbody td th thead tr ul".split(" "));

function convert(node, cite) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (!cite) return node.data;
    return node.data.split(/(\[\d+\])/).map((piece, n) => (n % 2 && cite(Number(piece.slice(1, -1)))) || piece);
  }
  const tag = node.localName;
  // In code and in a quotation, [1] is the source's own text.
  const children = [...node.childNodes].map((child) => convert(child, !["code", "blockquote"].includes(tag) && cite));
  if (tag === "pre") {
    const text = node.textContent.replace(/\n$/, "");
    return html`<div class="code"><${CopyButton} text=${text} label=${words.copyCode} /><pre tabindex="0">${children}</pre></div>`;
  }
  // The text's own headings must not enter the page's outline.
  if (/^h[1-6]$/.test(tag)) return html`<p class="heading">${children}</p>`;
  if (!KEPT_TAGS.has(tag)) return children;
  const element = h(tag, { start: node.getAttribute("start") ?? undefined, class: node.getAttribute("align") }, children);
  return tag === "table" ? html`<div class="scrolls" tabindex="0" role="group" aria-label=${words.table}>${element}</div>` : element;
}

// `cite` gets the number in each [1], and returns what stands in its place, or nothing to leave it.
export function RichText({ source, cite }) {
  const body = useMemo(() => new DOMParser().parseFromString(source, "text/html").body, [source]);
  return html`<div class="rich">${convert(body, cite)}</div>`;
}
