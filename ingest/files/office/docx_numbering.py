"""The automatic numbers of a Word document's paragraphs, as Word shows them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from ingest.files.notation import ListCounter, numeral

# A style or list that refers to another is followed this many steps, in case they form a circle.
_MAX_STEPS = 20


@dataclass(frozen=True, slots=True)
class _Level:
    """One level of a list. In `text`, `%2` stands for the current number at the second level."""

    start: int = 1
    style: str = "decimal"
    text: str = ""
    # The paragraph style that is tied to this level.
    paragraph_style: str = ""
    # Whether it writes the numbers of all levels in digits.
    is_legal: bool = False


class WordNumbering:
    """Numbers a document's paragraphs, which must be given in order."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        self._lists = {attribute(one, "numId"): one for one in numbering.iterfind("{*}num")}
        self._definitions = {
            attribute(one, "abstractNumId"): one for one in numbering.iterfind("{*}abstractNum")
        }
        self._levels: dict[str, tuple[str, dict[int, _Level]]] = {}
        # Lists that share a definition count on from each other, unless one says to start again.
        self._counters: defaultdict[str, ListCounter] = defaultdict(ListCounter)
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, paragraph: Any) -> str | None:
        """Count a paragraph and return its number's text, or None for a bullet or no list."""
        list_id, depth, style_id = self._find_place(paragraph.find("{*}pPr"))
        if list_id not in self._lists:
            return None
        if list_id not in self._levels:
            self._levels[list_id] = self._read_levels(self._lists[list_id])
        definition, levels = self._levels[list_id]
        if depth is None:
            depth = next((d for d, one in levels.items() if one.paragraph_style == style_id), 0)
        if not (level := levels.get(depth)):
            return None
        counter = self._counters[definition]
        if (list_id, depth) not in self._begun:
            self._begun.add((list_id, depth))
            if depth in _restarts(self._lists[list_id]):
                counter.numbers.pop(depth, None)
        # A level that was skipped counts as begun.
        for above in (above for above in levels if above < depth):
            counter.numbers.setdefault(above, levels[above].start)
        counter.advance(depth, level.start)

        def number(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            own = levels.get(at, _Level())
            style = "decimal" if level.is_legal else own.style
            return numeral(counter.numbers.get(at, own.start), style)

        return None if level.style == "bullet" else re.sub(r"%([1-9])", number, level.text)

    def _find_place(self, properties: Any) -> tuple[str, int | None, str]:
        """Return the list and level that a paragraph or its styles give, and the style that did."""
        depth, style_id, next_style = "", "", value(properties, "pStyle")
        for _ in range(_MAX_STEPS):
            depth = depth or value(properties, "numPr/ilvl")
            list_id, style = value(properties, "numPr/numId"), self._styles.get(next_style)
            if list_id or style is None:
                break
            style_id, next_style = next_style, value(style, "basedOn")
            properties = style.find("{*}pPr")
        return list_id, _integer(depth, 0) if depth or not style_id else None, style_id

    def _read_levels(self, instance: Any) -> tuple[str, dict[int, _Level]]:
        """Return the id of a list's definition, and its levels with the list's own changes."""
        id = value(instance, "abstractNumId")
        # A definition may only name a list style, whose own list has the levels.
        if style_id := value(self._definitions.get(id), "numStyleLink"):
            linked = self._lists.get(value(self._styles.get(style_id), "pPr/numPr/numId"))
            id = value(linked, "abstractNumId")
        shared = self._definitions[id].findall("{*}lvl") if id in self._definitions else []
        levels = {
            _integer(attribute(level, "ilvl"), 0): _Level(
                _integer(value(level, "start"), 0),
                value(level, "numFmt") or "decimal",
                value(level, "lvlText"),
                value(level, "pStyle"),
                is_on(level, "isLgl"),
            )
            for level in (*shared, *instance.iterfind("{*}lvlOverride/{*}lvl"))
        }
        for depth, start in _restarts(instance).items():
            levels[depth] = replace(levels.get(depth, _Level()), start=start)
        return id, levels


def attribute(element: Any, name: str) -> str:
    """Return an attribute in the element's own namespace, which differs in Strict files."""
    return str(element.get(f"{element.tag.partition('}')[0]}}}{name}", ""))


def value(element: Any, path: str) -> str:
    """Return the `val` of the element at a path such as `numPr/ilvl`, or an empty string."""
    found = None if element is None else element.find("{*}" + path.replace("/", "/{*}"))
    return "" if found is None else attribute(found, "val")


def is_on(element: Any, name: str) -> bool:
    """Whether an element has this switch, and it is not turned off."""
    found = element.find("{*}" + name)
    return found is not None and attribute(found, "val") not in ("0", "false", "off")


def _restarts(instance: Any) -> dict[int, int]:
    """Return the number at which a list starts each level again."""
    return {
        _integer(attribute(override, "ilvl"), 0): _integer(start, 1)
        for override in instance.iterfind("{*}lvlOverride")
        if (start := value(override, "startOverride"))
    }


def _integer(text: str, default: int) -> int:
    return int(text) if text.isdecimal() else default
