// What the agent has done, in plain words.
import { Icon } from "../common/icons.js";
import { html } from "../common/preact.js";
import { shared } from "../common/state.js";
import { language, words } from "../words.js";

// The labels are the Slack bot's. A model can also name a tool that does not exist.
export const toolLabel = (tool) => shared.session.tools[tool]?.[language()] ?? words.working;

function describe({ tool, args }) {
  if (typeof args.query === "string") return words.searchingFor(toolLabel(tool), args.query);
  const subject = [args.topic, args.name, args.path, args.channel].find((value) => value && typeof value === "string");
  return subject ? `${toolLabel(tool)}: ${subject}` : toolLabel(tool);
}

export function Steps({ steps, isLive }) {
  if (!steps.length) return null;
  const items = html`<ul class="steps">${steps.map((step) => html`<li><${Icon} name="check" /><span>${describe(step)}</span></li>`)}</ul>`;
  return isLive ? items : html`<details class="detail"><summary>${words.stepCount(steps.length)}</summary>${items}</details>`;
}
