import { byId, make, problem, request } from "./page.js";
import { words } from "./words.js";

const PARTS = 25;
const number = (value) => (value ?? 0).toLocaleString();
const when = (time) => (time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : words.never);

function table(headings, rows, className = "") {
  const head = make("tr", {}, ...headings.map((text) => make("th", { scope: "col" }, text)));
  const cell = (value) => (value.matches?.("td, th") ? value : make("td", {}, value));
  const body = rows.map((row) => make("tr", {}, ...row.map(cell)));
  return make("div", { className: "wide", tabIndex: 0 }, make("table", { className }, head, ...body));
}

function showSource(source) {
  const parts = source.parts.slice(0, PARTS).map((part) => {
    const bar = make("span", { className: "bar" });
    bar.style.width = `${Math.max((6 * part.documents) / source.parts[0].documents, 0.2)}rem`;
    return [part.name, make("span", {}, bar, number(part.documents)), number(part.chunks), part.first ? `${part.first} – ${part.last}` : ""];
  });
  const runs = source.runs.map((run) => [
    when(run.started),
    make("span", { className: run.outcome === "failed" ? "alarm" : "" }, words.outcomes[run.outcome]),
    ...[run.added, run.updated, run.deleted, run.failed].map(number),
  ]);
  const [documents, skipped, failed] = [source.documents, source.skipped, source.failed].map(number);
  const totals = words.totals(documents, skipped, failed, when(source.last_success));
  const more = source.parts.length - PARTS;
  return make(
    "article",
    {},
    make("h2", {}, source.name, " ", make("span", { className: "faint" }, source.kind)),
    make("p", { className: source.failed ? "alarm" : "" }, totals),
    table(words.partColumns, parts),
    more > 0 ? make("p", { className: "faint" }, words.moreParts(more)) : null,
    make(
      "details",
      { open: source.runs[0]?.outcome === "failed" },
      make("summary", {}, words.syncHistory),
      table(words.runColumns, runs),
    ),
  );
}

function showMonths(channels) {
  const seen = Object.values(channels).flatMap(Object.keys).sort();
  if (!seen.length) return [];
  // Every month between, since a hole is what the map is for.
  const months = [];
  for (const day = new Date(`${seen[0]}-01`); day <= new Date(`${seen.at(-1)}-01`); day.setUTCMonth(day.getUTCMonth() + 1)) {
    months.push(day.toISOString().slice(0, 7));
  }
  const most = Object.values(channels).flatMap(Object.values).reduce((a, b) => Math.max(a, b));
  const rows = Object.entries(channels).map(([name, counts]) => [
    make("th", { scope: "row" }, name),
    ...months.map((month) => {
      const cell = make("td", {}, counts[month] ? number(counts[month]) : "·");
      cell.style.setProperty("--heat", Math.sqrt((counts[month] ?? 0) / most));
      return cell;
    }),
  ]);
  const title = make("h2", {}, words.threadsByMonth);
  return [make("article", {}, title, table(["", ...months], rows, "heat"))];
}

export async function showCoverage() {
  const view = byId("coverage-view");
  try {
    const { sources, months } = await (await request("api/coverage")).json();
    const note = words.coverageNote;
    view.replaceChildren(make("p", { className: "faint" }, note), ...sources.map(showSource), ...showMonths(months));
    // The latest months matter most.
    view.querySelector(".heat")?.parentElement.scrollTo(1e6, 0);
  } catch (error) {
    view.replaceChildren(problem(error));
  }
}
