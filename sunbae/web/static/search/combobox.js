// A text field that suggests values. Whatever is typed is accepted too.
import { html, useId, useState } from "../common/preact.js";
import { words } from "../words.js";

const MAX_SHOWN = 8;
const fold = (text) => text.normalize("NFKD").toLowerCase().replace(/^[#@]/, "").trim();

// `options` are pairs of a value and its label.
export const fitting = (options, typed) => options.filter(([, label]) => fold(label).includes(fold(typed)));

export function Combobox({ label, value, options, onInput, onChoose }) {
  const id = useId();
  // `active` is the option that the arrow keys have reached, or -1.
  const [{ isOpen, active }, setList] = useState({ isOpen: false, active: -1 });
  const setOpen = (open) => setList({ isOpen: open, active: -1 });
  const setActive = (index) => setList({ isOpen: true, active: index });
  const shown = fitting(options, value).slice(0, MAX_SHOWN);
  const isListed = isOpen && shown.length > 0;
  const choose = ([chosen]) => (setOpen(false), onChoose(chosen));
  function onKeyDown(event) {
    if (event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move && isListed) setActive(active < 0 && move < 0 ? shown.length - 1 : (active + move + shown.length) % shown.length);
    else if (move) setOpen(true);
    else if (event.key === "Enter" && isListed && shown[active]) choose(shown[active]);
    else return ["Escape", "Enter"].includes(event.key) && setOpen(false);
    event.preventDefault();
  }
  const option = (pair, n) =>
    html`<li id="${id}-${n}" role="option" aria-selected=${n === active} onMouseDown=${(event) => event.preventDefault()} onClick=${() => choose(pair)}>${pair[1]}</li>`;
  return html`<div class="combobox">
    <label>${label}
      <input role="combobox" autocomplete="off" aria-autocomplete="list" aria-controls=${id} aria-expanded=${isListed} placeholder=${words.all}
        aria-activedescendant=${isListed && active >= 0 ? `${id}-${active}` : null} value=${value} onKeyDown=${onKeyDown}
        onInput=${(event) => (setOpen(true), onInput(event.target.value))} onClick=${() => setOpen(true)} onBlur=${() => setOpen(false)} />
    </label>
    <ul id=${id} role="listbox" aria-label=${words.suggestions} hidden=${!isListed}>${shown.map(option)}</ul>
  </div>`;
}
