// Searching. The address holds the query and the filters, under the API's names for them.
import { addressOf } from "../common/address.js";
import { Empty, Loaded, Note, Problem, ServerDetail, onSubmit } from "../common/parts.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../common/preact.js";
import { useLoad } from "../common/requests.js";
import { shared } from "../common/state.js";
import { words } from "../words.js";
import { Combobox, fitting } from "./combobox.js";
import { Hits } from "./hits.js";

const FILTERS = ["source", "kind", "channel", "author", "after", "before"];
const [FIRST_HITS, MOST_HITS] = [15, 100];

function optionsOf({ source = [], kind = [], channel = [], author = [] } = {}) {
  return {
    source: source.map((name) => [name, name]),
    kind: kind.map((name) => [name, words.kinds[name] ?? name]),
    channel: channel.map((name) => [name, `#${name}`]),
    author,
  };
}

function Filters({ form, options, type, apply }) {
  function select(name) {
    const unlisted = form[name] && !options[name].some(([value]) => value === form[name]) ? [[form[name], form[name]]] : [];
    return html`<label>${words.filters[name]}
      <select value=${form[name]} onChange=${(event) => apply({ [name]: event.target.value })}>
        ${[["", words.all], ...options[name], ...unlisted].map(([value, label]) => html`<option value=${value}>${label}</option>`)}
      </select>
    </label>`;
  }
  const suggesting = (name) =>
    html`<${Combobox} label=${words.filters[name]} value=${form[name]} options=${options[name]} onInput=${(value) => type({ [name]: value })} onChoose=${(value) => apply({ [name]: value })} />`;
  // A year that is being typed passes through 0002, 0020 and 0202.
  const onDay = (name, value) => (value.startsWith("0") ? type : apply)({ [name]: value });
  const day = (name) => html`<label>${words.filters[name]}<input type="date" max="9999-12-31" value=${form[name]} onInput=${(event) => onDay(name, event.target.value)} /></label>`;
  return html`<div class="filters">${select("source")}${select("kind")}${suggesting("channel")}${suggesting("author")}${day("after")}${day("before")}</div>`;
}

function NoHits({ asked, options }) {
  const unknown = options && ["channel", "author"].find((name) => asked[name] && !options[name].some(([value]) => value === asked[name]));
  if (!unknown) return html`<${Empty}>${FILTERS.some((name) => asked[name]) ? words.noFilteredHits : words.noHits}<//>`;
  const link = ([value, label]) => html` <a href=${addressOf("search", { ...asked, [unknown]: value })}>${label}</a>`;
  const near = fitting(options[unknown], asked[unknown]).slice(0, 3);
  return html`<${Empty}>${words.unknownValue[unknown](asked[unknown])} ${near.length > 0 && words.didYouMean}${near.map(link)}<//>`;
}

export function SearchScreen({ params }) {
  const asked = Object.fromEntries(["q", ...FILTERS].map((name) => [name, params.get(name) ?? ""]));
  const address = addressOf("search", asked);
  const [[form, setForm], [extended, extend], box] = [useState(asked), useState(null), useRef()];
  const count = extended === address ? MOST_HITS : FIRST_HITS;
  const load = useLoad(asked.q.trim() ? addressOf("api/search", { ...asked, k: count }).slice(1) : null);
  const values = useLoad("api/page/filters");
  const options = optionsOf(values.data);
  useLayoutEffect(() => setForm(asked), [address]);
  useEffect(() => void (asked.q || box.current.focus()), []);

  const type = (changes) => setForm({ ...form, ...changes });
  function apply(changes) {
    const next = addressOf("search", { ...form, ...changes });
    type(changes);
    if (next === address) load.reload();
    else location.hash = next;
  }
  const show = ({ hits, notice }) => html`
    ${notice && html`<${Note} tone="warn"><p>${words.degradedSearch}</p><${ServerDetail} text=${notice} /><//>`}
    <p class="faint" role="status">${words.hitCount(hits.length)}</p>
    ${hits.length ? html`<${Hits} hits=${hits} query=${asked.q} />` : html`<${NoHits} asked=${asked} options=${values.data && options} />`}
    ${hits.length === FIRST_HITS && count === FIRST_HITS && html`<button type="button" onClick=${() => extend(address)}>${words.showMore}</button>`}`;
  return html`<main class="column" tabindex="-1">
    <h1 class="unseen">${words.screens.search}</h1>
    <form class="search" role="search" onSubmit=${onSubmit(() => apply({}))}>
      <div class="buttons nowrap">
        <input ref=${box} type="search" maxlength="1000" aria-label=${words.searchFor} placeholder=${words.searchEverything} value=${form.q} onInput=${(event) => type({ q: event.target.value })} />
        <button class="primary">${words.screens.search}</button>
      </div>
      <${Filters} form=${form} options=${options} type=${type} apply=${apply} />
      ${FILTERS.some((name) => asked[name]) && html`<div class="buttons">
        <a href=${addressOf("search", { q: asked.q })}>${words.clearFilters}</a>
        ${(asked.after || asked.before) && html`<span class="faint">${words.daysIn(shared.session.timezone)}</span>`}
      </div>`}
    </form>
    ${!load.error && html`<${Problem} error=${values.error} retry=${values.reload} />`}
    ${asked.q.trim() ? html`<${Loaded} load=${load} waiting=${words.stages.searching}>${show}<//>` : html`<${Empty}>${words.searchHint}<//>`}
  </main>`;
}
