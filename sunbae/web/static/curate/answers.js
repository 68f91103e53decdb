// The verified answers, the stale ones first.
import { dayOf } from "../common/format.js";
import { Badge, Confirm, Empty, Loaded, Note, Opener, SourceLink } from "../common/parts.js";
import { html } from "../common/preact.js";
import { request, useAction, useLoad } from "../common/requests.js";
import { RichText } from "../common/rich_text.js";
import { words } from "../words.js";
import { AnswerForm } from "./answer_form.js";
import { RequestButton, curation } from "./parts.js";

function Answer({ answer, reload }) {
  const [path, action] = [`verified/${answer.id}`, useAction()];
  const remove = async (close) => (await action.run(() => request(curation(path), { method: "DELETE" }))) && (close(), reload());
  const unchanged = { answer: answer.answer, sources: answer.sources.map((source) => source.id) };
  return html`<li class="card">
    <h2>${answer.question}</h2>
    <p class="trust">
      ${answer.reason ? html`<${Badge} tone="warn" icon="warning">${words.stale}<//>` : html`<${Badge} tone="good" icon="verified">${words.trust.verified[0]}<//>`}
      ${answer.by} · ${dayOf(answer.verified_at)}
    </p>
    ${answer.reason && html`<${Note} tone="warn">${words.staleReasons[answer.reason]}<//>`}
    <${RichText} source=${answer.html} />
    ${answer.sources.map((source, n) => html`<p class="faint">[${n + 1}] <${SourceLink} url=${source.url}>${source.title}<//></p>`)}
    ${answer.limited && html`<p class="faint">${words.limitedAnswer}</p>`}
    <div class="buttons">
      ${answer.reason && answer.reason !== "removed" && html`<${RequestButton} label=${words.stillRight} path=${path} body=${unchanged} onDone=${reload} />`}
      <${Opener} label=${words.edit}>${(close) => html`<${AnswerForm} path=${path} start=${answer} keepsQuestion onDone=${reload} onClose=${close} />`}<//>
      <${Opener} label=${words.delete} class="quiet">
        ${(close) => html`<${Confirm} title=${words.deleteAnswer} text=${answer.question} action=${action} onConfirm=${() => remove(close)} onClose=${close} />`}
      <//>
    </div>
  </li>`;
}

export function Answers() {
  const load = useLoad(curation("verified"));
  const item = (answer) => html`<${Answer} key=${answer.id} answer=${answer} reload=${load.reload} />`;
  const show = (answers) =>
    answers.length ? html`<ul class="cards">${answers.toSorted((a, b) => !a.reason - !b.reason).map(item)}</ul>` : html`<${Empty}>${words.noAnswers}<//>`;
  return html`<div class="buttons">
      <${Opener} label=${words.writeAnswer} class="primary">
        ${(close) => html`<${AnswerForm} start=${{ question: "", sources: [] }} onDone=${load.reload} onClose=${close} />`}
      <//>
    </div>
    <${Loaded} load=${load}>${show}<//>`;
}
