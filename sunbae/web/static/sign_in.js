// The dialog for someone who is not let in, or who wants to be known.
import { forgetConversations } from "./ask/store.js";
import { currentAddress } from "./common/address.js";
import { ActionButton, Dialog, Note, Problem, onSubmit } from "./common/parts.js";
import { html, useState } from "./common/preact.js";
import { loadSession, request, useAction } from "./common/requests.js";
import { drafts } from "./common/state.js";
import { words } from "./words.js";

export async function signOut() {
  await request("auth/session", { method: "DELETE" });
  forgetConversations();
  drafts.clear();
  location.hash = "";
  location.reload();
}

// `ways` is the reply of /auth/session.
export function SignInDialog({ ways, onClose }) {
  const [[token, setToken], action] = [useState(""), useAction()];
  const { screen, params } = currentAddress();
  const why = words.signInFailures[(screen === "sign-in" && params.get("failed")) || ways.why];
  const change = (options) =>
    action.run(async () => {
      await request("auth/session", options);
      await loadSession();
      onClose?.();
    });
  const place = screen === "sign-in" ? "" : location.hash.slice(1, 2000);
  return html`<${Dialog} title=${words.signInTitle} onClose=${onClose}>
    ${why && html`<div role="alert"><${Note} tone="warn">${why}<//></div>`}
    ${ways.slack && html`
      <a class="button primary wide" href="${ways.slack}?${new URLSearchParams({ place })}">${words.signInWithSlack}</a>
      <p class="faint">${words.signInGives}</p>
      <hr />`}
    <form onSubmit=${onSubmit(() => change({ body: { token } }))}>
      <label for="token">${words.accessToken}</label>
      <div class="buttons nowrap">
        <input id="token" type="password" required autofocus=${!ways.slack} aria-describedby="token-hint" value=${token} onInput=${(event) => setToken(event.target.value)} />
        <${ActionButton} action=${action} class=${ways.slack ? "" : "primary"}>${words.continue}<//>
      </div>
      <p id="token-hint" class="faint">${ways.open ? words.personalTokenHint : words.tokenHint}</p>
      <${Problem} error=${action.error} said=${{ 401: words.wrongToken }} />
    </form>
    ${ways.open && !ways.allowed && html`<button type="button" onClick=${() => change({ method: "DELETE" })}>${words.continueWithout}</button>`}
  <//>`;
}
