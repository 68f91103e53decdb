// An answer: how far it can be trusted, its text, and its sources.
import { Icon } from "../common/icons.js";
import { Badge, CopyButton, Note, Opener, ServerDetail } from "../common/parts.js";
import { PassageDialog, placeOf } from "../common/passage.js";
import { html, useState } from "../common/preact.js";
import { RichText } from "../common/rich_text.js";
import { shared } from "../common/state.js";
import { DraftForm } from "../curate/answer_form.js";
import { MarkButton } from "../curate/mark_form.js";
import { words } from "../words.js";
import { HandoffDialog, Handoffs } from "./handoff.js";
import { Votes } from "./votes.js";

const LOOKS = {
  verified: { tone: "good", icon: "verified" },
  judged: { tone: "good", icon: "check" },
  unjudged: { tone: "warn", icon: "warning" },
  quoted: { icon: "quote" },
  not_found: { icon: "info" },
};

function trustOf({ status, mode, checked }) {
  if (status === "not_found") return "not_found";
  return { verified: "verified", quotes: "quoted" }[mode] ?? (checked === "judge" ? "judged" : "unjudged");
}

function whomToAsk({ people }) {
  if (people.length) return words.askPeople(people.join(", "));
  return shared.session.ask_in ? words.askThere(shared.session.ask_in) : words.askAnyone;
}

const withLinks = ({ answer, sources }) => [answer, "", ...sources.map((hit, n) => `[${n + 1}] ${hit.title}: ${hit.url}`)].join("\n").trim();

function Sources({ title, hits, isNumbered, open }) {
  const card = (hit, n) => html`<li><button type="button" onClick=${() => open(hit)}>
    ${isNumbered && html`<span class="number">${n + 1}</span>`}
    <span><span class="title">${hit.title}</span><span class="about">${placeOf(hit)}</span></span>
  </button></li>`;
  return hits.length > 0 && html`<h3 class="label">${title}</h3><ul class="sources">${hits.map(card)}</ul>`;
}

export function Answer({ turn, own }) {
  const [{ answer }, [opened, open]] = [turn, useState(null)];
  const [trust, [isVerified, setVerified]] = [trustOf(answer), useState(false)];
  const canHandOff = own && shared.session.can_hand_off && (trust === "not_found" || turn.vote === false);
  const canVerify = own && shared.session.is_curator && trust !== "verified" && !isVerified;
  const [name, meaning] = words.trust[trust];
  function cite(number) {
    const hit = answer.sources[number - 1];
    return hit && html`<button type="button" class="cite" aria-label=${words.citation(number, hit.title)} title=${hit.title} onClick=${() => open(hit)}>${number}</button>`;
  }
  return html`<div class="answer">
    <p class="trust"><${Badge} ...${LOOKS[trust]}>${name}<//><span>${meaning}</span></p>
    <${RichText} source=${answer.html} cite=${cite} />
    ${answer.notice && html`<${Note} tone="warn"><p>${words.degraded}</p><${ServerDetail} text=${answer.notice} /><//>`}
    ${trust === "not_found" && html`<p>${whomToAsk(answer)}</p>`}
    <${Sources} title=${words.sources} hits=${answer.sources} isNumbered open=${open} />
    <${Sources} title=${words.closest} hits=${answer.nearest} open=${open} />
    <${Votes} turn=${turn} own=${own}>
      <${CopyButton} text=${withLinks(answer)} label=${words.copyAnswer} />
      <${CopyButton} text=${location.href} label=${words.copyLink} icon="link" />
      ${canVerify && html`<${Opener} class="quiet" label=${[html`<${Icon} name="verified" />`, trust === "not_found" ? words.writeAnswer : words.verify]}>
        ${(close) => html`<${DraftForm} id=${answer.id} onDone=${() => setVerified(true)} onClose=${close} />`}
      <//>`}
    <//>
    ${isVerified && html`<p class="faint">${words.savedAsVerified}</p>`}
    <${Handoffs} handoffs=${turn.handoffs} />
    ${canHandOff && html`<div class="buttons">
      <${Opener} label=${words.askColleague}>${(close) => html`<${HandoffDialog} turn=${turn} onClose=${close} />`}<//>
    </div>`}
    ${opened && html`<${PassageDialog} hit=${opened} onClose=${() => open(null)}><${MarkButton} hit=${opened} question=${turn.question} /><//>`}
  </div>`;
}
