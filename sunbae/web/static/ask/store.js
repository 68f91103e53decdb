// The conversations of this visit. They live outside the screen, so that a question goes on while
// its asker looks at something else.
import { RequestError, streamEvents } from "../common/requests.js";
import { drafts, redraw } from "../common/state.js";

// By thread: { own, turns }. A turn has its `question`, and what has come of it so far.
export const conversations = new Map();
// It grows whenever the server's list of conversations may have changed.
export const list = { version: 0 };

export const draftKey = (thread) => `question ${thread}`;
export const runningTurn = (thread) => conversations.get(thread)?.turns.find((turn) => turn.running);

// Puts a question back into the box, unless something else has been typed there.
export function keepAsDraft(thread, question) {
  if (!drafts.get(draftKey(thread))) drafts.set(draftKey(thread), question);
}

// Leaving the page ends its questions.
addEventListener("pagehide", () => {
  for (const thread of conversations.keys()) if (runningTurn(thread)) keepAsDraft(thread, runningTurn(thread).question);
});

export function forgetConversations() {
  for (const thread of conversations.keys()) runningTurn(thread)?.running.abort();
  conversations.clear();
}

// `plan` is whether to show one first, or a plan to run.
export async function ask(thread, question, plan) {
  const turn = { key: Symbol(), question, planned: plan, steps: [], running: new AbortController() };
  conversations.get(thread).turns.push(turn);
  redraw();
  try {
    const options = { body: { question, thread, plan, stages: true }, signal: turn.running.signal };
    for await (const event of streamEvents("api/ask/stream", options)) {
      if (event.type === "error") throw new RequestError(event.status, event.detail);
      if (event.type === "step") turn.steps.push(event);
      if (event.type === "stage") turn.stage = event.stage;
      if (event.type === "plan") turn.plan = event;
      if (event.type === "answer") Object.assign(turn, { answer: event, plan: null });
      redraw();
    }
    if (!turn.answer) throw new RequestError(0);
  } catch (error) {
    Object.assign(turn, turn.running.signal.aborted ? { stopped: true, plan: null } : { error });
    if (turn.error) keepAsDraft(thread, question);
  } finally {
    turn.running = null;
    list.version += 1;
    redraw();
  }
}

// Asks a failed or stopped question again, in its place.
export function askAgain(thread, turn, plan = turn.planned ?? false) {
  if (runningTurn(thread)) return;
  const conversation = conversations.get(thread);
  conversation.turns = conversation.turns.filter((other) => other !== turn);
  if (drafts.get(draftKey(thread)) === turn.question) drafts.set(draftKey(thread), "");
  ask(thread, turn.question, plan);
}
