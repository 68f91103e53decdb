// How much Sunbae is used, day by day.
import { calendarDay, number } from "../common/format.js";
import { Empty, Figures, Loaded, SourceLink, Table } from "../common/parts.js";
import { html } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { shared } from "../common/state.js";
import { words } from "../words.js";
import { curation } from "./parts.js";

const PERIODS = [7, 30, 90];
const TOTALS = ["questions", "askers", "answered", "verified", "not_found", "votes_up", "votes_down", "handoffs", "tokens"];
const DAILY = ["questions", "answered", "not_found", "votes_down"];

// The last days up to today in the company's time zone, each as YYYY-MM-DD, as Swedish writes it.
function lastDays(count) {
  const today = new Date(new Date().toLocaleDateString("sv", { timeZone: shared.session.timezone }));
  return Array.from({ length: count }, (_, n) => new Date(today - (count - 1 - n) * 86_400_000).toISOString().slice(0, 10));
}

function Chart({ days, counted }) {
  const most = Math.max(...counted.map((day) => day.questions));
  function column(day) {
    const { questions = 0, answered = 0, not_found = 0 } = counted.find((other) => other.day === day) ?? {};
    const parts = Object.entries({ answered, not_found, other: questions - answered - not_found });
    return html`<div title="${calendarDay(day)}: ${number(questions)}">
      ${parts.map(([name, count]) => html`<span class=${name} style=${{ height: `${(100 * count) / most}%` }}></span>`)}
    </div>`;
  }
  // The table below it says the same to a screen reader.
  return html`<div aria-hidden="true">
    <p class="faint">${number(most)}</p>
    <div class="chart">${days.map(column)}</div>
    <p class="buttons spread faint"><span>${calendarDay(days[0])}</span><span>${calendarDay(days.at(-1))}</span></p>
    <p class="buttons faint legend">${["answered", "not_found", "other"].map((name) => html`<span><span class=${name}></span>${words.usage[name]}</span>`)}</p>
  </div>`;
}

export function Usage({ params }) {
  const period = PERIODS.find((count) => count === Number(params.get("days"))) ?? 30;
  const days = lastDays(period);
  const load = useLoad(curation(`usage?since=${days[0]}`));
  const show = (usage) =>
    usage.questions === 0 ? html`<${Empty}>${words.noUsage}<//>` : html`
      <div class="card totals"><${Figures} pairs=${TOTALS.map((name) => [words.usage[name], number(usage[name])])} /></div>
      <section class="card">
        <h2>${words.byDay}</h2>
        <${Chart} days=${days} counted=${usage.days} />
        <details>
          <summary>${words.table}</summary>
          <${Table} label=${words.byDay} headings=${[words.day, ...DAILY.map((name) => words.usage[name])]}
            rows=${usage.days.map((day) => [calendarDay(day.day), ...DAILY.map((name) => number(day[name]))])} />
        </details>
      </section>
      ${usage.most_cited.length > 0 && html`<section class="card">
        <h2>${words.mostCited}</h2>
        <${Table} label=${words.mostCited} headings=${[words.theDocument, words.citations]}
          rows=${usage.most_cited.map((own) => [html`<${SourceLink} url=${own.url}>${own.title}<//>`, number(own.cited)])} />
      </section>`}`;
  const choice = (count) => html`<a class="button" href="#curate/usage?days=${count}" aria-current=${count === period ? "true" : null}>${words.lastDays(count)}</a>`;
  return html`<div class="buttons">${PERIODS.map(choice)}</div><${Loaded} load=${load}>${show}<//>`;
}
