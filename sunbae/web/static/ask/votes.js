// Saying whether an answer helped. As in Slack, a down vote counts at once and then asks why.
import { Icon } from "../common/icons.js";
import { ActionButton, Problem, onSubmit } from "../common/parts.js";
import { html, useEffect, useRef, useState } from "../common/preact.js";
import { request, useAction } from "../common/requests.js";
import { useDraft } from "../common/state.js";
import { words } from "../words.js";

// `children` are further buttons for the same row.
export function Votes({ turn, own, children }) {
  const { id } = turn.answer;
  const [[stage, setStage], [reason, setReason]] = [useState(null), useDraft(`reason ${id}`)];
  const [action, box, row] = [useAction(), useRef(), useRef()];
  useEffect(() => box.current?.focus(), [stage]);
  const vote = (good, why, next) =>
    action.run(async () => {
      // A second press must not replace the reason that was sent.
      if (turn.vote !== good || why) await request(`api/page/answers/${id}/vote`, { body: { good, reason: why } });
      turn.vote = good;
      setStage(next);
    });
  const button = (good, icon, label, next) =>
    html`<${ActionButton} action=${action} type="button" class="quiet" title=${words.voteIsShared} aria-pressed=${turn.vote === good} onClick=${() => vote(good, "", next)}>
      <${Icon} name=${icon} />${label}
    <//>`;
  const backToRow = () => row.current.querySelector("[aria-pressed=true]").focus();
  const sendReason = async () => (await vote(false, reason, "thanks")) && (setReason(""), backToRow());
  return html`<div class="buttons actions" ref=${row}>
      ${own && [button(true, "up", words.helpful, "thanks"), button(false, "down", words.notHelpful, "reason")]}
      ${children}
    </div>
    ${stage === "thanks" && html`<p class="faint" role="status">${words.thanks}</p>`}
    ${stage === "reason" && html`<form class="card" onSubmit=${onSubmit(sendReason)}>
      <label>${words.reason}
        <textarea ref=${box} rows="2" maxlength="2000" required value=${reason} onInput=${(event) => setReason(event.target.value)}></textarea>
      </label>
      <p class="faint">${words.voteIsShared}</p>
      <div class="buttons">
        <${ActionButton} action=${action} class="primary">${words.send}<//>
        <button type="button" onClick=${() => (setStage("thanks"), backToRow())}>${words.skipReason}</button>
      </div>
    </form>`}
    <${Problem} error=${action.error} said=${{ 404: words.conversationGone }} />`;
}
