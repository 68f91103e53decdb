"""From the API's JSON to records: pages, databases, data sources and their properties."""

from collections.abc import Container
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from index.document import PropertyType
from index.links import notion_url
from ingest.notion.records import parse_blocks
from ingest.notion.records.types import Cell, Entry, Json, Span, Text, plain
from ingest.notion.signed_urls import strip_signature

# A page object holds at most this many references in one property.
MAX_REFERENCES = 25

TYPES: dict[str, PropertyType] = {
    **dict.fromkeys(("title", "rich_text", "string", "url", "email", "phone_number"), "text"),
    **dict.fromkeys(("unique_id", "place", "files", "button", "formula", "rollup"), "text"),
    **dict.fromkeys(("checkbox", "boolean"), "checkbox"),
    **dict.fromkeys(("date", "created_time", "last_edited_time"), "date"),
    **dict.fromkeys(("select", "status", "verification"), "select"),
    **dict.fromkeys(("multi_select", "array"), "multi_select"),
    **dict.fromkeys(("people", "created_by", "last_edited_by"), "people"),
    "number": "number",
    "relation": "relation",
}


def folded(name: str) -> str:
    """A title or a property's name as `exclude` compares it."""
    return normalize("NFC", name).strip().casefold()


def is_partial(raw: Json) -> bool:
    return not raw.get("last_edited_time") and "parent" not in raw


def entry(raw: Json, excluded: Container[str] = ()) -> Entry:
    """A page, database or data source, without the properties whose folded names are excluded."""
    id, kind = parse_blocks.bare(raw["id"]), raw["object"]
    read = cell if kind == "page" else _column
    cells = [read(name, value) for name, value in (raw.get("properties") or {}).items()]
    if any(c.cut and c.origin == "relation" for c in cells):
        # A rollup may have been computed from the first references only.
        cells = [replace(c, cut=True) if c.origin == "rollup" else c for c in cells]
    titles = [c.spans for c in cells if c.origin == "title"]
    parent_kind, parent = parse_blocks.parent(raw.get("parent"))
    database = (raw.get("parent") or {}).get("database_id") if parent_kind == "data_source" else ""
    created = parse_blocks.seconds(raw.get("created_time"))
    authors = (parse_blocks.person(raw.get(role)) for role in ("created_by", "last_edited_by"))
    return Entry(
        id=id,
        kind=kind,
        title=plain(parse_blocks.text(raw.get("title")) or next(iter(titles), ())).strip(),
        url=raw.get("url") or notion_url(id),
        edited=parse_blocks.seconds(raw.get("last_edited_time")) or created or 0.0,
        created=created,
        parent=parent,
        parent_kind=parent_kind,
        grandparent=parse_blocks.bare(database or "")
        or parse_blocks.parent(raw.get("database_parent"))[1],
        trashed=in_trash(raw),
        archived=bool(raw.get("is_archived")),
        authors=tuple(dict.fromkeys(author for author in authors if author.id)),
        cells=tuple(
            c for c in cells if (c.cut if c.origin == "title" else folded(c.name) not in excluded)
        ),
        description=parse_blocks.text(raw.get("description")),
        data_sources=tuple(
            parse_blocks.bare(source["id"]) for source in raw.get("data_sources") or ()
        ),
    )


def in_trash(raw: Json) -> bool:
    return bool(raw.get("in_trash", raw.get("archived")))


def cell(name: str, raw: Json) -> Cell:
    origin = raw.get("type") or "unsupported"
    slimmed = _value(origin, raw.get(origin))
    cut = raw.get("has_more", slimmed.cut)
    return replace(slimmed, name=name, id=raw.get("id") or "", origin=origin, cut=bool(cut))


def whole_cell(cut: Cell, answers: list[Json]) -> Cell:
    """A cut cell, made whole from all the answers of its property's own endpoint."""
    items = [item for answer in answers for item in answer.get("results") or ()]
    last = answers[-1].get("property_item") or answers[-1]
    rollup = last.get("rollup") or {}
    value: Any
    if "results" not in answers[-1] or rollup.get("type") not in (None, "array"):
        value = last.get(cut.origin)
    elif cut.origin == "rollup":
        value = {"type": "array", "array": items}
    else:
        value = [item[cut.origin] for item in items]
    whole = _value(cut.origin, value)
    if whole.value is None and not whole.spans:
        return cut
    return replace(whole, name=cut.name, id=cut.id, origin=cut.origin, cut=False)


def _column(name: str, raw: Json) -> Cell:
    origin = raw.get("type") or "unsupported"
    options = tuple(
        Span(option["name"]) for option in parse_blocks.payload(raw).get("options") or ()
    )
    about = plain(parse_blocks.text(raw.get("description"))) or None
    return Cell(name, TYPES.get(origin, "text"), raw.get("id") or "", origin, about, spans=options)


def _value(origin: str, value: Any) -> Cell:
    empty = Cell("", TYPES.get(origin, "text"))
    if origin == "incomplete":
        return replace(empty, cut=True)
    if value is None:
        return empty
    if isinstance(value, str | bool | int | float):
        return replace(empty, value=strip_signature(value) if isinstance(value, str) else value)
    # The property endpoint gives one item where a page gives a list of them.
    items = value if isinstance(value, list) else [value]
    match origin:
        case "formula" | "rollup":
            return _value(value.get("type", ""), value.get(value.get("type")))
        case "title" | "rich_text":
            mentions = sum(run.get("type") == "mention" for run in items)
            return replace(empty, spans=parse_blocks.text(items), cut=mentions >= MAX_REFERENCES)
        case "select" | "status":
            return replace(empty, value=value.get("name"))
        case "date":
            start, end, zone = (value.get(key) for key in ("start", "end", "time_zone"))
            return replace(empty, value=start, end=end, zone=zone)
        case "unique_id" if value.get("number") is not None:
            prefix = f"{value['prefix']}-" if value.get("prefix") else ""
            return replace(empty, value=f"{prefix}{value['number']}")
        case "place":
            point = [str(value[axis]) for axis in ("lat", "lon") if value.get(axis) is not None]
            parts = (value.get("name"), value.get("address"), *point)
            return replace(empty, value=", ".join(filter(None, parts)))
        case "verification":
            verifier = (_user(value["verified_by"]),) if value.get("verified_by") else ()
            until = (value.get("date") or {}).get("end")
            return replace(empty, value=value.get("state"), end=until, spans=verifier)
        case "multi_select":
            return replace(empty, spans=tuple(Span(option["name"]) for option in items))
        case "files":
            return replace(empty, spans=tuple(map(_file, items)))
        case "people" | "created_by" | "last_edited_by":
            return _references(empty, tuple(map(_user, items)))
        case "relation":
            return _references(
                empty, tuple(Span(target=parse_blocks.bare(item["id"])) for item in items)
            )
        case "array":
            return _references(empty, tuple(span for item in items for span in _listed(item)))
    return replace(empty, value=" ".join(parse_blocks.words(value)) or None)


def _references(empty: Cell, spans: Text) -> Cell:
    return replace(empty, spans=spans, cut=len(spans) >= MAX_REFERENCES)


def _user(raw: Json) -> Span:
    user = parse_blocks.person(raw)
    return Span(user.name) if user.name else Span(user=user.id)


def _file(raw: Json) -> Span:
    return Span(
        parse_blocks.file_name(raw),
        strip_signature((raw.get("external") or {}).get("url") or ""),
    )


def _listed(raw: Json) -> Text:
    """One element of a rollup, as items of a list."""
    item = cell("", raw)
    if item.origin in ("title", "rich_text"):
        return (Span(plain(item.spans)),) if item.spans else ()
    if item.value is None:
        return item.spans
    if isinstance(item.value, bool):
        return (Span("Yes" if item.value else "No"),)
    return (Span(f"{item.value} → {item.end}" if item.end else str(item.value)),)
