import { byId, citation, linkTo, make, placeOf, problem, request } from "./page.js";
import { words } from "./words.js";

const form = byId("search-form");
let latest = null;

function showHit(hit) {
  const about = ` ${hit.score.toFixed(2)} · ${placeOf(hit)} · ${hit.local_day} `;
  const score = make("meter", { value: hit.score, low: 0.5, optimum: 1, ariaLabel: words.score });
  const line = make("p", { className: "faint" }, score, about, citation(hit, words.passage));
  return make("article", {}, make("h2", {}, linkTo(hit, hit.title)), line, make("p", {}, hit.local_preview));
}

form.onsubmit = async (event) => {
  event.preventDefault();
  latest?.abort();
  latest = new AbortController();
  const query = new URLSearchParams([...new FormData(form), ["k", "15"]].filter(([, value]) => value));
  try {
    const { hits, notice } = await (await request(`api/search?${query}`, undefined, latest.signal)).json();
    const none = make("p", {}, words.noMatches);
    byId("hits").replaceChildren(...(hits.length ? hits.map(showHit) : [none]));
    if (notice) byId("hits").prepend(make("p", { className: "faint" }, notice));
  } catch (error) {
    if (error.name !== "AbortError") byId("hits").replaceChildren(problem(error));
  }
};

export async function listSources() {
  const choice = form.elements.source;
  if (choice.length > 1) return;
  try {
    const { sources } = await (await request("api/coverage")).json();
    choice.replaceChildren(choice[0], ...sources.map((source) => new Option(source.name)));
  } catch (error) {
    byId("hits").replaceChildren(problem(error));
  }
}
