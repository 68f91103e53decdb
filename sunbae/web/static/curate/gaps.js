// What nobody has written, experts' replies that await a curator, and old pages that are often cited.
import { addressOf } from "../common/address.js";
import { dayOf } from "../common/format.js";
import { Badge, Empty, Loaded, Opener, SourceLink } from "../common/parts.js";
import { html, useState } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { words } from "../words.js";
import { AnswerForm } from "./answer_form.js";
import { MarkForm } from "./mark_form.js";
import { curation } from "./parts.js";

const [SHOWN_GAPS, SHOWN_WORDINGS] = [30, 3];

function Gap({ gap, reload }) {
  const [[question, ...others], [isPinned, setPinned]] = [gap.questions, useState(false)];
  const start = { question: question.slice(0, 500), sources: [] };
  return html`<li class="card">
    <h3>${question}</h3>
    <p class="trust">
      <${Badge}>${words.askedTimes(gap.asked)}<//>
      ${gap.voted_down > 0 && html`<${Badge} tone="warn">${words.votedDown(gap.voted_down)}<//>`}
      ${isPinned && html`<${Badge} tone="good">${words.marked.pin}<//>`}
      ${words.lastAsked(dayOf(gap.last_asked))}
    </p>
    ${others.slice(0, SHOWN_WORDINGS).map((other) => html`<p class="faint">${other}</p>`)}
    ${gap.reasons.slice(0, SHOWN_WORDINGS).map((reason) => html`<blockquote>${reason}</blockquote>`)}
    <div class="buttons">
      <${Opener} label=${words.writeAnswer}>${(close) => html`<${AnswerForm} start=${start} onDone=${reload} onClose=${close} />`}<//>
      <${Opener} label=${words.pinDocument}>${(close) => html`<${MarkForm} start=${start} onDone=${() => setPinned(true)} onClose=${close} />`}<//>
      <a class="faint" href=${addressOf("search", { q: start.question })}>${words.searchForIt}</a>
    </div>
  </li>`;
}

const Reply = ({ reply, reload }) => html`<li class="card">
  <h3>${reply.question}</h3>
  <p class="faint">${words.repliedBy(reply.expert)}</p>
  <blockquote>${reply.answer}</blockquote>
  <div class="buttons">
    <${Opener} label=${words.verify}>${(close) => html`<${AnswerForm} path="replies/${reply.id}" start=${reply} onDone=${reload} onClose=${close} />`}<//>
  </div>
</li>`;

const OldPage = ({ page }) => html`<li class="card">
  <h3><${SourceLink} url=${page.url}>${page.title}<//></h3>
  <p class="faint">${words.oldPage(page.cited, dayOf(page.last_edited_time))}</p>
  <div class="buttons">
    <${Opener} label=${words.markDocument}>
      ${(close) => html`<${MarkForm} start=${{ mark: "supersede", document: page }} onDone=${() => (location.hash = "curate/marks")} onClose=${close} />`}
    <//>
  </div>
</li>`;

export function Gaps() {
  const [load, [count, setCount]] = [useLoad(curation("gaps")), useState(SHOWN_GAPS)];
  const section = (title, items) => items.length > 0 && html`<h2>${title}</h2><ul class="cards">${items}</ul>`;
  const show = ({ gaps, replies, old_pages }) => html`
    ${section(words.expertReplies, replies.map((reply) => html`<${Reply} key=${reply.id} reply=${reply} reload=${load.reload} />`))}
    ${section(words.unanswered, gaps.slice(0, count).map((gap) => html`<${Gap} key=${gap.questions[0]} gap=${gap} reload=${load.reload} />`)) || html`<${Empty}>${words.noGaps}<//>`}
    ${gaps.length > count && html`<button type="button" onClick=${() => setCount(count + SHOWN_GAPS)}>${words.showMore}</button>`}
    ${section(words.oldPages, old_pages.map((page) => html`<${OldPage} key=${page.id} page=${page} />`))}`;
  return html`<${Loaded} load=${load}>${show}<//>`;
}
