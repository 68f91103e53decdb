// One question: its steps and plan while it runs, and then its answer or what went wrong.
import { Loading, Note, Problem } from "../common/parts.js";
import { html } from "../common/preact.js";
import { words } from "../words.js";
import { Answer } from "./answer.js";
import { PlanForm } from "./plan.js";
import { Steps } from "./steps.js";
import { askAgain } from "./store.js";

function Outcome({ thread, turn, own }) {
  const again = own && (() => askAgain(thread, turn));
  if (turn.running) return !turn.plan && html`<${Loading} text=${words.stages[turn.stage ?? "waiting"]} />`;
  if (turn.error || turn.failed) return html`<${Problem} error=${turn.error ?? { status: 500 }} retry=${again} />`;
  if (turn.stopped || turn.answer?.status === "cancelled") {
    return html`<div class="buttons"><p class="faint">${words.stopped}</p>${again && html`<button type="button" onClick=${again}>${words.askAgain}</button>`}</div>`;
  }
  return turn.answer ? html`<${Answer} turn=${turn} own=${own} />` : html`<${Note}>${words.answerWithheld}<//>`;
}

export function Turn({ thread, turn, own }) {
  return html`<article class="turn">
    <h2 class=${turn.question.length > 200 ? "long" : null}>${turn.question}</h2>
    <${Steps} steps=${turn.steps} isLive=${Boolean(turn.running)} />
    ${turn.plan && html`<${PlanForm} key=${turn.plan.key} thread=${thread} turn=${turn} />`}
    <div aria-live="polite"><${Outcome} thread=${thread} turn=${turn} own=${own} /></div>
  </article>`;
}
