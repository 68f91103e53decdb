import { byId, citation, linkTo, make, placeOf, problem, request } from "./page.js";
import { words } from "./words.js";

const newThread = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
let thread = newThread();
let running = null;
const STAGES = { searching: words.searching, writing: words.writing, checking: words.checking };

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function showPlan(plan) {
  const goals = plan.steps.map((step) => make("input", { value: step.goal, ariaLabel: step.tool }));
  const steps = plan.steps.map((step, n) => make("li", {}, make("code", {}, step.tool), goals[n]));
  const decide = async (approve) => {
    // A step whose goal was emptied is dropped.
    const edited = plan.steps.map((step, n) => ({ ...step, goal: goals[n].value.trim() })).filter((step) => step.goal);
    const verdict = approve && edited.length ? { approve, plan: { steps: edited } } : { approve: false };
    form.querySelector("fieldset").disabled = true;
    await request(`api/plans/${plan.key}`, verdict).catch((error) => form.append(problem(error)));
  };
  const cancel = make("button", { type: "button", className: "quiet", onclick: () => decide(false) }, words.cancel);
  const approve = make("button", {}, words.approve);
  const legend = make("legend", {}, words.plan);
  const fields = make("fieldset", {}, legend, make("ol", {}, ...steps), make("div", { className: "row" }, approve, cancel));
  const form = make("form", { onsubmit: (event) => (event.preventDefault(), decide(true)) }, fields);
  queueMicrotask(() => approve.focus());
  return form;
}

function showAnswer(answer) {
  // The server has rendered it with tags, links and images turned off.
  const text = make("div", { className: "answer", innerHTML: answer.html });
  const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes.filter((node) => !node.parentElement.closest("code, blockquote"))) {
    const cited = (piece) => answer.sources[/^\[\d+\]$/.test(piece) ? piece.slice(1, -1) - 1 : -1];
    const pieces = node.data.split(/(\[\d+\])/);
    node.replaceWith(...pieces.map((piece) => (cited(piece) ? citation(cited(piece), piece.slice(1, -1)) : piece)));
  }
  const entry = (hit, label) =>
    make("li", {}, citation(hit, label), " ", linkTo(hit, hit.title), " ", make("span", { className: "faint" }, placeOf(hit)));
  const entries = [
    ...answer.sources.map((hit, n) => entry(hit, String(n + 1))),
    ...answer.nearest.map((hit) => entry(hit, words.closest)),
  ];
  const people = answer.people.join(", ");
  return [
    answer.notice && make("p", { className: "faint" }, answer.notice),
    text,
    answer.checked === "exact" && answer.mode !== "quotes" && answer.status === "answered" && make("p", { className: "faint" }, words.unjudged),
    people && make("p", {}, words.askPeople(people)),
    entries.length && make("ul", { className: "sources" }, ...entries),
  ].filter(Boolean);
}

async function ask(question) {
  const steps = make("ul", { className: "steps" });
  const stage = make("p", { className: "faint", role: "status" });
  const turn = make("article", { ariaBusy: "true" }, make("h2", {}, question), steps, stage);
  byId("turns").append(turn);
  running = new AbortController();
  setBusy(true);
  try {
    const asked = { question, thread, plan: byId("plan").checked, stages: true };
    for await (const event of eventsOf(await request("api/ask/stream", asked, running.signal))) {
      if (event.type === "step") steps.append(make("li", {}, `→ ${event.tool} ${Object.values(event.args).map((v) => JSON.stringify(v)).join(", ")}`));
      if (event.type === "stage") stage.textContent = STAGES[event.stage];
      if (event.type === "plan") turn.append(showPlan(event));
      if (event.type === "error") throw new Error(event.detail);
      if (event.type === "answer") return turn.append(...showAnswer(event));
    }
    throw new TypeError();
  } catch (error) {
    turn.append(error.name === "AbortError" ? make("p", {}, words.stopped) : problem(error));
    if (error.name !== "AbortError") byId("question").value ||= question;
  } finally {
    stage.remove();
    turn.ariaBusy = "false";
    turn.querySelectorAll("fieldset").forEach((fields) => (fields.disabled = true));
    running = null;
    setBusy(false);
    byId("question").focus({ preventScroll: true });
    turn.scrollIntoView({ block: "nearest" });
  }
}

function setBusy(busy) {
  byId("send").disabled = byId("new").hidden = busy;
  byId("stop").hidden = !busy;
  byId("welcome").hidden = true;
}

byId("ask-form").onsubmit = (event) => {
  event.preventDefault();
  const question = byId("question").value.trim();
  if (!question || running) return;
  byId("question").value = "";
  ask(question);
};
byId("question").onkeydown = (event) => {
  // The Enter that ends a Korean syllable sends nothing. Safari tells it only by the code 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  byId("ask-form").requestSubmit();
};
byId("stop").onclick = () => running?.abort();
byId("new").onclick = () => {
  thread = newThread();
  byId("turns").replaceChildren();
  byId("question").focus();
};
