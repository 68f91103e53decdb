// Slack's threads by channel and month, in which a hole in the crawl shows.
import { number } from "../common/format.js";
import { Table } from "../common/parts.js";
import { html, useEffect, useRef } from "../common/preact.js";
import { words } from "../words.js";

export function Months({ channels }) {
  const section = useRef();
  // The latest months matter most.
  useEffect(() => section.current?.querySelector(".scrolls").scrollTo(1e6, 0), []);
  const seen = Object.values(channels).flatMap(Object.keys).sort();
  if (!seen.length) return null;
  const months = [];
  for (const day = new Date(`${seen[0]}-01`); day <= new Date(`${seen.at(-1)}-01`); day.setUTCMonth(day.getUTCMonth() + 1)) {
    months.push(day.toISOString().slice(0, 7));
  }
  const most = Object.values(channels).flatMap(Object.values).reduce((a, b) => Math.max(a, b));
  const cell = (count = 0) => html`<span style=${{ "--heat": Math.sqrt(count / most) }}>${number(count)}</span>`;
  const rows = Object.entries(channels).map(([name, counts]) => [name, ...months.map((month) => cell(counts[month]))]);
  return html`<section class="card" ref=${section}>
    <h2>${words.threadsByMonth}</h2>
    <${Table} kind="heat" label=${words.threadsByMonth} headings=${[words.filters.channel, ...months]} rows=${rows} />
  </section>`;
}
