// Coverage: what the reader can be answered from, and what is missing.
import { Empty, Loaded } from "../common/parts.js";
import { html } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { words } from "../words.js";
import { Months } from "./months.js";
import { Source } from "./source.js";

export function CoverageScreen() {
  const load = useLoad("api/coverage");
  const show = ({ sources, months }) =>
    sources.length
      ? html`${sources.map((source) => html`<${Source} key=${source.name} source=${source} />`)}<${Months} channels=${months} />`
      : html`<${Empty}>${words.noSources}<//>`;
  return html`<main class="column" tabindex="-1">
    <h1>${words.screens.coverage}</h1>
    <p class="lead">${words.coverageLead}</p>
    <${Loaded} load=${load}>${show}<//>
  </main>`;
}
