// What outlives a screen, and how the page is drawn again when it changes.
import { useEffect, useState } from "./preact.js";

const listeners = new Set();

// `session` is what /auth/session last said to someone who is let in, and `refusal` to someone who is not.
export const shared = { session: null, refusal: null };

export function redraw() {
  for (const listener of listeners) listener({});
}

export function useRedraws() {
  const listener = useState()[1];
  listeners.add(listener);
  useEffect(() => () => listeners.delete(listener), []);
}

// A browser may refuse storage, or have none left. The value then lasts until the page is left.
function storage(name) {
  const values = new Map();
  const attempt = (use) => {
    try {
      return use(window[name]);
    } catch {
      return null;
    }
  };
  return {
    get: (key) => values.get(key) ?? attempt((store) => store.getItem(key)),
    set(key, value) {
      values.set(key, value);
      attempt((store) => (value ? store.setItem(key, value) : store.removeItem(key)));
    },
    clear() {
      values.clear();
      attempt((store) => store.clear());
    },
  };
}

export const preferences = storage("localStorage");
// What has been typed and not sent. It survives a reload, and the trip to Slack to sign in.
export const drafts = storage("sessionStorage");

export function useDraft(key, initial = "") {
  const redrawOwner = useState()[1];
  return [drafts.get(key) ?? initial, (text) => (drafts.set(key, text), redrawOwner({}))];
}
