// A plan that waits for its asker, who may edit its steps or take some out.
import { Icon } from "../common/icons.js";
import { ActionButton, Problem, onSubmit } from "../common/parts.js";
import { html, useEffect, useRef } from "../common/preact.js";
import { request, useAction } from "../common/requests.js";
import { redraw } from "../common/state.js";
import { words } from "../words.js";
import { toolLabel } from "./steps.js";
import { askAgain } from "./store.js";

export function PlanForm({ thread, turn }) {
  const [{ plan }, action, form] = [turn, useAction(), useRef()];
  // Someone who is typing the next question must not approve by accident.
  useEffect(() => void (document.activeElement.value || form.current.querySelector(".primary").focus()), []);

  async function decide(approve) {
    const edited = { steps: plan.steps };
    // If the connection has dropped, the plan no longer waits, and is sent with the question anew.
    if (turn.running) await request(`api/plans/${plan.key}`, { body: approve ? { approve, plan: edited } : { approve } });
    else if (approve) askAgain(thread, turn, edited);
    // The next plan may have arrived already.
    if (turn.plan === plan) turn.plan = null;
    document.querySelector(".composer textarea")?.focus({ preventScroll: true });
    redraw();
  }
  const remove = (step) => ((plan.steps = plan.steps.filter((other) => other !== step)), redraw());
  const row = (step) => html`<li>
    <div class="buttons nowrap">
      <label>${toolLabel(step.tool)}
        <input value=${step.goal} required pattern=".*\\S.*" maxlength="500" onInput=${(event) => (step.goal = event.target.value)} />
      </label>
      ${plan.steps.length > 1 &&
      html`<button type="button" class="quiet" aria-label="${words.removeStep}: ${step.goal}" onClick=${() => remove(step)}><${Icon} name="close" /></button>`}
    </div>
  </li>`;
  return html`<form class="card plan" ref=${form} aria-label=${words.plan} onSubmit=${onSubmit(() => action.run(() => decide(true)))}>
    <h3>${words.plan}</h3>
    <ol>${plan.steps.map(row)}</ol>
    <${Problem} error=${action.error} said=${{ 404: words.planGone }} />
    <div class="buttons">
      <${ActionButton} action=${action} class="primary">${words.approve}<//>
      <button type="button" onClick=${() => action.run(() => decide(false))}>${words.cancel}</button>
    </div>
  </form>`;
}
