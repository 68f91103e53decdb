// One source: its health, what is indexed, what was left out and why, and its recent syncs.
import { moment, number } from "../common/format.js";
import { Badge, Figures, Note, SourceLink, Table } from "../common/parts.js";
import { html } from "../common/preact.js";
import { words } from "../words.js";

const MAX_PARTS = 25;
const TONES = { ok: "good", failed: "bad", overdue: "warn", unsynced: "warn", unlisted: "warn" };

export const Reason = ({ outcome, reason, count, items = [] }) => html`<li>
  <${Badge} tone=${outcome === "failed" ? "bad" : "plain"}>${words.leftOutCount[outcome](number(count))}<//>
  <div>
    <p lang="en">${reason}</p>
    ${items.length > 0 && html`<p class="faint">${items.map((item, n) => [n ? ", " : "", html`<${SourceLink} url=${item.url}>${item.title}<//>`])}</p>`}
  </div>
</li>`;

function LeftOut({ source }) {
  const total = source.skipped + source.failed;
  const hidden = total - source.reasons.reduce((sum, group) => sum + group.count, 0);
  return total > 0 && html`<details open=${source.failed > 0 || source.reasons.length <= 5}>
    <summary>${words.leftOut}</summary>
    <ul class="reasons">${source.reasons.map((group) => html`<${Reason} ...${group} />`)}</ul>
    ${hidden > 0 && html`<p class="faint">${words.hiddenReasons(number(hidden))}</p>`}
  </details>`;
}

function Parts({ source: { name, parts } }) {
  const bar = (part) => html`<span class="bar" style=${{ width: `${(5 * part.documents) / parts[0].documents}rem` }}></span>${number(part.documents)}`;
  const rows = parts.slice(0, MAX_PARTS).map((part) => [
    part.name === "(people)" ? words.people : part.name,
    bar(part),
    part.first ? `${part.first} – ${part.last}` : "",
  ]);
  return parts.length > 0 && html`<details>
    <summary>${words.contents}</summary>
    <${Table} label="${words.contents}: ${name}" headings=${words.partColumns} rows=${rows} />
    ${parts.length > MAX_PARTS && html`<p class="faint">${words.moreParts(parts.length - MAX_PARTS)}</p>`}
  </details>`;
}

function Runs({ source: { name, runs } }) {
  const rows = runs.map((run) => [moment(run.started), words.outcomes[run.outcome], ...[run.added, run.updated, run.deleted, run.failed].map(number)]);
  return runs.length > 0 && html`<details>
    <summary>${words.syncHistory}</summary>
    <${Table} label="${words.syncHistory}: ${name}" headings=${words.runColumns} rows=${rows} />
  </details>`;
}

// `children` are what a curator can do with it.
export function Source({ source, children }) {
  const [state, warning] = words.health[source.health];
  const figures = [
    [words.documents, number(source.documents)],
    [words.skipped, number(source.skipped)],
    [words.failed, number(source.failed)],
    [words.lastSync, source.last_success ? moment(source.last_success) : words.never],
  ];
  return html`<section class="card source">
    <div class="buttons">
      <h2>${source.name}</h2>
      <span class="faint">${words.sourceKinds[source.kind] ?? source.kind}</span>
      <${Badge} tone=${TONES[source.health]}>${state}<//>
      ${children}
    </div>
    ${warning && html`<${Note} tone=${TONES[source.health]}>${warning}<//>`}
    <${Figures} pairs=${figures} />
    <${LeftOut} source=${source} />
    <${Parts} source=${source} />
    <${Runs} source=${source} />
  </section>`;
}
