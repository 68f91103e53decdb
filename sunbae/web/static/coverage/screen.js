// Coverage: what the reader can be answered from, and what is missing.
import { Empty, Loaded } from "../common/parts.js";
import { html } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { shared } from "../common/state.js";
import { words } from "../words.js";
import { LinkCheck } from "./link_check.js";
import { Months } from "./months.js";
import { Source } from "./source.js";
import { SyncButton } from "./sync_button.js";

export function CoverageScreen({ params }) {
  const [load, { is_curator: isCurator }] = [useLoad("api/coverage"), shared.session];
  const card = (source) => html`<${Source} key=${source.name} source=${source}>
    ${isCurator && source.health !== "unlisted" && html`<${SyncButton} target=${source.name} label=${words.syncNow} onDone=${load.reload} />`}
  <//>`;
  const show = ({ sources, months }) =>
    sources.length
      ? html`${sources.map(card)}<${Months} channels=${months} />`
      : html`<${Empty}>${words.noSources}<//>`;
  return html`<main class="column" tabindex="-1">
    <h1>${words.screens.coverage}</h1>
    <p class="lead">${words.coverageLead}</p>
    ${isCurator && html`<${LinkCheck} link=${params.get("link") ?? ""} />`}
    <${Loaded} load=${load}>${show}<//>
  </main>`;
}
