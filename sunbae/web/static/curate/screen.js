// A curator's screens, as tabs.
import { html } from "../common/preact.js";
import { words } from "../words.js";
import { Answers } from "./answers.js";
import { Conflicts } from "./conflicts.js";
import { Gaps } from "./gaps.js";
import { Marks } from "./marks.js";
import { Usage } from "./usage.js";

const TABS = { gaps: Gaps, answers: Answers, conflicts: Conflicts, marks: Marks, usage: Usage };

export function CurateScreen({ item, params }) {
  const current = Object.hasOwn(TABS, item) ? item : "gaps";
  const tab = (name) => html`<a href="#curate/${name}" aria-current=${name === current ? "page" : null}>${words.tabs[name][0]}</a>`;
  return html`<main class="column" tabindex="-1">
    <h1>${words.screens.curate}</h1>
    <nav class="tabs" aria-label=${words.screens.curate}>${Object.keys(TABS).map(tab)}</nav>
    <p class="lead">${words.tabs[current][1]}</p>
    <${TABS[current]} params=${params} />
  </main>`;
}
