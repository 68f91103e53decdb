// A curator's button that syncs a source or reads a link again, and waits for the end.
import { ActionButton, Note, Problem } from "../common/parts.js";
import { html, useEffect, useRef, useState } from "../common/preact.js";
import { request, useAction } from "../common/requests.js";
import { curation } from "../curate/parts.js";
import { words } from "../words.js";

const POLL_MS = 1000;

export function SyncButton({ target, label, onDone }) {
  const [action, [hasFailed, setFailed], isShown] = [useAction(), useState(false), useRef(true)];
  useEffect(() => () => (isShown.current = false), []);
  async function sync() {
    setFailed(false);
    await request(curation("syncs"), { body: { target } });
    // If the curator leaves, the sync goes on without this.
    while (isShown.current) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      const { running, worked } = await request(curation(`syncs?${new URLSearchParams({ target })}`));
      if (!running) return setFailed(!worked), onDone();
    }
  }
  return html`<${ActionButton} action=${action} type="button" aria-live="polite" onClick=${() => action.run(sync)}>${action.busy ? words.syncing : label}<//>
    ${hasFailed && html`<${Note} tone="warn">${words.syncFailed}<//>`}
    <${Problem} error=${action.error} />`;
}
