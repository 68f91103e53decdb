import { byId, make, problem, request, say } from "./page.js";

const PARTS = 25;
const number = (value) => (value ?? 0).toLocaleString();
const when = (time) => (time ? new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : say("never", "없음"));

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
  const outcomes = { done: "완료", failed: "실패", partial: "일부", unfinished: "진행 중" };
  const runs = source.runs.map((run) => [
    when(run.started),
    make("span", { className: run.outcome === "failed" ? "alarm" : "" }, say(run.outcome, outcomes[run.outcome])),
    ...[run.added, run.updated, run.deleted, run.failed].map(number),
  ]);
  const [documents, skipped, failed] = [source.documents, source.skipped, source.failed].map(number);
  const totals = say(
    `${documents} documents, ${skipped} skipped, ${failed} failed. Last success: ${when(source.last_success)}`,
    `문서 ${documents}개, 건너뜀 ${skipped}개, 실패 ${failed}개. 마지막 성공: ${when(source.last_success)}`,
  );
  const more = source.parts.length - PARTS;
  return make(
    "article",
    {},
    make("h2", {}, source.name, " ", make("span", { className: "faint" }, source.kind)),
    make("p", { className: source.failed ? "alarm" : "" }, totals),
    table(say(["Part", "Documents", "Chunks", "Dates"], ["구분", "문서", "청크", "기간"]), parts),
    more > 0 ? make("p", { className: "faint" }, say(`and ${more} smaller parts`, `그 밖에 ${more}개`)) : null,
    make(
      "details",
      { open: source.runs[0]?.outcome === "failed" },
      make("summary", {}, say("Sync history", "동기화 기록")),
      table(say(["Started", "Outcome", "Added", "Updated", "Deleted", "Failed"], ["시작", "결과", "추가", "수정", "삭제", "실패"]), runs),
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
  const title = make("h2", {}, say("Slack threads by month", "월별 Slack 스레드"));
  return [make("article", {}, title, table(["", ...months], rows, "heat"))];
}

export async function showCoverage() {
  const view = byId("coverage-view");
  try {
    const { sources, months } = await (await request("api/coverage")).json();
    const note = say("What everyone may read. sunbae inspect gives the reasons for what was left out.", "모두가 볼 수 있는 자료만 표시합니다. 빠진 이유는 sunbae inspect로 확인하세요.");
    view.replaceChildren(make("p", { className: "faint" }, note), ...sources.map(showSource), ...showMonths(months));
    // The latest months matter most.
    view.querySelector(".heat")?.parentElement.scrollTo(1e6, 0);
  } catch (error) {
    view.replaceChildren(problem(error));
  }
}
