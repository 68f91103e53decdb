// Asking: the conversation, or suggestions if there is none yet, above the box to type in.
import { ActionButton, Loaded, Note, Problem, onSubmit } from "../common/parts.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../common/preact.js";
import { request, useAction, useLoad } from "../common/requests.js";
import { drafts, useDraft } from "../common/state.js";
import { language, words } from "../words.js";
import { Sidebar } from "./sidebar.js";
import { ask, conversations, draftKey, keepAsDraft, runningTurn } from "./store.js";
import { Turn } from "./turn.js";

function Welcome({ send }) {
  const load = useLoad(`api/page/suggestions?language=${language()}`);
  const show = (questions) =>
    questions.length
      ? html`<ul class="suggestions" aria-label=${words.suggestions}>
          ${questions.map((question) => html`<li><button type="button" onClick=${() => send(question)}>${question}</button></li>`)}
        </ul>`
      : html`<p class="faint">${words.noSuggestions} <a href="#coverage">${words.screens.coverage}</a></p>`;
  return html`<div class="welcome">
    <h1>${words.welcomeTitle}</h1>
    <p class="lead">${words.welcome}</p>
    <${Loaded} load=${load} waiting=${words.findingSuggestions}>${show}<//>
  </div>`;
}

function Composer({ thread, send, starting, plan, setPlan }) {
  const [[text, setText], box] = [useDraft(draftKey(thread)), useRef()];
  const running = runningTurn(thread);
  // On a touch screen the focus would cover the conversation with a keyboard.
  useLayoutEffect(() => void (matchMedia("(pointer: coarse)").matches || box.current.focus({ preventScroll: true })), [thread]);
  useLayoutEffect(() => {
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);
  function onKeyDown(event) {
    // The Enter that ends a Korean syllable sends nothing. Safari tells it only by the code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const stop = () => (running.running.abort(), box.current.focus());
  const submit = () => text.trim() && (send(text.trim()), box.current.focus());
  return html`<form class="composer" onSubmit=${onSubmit(submit)}>
    <${Problem} error=${starting.error} />
    <div class="box">
      <textarea ref=${box} rows="1" maxlength="10000" aria-label=${words.question} placeholder=${thread ? words.followUp : words.askAnything}
        value=${text} onInput=${(event) => setText(event.target.value)} onKeyDown=${onKeyDown}></textarea>
      <div class="buttons spread">
        <label class="inline"><input type="checkbox" checked=${plan} onChange=${(event) => setPlan(event.target.checked)} />${words.planFirst}</label>
        ${running
          ? html`<button key="stop" type="button" onClick=${stop}>${words.stop}</button>`
          : html`<${ActionButton} key="ask" action=${starting} class="primary">${words.ask}<//>`}
      </div>
    </div>
  </form>`;
}

export function AskScreen({ item: thread }) {
  const [[plan, setPlan], starting] = [useState(false), useAction()];
  const load = useLoad(thread && !conversations.has(thread) ? `api/page/conversations/${encodeURIComponent(thread)}` : null);
  if (load.data && !conversations.has(thread)) {
    const turns = load.data.turns.map((turn) => ({ ...turn, key: Symbol(), steps: turn.answer?.steps ?? [] }));
    conversations.set(thread, { own: load.data.own, turns });
  }
  // If its first question never arrived, the server knows no such conversation, so start anew.
  useEffect(() => {
    const unsent = load.error?.status === 404 && drafts.get(draftKey(thread));
    if (!unsent) return;
    keepAsDraft("", unsent);
    drafts.set(draftKey(thread), "");
    location.replace("#ask");
  }, [load.error]);
  const conversation = conversations.get(thread);
  const last = conversation?.turns.at(-1);
  useLayoutEffect(() => {
    if (conversation?.turns.length > 1) document.querySelector(".turn:last-of-type").scrollIntoView({ block: "start" });
    else scrollTo(0, 0);
  }, [last]);

  const send = (question) =>
    runningTurn(thread) ||
    starting.run(async () => {
      const target = thread || (await request("api/page/conversations", { method: "POST" })).thread;
      if (drafts.get(draftKey(thread))?.trim() === question) drafts.set(draftKey(thread), "");
      if (!thread) conversations.set(target, { own: true, turns: [] });
      location.hash = `ask/${target}`;
      ask(target, question, plan);
    });

  const turns = () => conversation.turns.map((turn) => html`<${Turn} key=${turn.key} thread=${thread} turn=${turn} own=${conversation.own} />`);
  return html`<div class="with-sidebar">
    <${Sidebar} current=${thread} />
    <main class="column chat" tabindex="-1">
      <div class="turns">
        ${thread
          ? html`<h1 class="unseen">${words.conversation}</h1>
              <${Loaded} load=${conversation ? { data: true } : load} said=${{ 404: words.conversationGone }}>${turns}<//>`
          : html`<${Welcome} send=${send} />`}
        ${conversation?.own === false && html`<${Note}>${words.notYours} <a href="#ask">${words.newConversation}</a><//>`}
      </div>
      ${(!thread || conversation?.own) && html`<${Composer} ...${{ thread, send, starting, plan, setPlan }} />`}
    </main>
  </div>`;
}
