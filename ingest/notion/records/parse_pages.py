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

# Notion puts at most this many references in one property of a page object. The property's own
# endpoint has the rest.
MAX_REFERENCES = 25

# Sunbae's property type for each Notion property type, and for each result type of a formula or
# rollup.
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


def fold_name(name: str) -> str:
    """Normalise a title or property name for comparison with the `exclude` setting."""
    return normalize("NFC", name).strip().casefold()


def is_partial(raw: Json) -> bool:
    """Whether Notion sent a partial object, which has an id but no parent or edit time."""
    return not raw.get("last_edited_time") and "parent" not in raw


def entry(raw: Json, excluded: Container[str] = ()) -> Entry:
    """Parse a page, database or data source.

    Properties whose name, after `fold_name`, is in `excluded` are left out. The title property is
    kept as a cell only if it may be truncated.
    """
    id, kind = parse_blocks.bare_id(raw["id"]), raw["object"]
    parse_property = cell if kind == "page" else _parse_column
    cells = [parse_property(name, value) for name, value in (raw.get("properties") or {}).items()]
    if any(c.cut and c.origin == "relation" for c in cells):
        # A relation is truncated, so a rollup may have been computed from only its first
        # references. Have the rollups fetched in full too.
        cells = [replace(c, cut=True) if c.origin == "rollup" else c for c in cells]
    titles = [c.spans for c in cells if c.origin == "title"]
    parent_kind, parent = parse_blocks.parent(raw.get("parent"))
    database = (raw.get("parent") or {}).get("database_id") if parent_kind == "data_source" else ""
    created = parse_blocks.epoch_seconds(raw.get("created_time"))
    authors = (parse_blocks.person(raw.get(role)) for role in ("created_by", "last_edited_by"))
    return Entry(
        id=id,
        kind=kind,
        title=plain(parse_blocks.text(raw.get("title")) or next(iter(titles), ())).strip(),
        url=raw.get("url") or notion_url(id),
        edited=parse_blocks.epoch_seconds(raw.get("last_edited_time")) or created or 0.0,
        created=created,
        parent=parent,
        parent_kind=parent_kind,
        grandparent=parse_blocks.bare_id(database or "")
        or parse_blocks.parent(raw.get("database_parent"))[1],
        trashed=in_trash(raw),
        archived=bool(raw.get("is_archived")),
        authors=tuple(dict.fromkeys(author for author in authors if author.id)),
        cells=tuple(
            c
            for c in cells
            if (c.cut if c.origin == "title" else fold_name(c.name) not in excluded)
        ),
        description=parse_blocks.text(raw.get("description")),
        data_sources=tuple(
            parse_blocks.bare_id(source["id"]) for source in raw.get("data_sources") or ()
        ),
    )


def in_trash(raw: Json) -> bool:
    """Whether an object is in the trash, by `in_trash` or else by the older `archived` field."""
    return bool(raw.get("in_trash", raw.get("archived")))


def cell(name: str, raw: Json) -> Cell:
    """Parse one property of a page."""
    origin = raw.get("type") or "unsupported"
    parsed = _parse_value(origin, raw.get(origin))
    cut = raw.get("has_more", parsed.cut)
    return replace(parsed, name=name, id=raw.get("id") or "", origin=origin, cut=bool(cut))


def whole_cell(truncated: Cell, responses: list[Json]) -> Cell:
    """Return a truncated cell with its full value, from every response of the property endpoint.

    If the responses hold no value, the cell is returned unchanged.
    """
    items = [item for response in responses for item in response.get("results") or ()]
    last = responses[-1].get("property_item") or responses[-1]
    rollup = last.get("rollup") or {}
    value: Any
    if "results" not in responses[-1] or rollup.get("type") not in (None, "array"):
        value = last.get(truncated.origin)
    elif truncated.origin == "rollup":
        value = {"type": "array", "array": items}
    else:
        value = [item[truncated.origin] for item in items]
    whole = _parse_value(truncated.origin, value)
    if whole.value is None and not whole.spans:
        return truncated
    return replace(whole, name=truncated.name, id=truncated.id, origin=truncated.origin, cut=False)


def _parse_column(name: str, raw: Json) -> Cell:
    """Parse a data source's column. Its description goes in `value`, and its options in `spans`."""
    origin = raw.get("type") or "unsupported"
    options = tuple(
        Span(option["name"]) for option in parse_blocks.payload(raw).get("options") or ()
    )
    description = plain(parse_blocks.text(raw.get("description"))) or None
    return Cell(
        name, TYPES.get(origin, "text"), raw.get("id") or "", origin, description, spans=options
    )


def _parse_value(origin: str, value: Any) -> Cell:
    """Parse a property value of the Notion type `origin` into a cell without a name or id."""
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
            return _parse_value(value.get("type", ""), value.get(value.get("type")))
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
            verifier = (_user_span(value["verified_by"]),) if value.get("verified_by") else ()
            until = (value.get("date") or {}).get("end")
            return replace(empty, value=value.get("state"), end=until, spans=verifier)
        case "multi_select":
            return replace(empty, spans=tuple(Span(option["name"]) for option in items))
        case "files":
            return replace(empty, spans=tuple(map(_file_span, items)))
        case "people" | "created_by" | "last_edited_by":
            return _with_references(empty, tuple(map(_user_span, items)))
        case "relation":
            return _with_references(
                empty, tuple(Span(target=parse_blocks.bare_id(item["id"])) for item in items)
            )
        case "array":
            return _with_references(
                empty, tuple(span for item in items for span in _rollup_item_spans(item))
            )
    return replace(empty, value=" ".join(parse_blocks.find_readable_text(value)) or None)


def _with_references(empty: Cell, spans: Text) -> Cell:
    """Return the cell with these spans, flagged as truncated if they reach Notion's limit."""
    return replace(empty, spans=spans, cut=len(spans) >= MAX_REFERENCES)


def _user_span(raw: Json) -> Span:
    """Return a span with the user's name, or with the id if Notion left the name out."""
    user = parse_blocks.person(raw)
    return Span(user.name) if user.name else Span(user=user.id)


def _file_span(raw: Json) -> Span:
    return Span(
        parse_blocks.file_name(raw),
        strip_signature((raw.get("external") or {}).get("url") or ""),
    )


def _rollup_item_spans(raw: Json) -> Text:
    """Return one element of a rollup's array as spans, one for each list item to show."""
    item = cell("", raw)
    if item.origin in ("title", "rich_text"):
        return (Span(plain(item.spans)),) if item.spans else ()
    if item.value is None:
        return item.spans
    if isinstance(item.value, bool):
        return (Span("Yes" if item.value else "No"),)
    return (Span(f"{item.value} → {item.end}" if item.end else str(item.value)),)
