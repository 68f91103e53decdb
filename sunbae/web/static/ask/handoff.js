// Handing a question to a colleague, who gets it in Slack and is shown nothing else.
import { ActionButton, Dialog, Empty, Loaded, Problem, onSubmit } from "../common/parts.js";
import { html, useState } from "../common/preact.js";
import { request, useAction, useLoad } from "../common/requests.js";
import { redraw, useDraft } from "../common/state.js";
import { words } from "../words.js";

export function HandoffDialog({ turn, onClose }) {
  const path = `api/page/answers/${turn.answer.id}/handoff`;
  const [load, action, [text, setText]] = [useLoad(path), useAction(), useDraft(path, turn.question.slice(0, 500))];
  const [[chosen, choose], [isShared, setShared]] = [useState(null), useState(false)];
  function show({ likely, others }) {
    const expert = chosen ?? likely[0]?.id ?? "";
    async function send() {
      turn.handoffs = await request(path, { body: { expert, text, is_shared: isShared } });
      onClose();
      redraw();
    }
    const group = (label, people) => people.length > 0 && html`<optgroup label=${label}>${people.map(({ id, name }) => html`<option value=${id}>${name}</option>`)}</optgroup>`;
    if (!likely.length && !others.length) return html`<${Empty}>${words.noColleagues}<//>`;
    return html`<form onSubmit=${onSubmit(() => action.run(send))}>
      <label>${words.colleague}
        <select required value=${expert} onChange=${(event) => choose(event.target.value)}>
          <option value="">${words.choose}</option>${group(words.likelyExperts, likely)}${group(words.otherColleagues, others)}
        </select>
      </label>
      <label>${words.handoffText}<textarea required rows="3" maxlength="500" value=${text} onInput=${(event) => setText(event.target.value)}></textarea></label>
      <label class="inline"><input type="checkbox" checked=${isShared} onChange=${(event) => setShared(event.target.checked)} />${words.shareReply}</label>
      <p class="faint">${words.handoffNote}</p>
      <${Problem} error=${action.error} said=${{ 409: words.handedAlready, 429: words.colleagueBusy }} />
      <div class="buttons end"><${ActionButton} action=${action} class="primary">${words.send}<//></div>
    </form>`;
  }
  return html`<${Dialog} title=${words.askColleague} onClose=${onClose}><${Loaded} load=${load}>${show}<//><//>`;
}

export const Handoffs = ({ handoffs = [] }) =>
  handoffs.map(({ expert, state, reply }) => html`<div class="card">
    <p class="faint">${state === "sent" ? words.handedTo(expert) : state === "declined" ? words.declinedBy(expert) : words.repliedBy(expert)}</p>
    ${reply && html`<blockquote>${reply}</blockquote>`}
  </div>`);
