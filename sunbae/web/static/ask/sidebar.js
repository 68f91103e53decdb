// The list of one's own conversations. On a phone it folds away.
import { dayOf } from "../common/format.js";
import { Icon } from "../common/icons.js";
import { Confirm, Loaded } from "../common/parts.js";
import { html, useEffect, useRef, useState } from "../common/preact.js";
import { request, useAction, useLoad } from "../common/requests.js";
import { drafts, shared } from "../common/state.js";
import { words } from "../words.js";
import { conversations, draftKey, list, runningTurn } from "./store.js";

function DeleteDialog({ entry, onDeleted, onClose }) {
  const action = useAction();
  async function remove() {
    // One that is gone already is as good as deleted.
    await request(`api/page/conversations/${entry.thread}`, { method: "DELETE" }).catch((error) => {
      if (error.status !== 404) throw error;
    });
    conversations.delete(entry.thread);
    drafts.set(draftKey(entry.thread), "");
    onDeleted();
  }
  return html`<${Confirm} title=${words.deleteConversation} text=${words.deleteWarning(entry.title)} action=${action} onConfirm=${() => action.run(remove)} onClose=${onClose} />`;
}

// The server lists a conversation only once its first question has ended.
function withUnlisted(listed) {
  const unlisted = [...conversations].filter(([thread, { own, turns }]) => own && turns.length && !listed.some((entry) => entry.thread === thread));
  return [...unlisted.reverse().map(([thread, { turns }]) => ({ thread, title: turns[0].question, last_asked: Date.now() })), ...listed];
}

export function Sidebar({ current }) {
  const [[isOpen, setOpen], [doomed, setDoomed]] = [useState(false), useState(null)];
  const [load, seenVersion, start] = [useLoad("api/page/conversations"), useRef(list.version), useRef()];
  useEffect(() => void (seenVersion.current !== list.version && load.reload()), [list.version]);
  useEffect(() => setOpen(false), [current]);

  function onDeleted() {
    load.data.splice(0, Infinity, ...load.data.filter((entry) => entry.thread !== doomed.thread));
    if (doomed.thread === current) location.replace("#ask");
    setDoomed(null);
    setTimeout(() => start.current.focus());
  }
  const row = (entry) => html`<li key=${entry.thread}>
    <a href="#ask/${entry.thread}" aria-current=${entry.thread === current ? "page" : null} title=${entry.title}>${entry.title}</a>
    ${!runningTurn(entry.thread) &&
    html`<button type="button" class="quiet" aria-label="${words.delete}: ${entry.title}" onClick=${() => setDoomed(entry)}><${Icon} name="trash" /></button>`}
  </li>`;
  function show(listed) {
    const days = [...Map.groupBy(withUnlisted(listed), (entry) => dayOf(entry.last_asked))];
    if (!days.length) return html`<p class="faint">${shared.session.user ? words.noConversations : words.noBrowserConversations}</p>`;
    return days.map(([day, entries]) => html`<p class="day">${day === dayOf(Date.now()) ? words.today : day}</p><ul>${entries.map(row)}</ul>`);
  }
  return html`<nav class="sidebar ${isOpen ? "open" : ""}" aria-label=${words.conversations}>
    <div class="buttons spread">
      <button type="button" class="fold quiet" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}><${Icon} name="list" />${words.conversations}</button>
      <a class="button" href="#ask" ref=${start}><${Icon} name="add" />${words.newConversation}</a>
    </div>
    <div class="conversations"><${Loaded} load=${load}>${show}<//></div>
    ${doomed && html`<${DeleteDialog} entry=${doomed} onDeleted=${onDeleted} onClose=${() => setDoomed(null)} />`}
  </nav>`;
}
