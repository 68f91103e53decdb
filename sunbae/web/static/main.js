// The frame around the screens: the header, the language, the theme and the session.
import { AskScreen } from "./ask/screen.js";
import { forgetConversations } from "./ask/store.js";
import { currentAddress } from "./common/address.js";
import { Icon } from "./common/icons.js";
import { ActionButton, Dialog, Loading, Problem } from "./common/parts.js";
import { html, render, useEffect, useState } from "./common/preact.js";
import { loadSession, useAction } from "./common/requests.js";
import { preferences, redraw, shared, useRedraws } from "./common/state.js";
import { CoverageScreen } from "./coverage/screen.js";
import { CurateScreen } from "./curate/screen.js";
import { SearchScreen } from "./search/screen.js";
import { SignInDialog, signOut } from "./sign_in.js";
import { language, words } from "./words.js";

const root = document.documentElement;
const SCREENS = { ask: AskScreen, search: SearchScreen, coverage: CoverageScreen, curate: CurateScreen };
// Where each screen was left, so that its tab leads back there.
const lastAddresses = {};
let lastUser;

function prefer(key, value) {
  preferences.set(key, value);
  redraw();
}

function toggleTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  prefer("theme", isDark ? "light" : "dark");
}

function Account() {
  const [[isOpen, setOpen], action] = [useState(false), useAction()];
  const { session } = shared;
  const close = () => setOpen(false);
  const dialog = session.signed_in
    ? html`<${Dialog} title=${session.name ?? words.sharedToken} onClose=${close}>
        <p>${session.user ? words.signInGives : words.sharedTokenGives}</p>
        <${Problem} error=${action.error} />
        <div class="buttons end"><${ActionButton} action=${action} onClick=${() => action.run(signOut)}>${words.signOut}<//></div>
      <//>`
    : html`<${SignInDialog} ways=${session} onClose=${close} />`;
  const label = session.signed_in ? (session.name ?? words.sharedToken) : words.signIn;
  return html`<button type="button" class="account" onClick=${() => setOpen(true)}><span>${label}</span></button>${isOpen && dialog}`;
}

function Header({ screens, current }) {
  const other = language() === "ko" ? { code: "en", name: "English" } : { code: "ko", name: "한국어" };
  const tab = (name) =>
    html`<a href=${(name !== current && lastAddresses[name]) || `#${name}`} aria-current=${name === current ? "page" : null}>${words.screens[name]}</a>`;
  return html`<header>
    <button type="button" class="skip" onClick=${() => document.querySelector("main").focus()}>${words.skip}</button>
    <a class="brand" href="#ask"><img src="static/icon.svg" alt="" />Sunbae</a>
    ${shared.session && html`<nav aria-label=${words.mainMenu}>${screens.map(tab)}</nav>`}
    <div class="tools">
      <button type="button" class="quiet" lang=${other.code} onClick=${() => prefer("language", other.code)}>${other.name}</button>
      <button type="button" class="quiet" aria-label=${words.theme} title=${words.theme} onClick=${toggleTheme}><${Icon} name="theme" /></button>
      ${shared.session && html`<${Account} />`}
    </div>
  </header>`;
}

function App() {
  useRedraws();
  const start = useAction();
  useEffect(() => void start.run(loadSession), []);
  const [{ session, refusal }, address] = [shared, currentAddress()];
  const screens = Object.keys(SCREENS).filter((name) => name !== "curate" || session?.is_curator);
  const current = screens.includes(address.screen) ? address.screen : "ask";
  if (current === address.screen) lastAddresses[current] = location.hash;
  // When someone else signs in, nothing of the last person's may stay.
  if (session && session.user !== lastUser) {
    lastUser = session.user;
    forgetConversations();
  }
  root.lang = language();
  root.dataset.theme = preferences.get("theme") ?? "";
  document.title = `${words.screens[current]} · Sunbae`;
  const waiting = start.error ? html`<${Problem} error=${start.error} retry=${() => start.run(loadSession)} />` : !refusal && html`<${Loading} />`;
  return html`<${Header} screens=${screens} current=${current} />
    ${session
      ? html`<${SCREENS[current]} key="${current} ${session.user}" item=${address.item} params=${address.params} />`
      : html`<main class="column" tabindex="-1"><h1 class="unseen">Sunbae</h1>${waiting}</main>`}
    ${refusal && html`<${SignInDialog} ways=${refusal} />`}`;
}

addEventListener("hashchange", redraw);
render(html`<${App} />`, document.getElementById("app"));
