"""From the API's JSON to records: rich text, blocks and comments."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from sys import intern
from typing import Any
from urllib.parse import unquote

from index.document import Person
from ingest.notion.records.types import (
    FILES,
    KNOWN,
    MEDIA,
    Block,
    Comment,
    Json,
    ObjectKind,
    Span,
    Text,
)
from ingest.notion.signed_urls import strip_signature

# What an answer of an unforeseen shape raises. It costs one item, never the sync.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
_MARKS = ("code", "bold", "italic", "strikethrough")


def bare(uuid: str) -> str:
    # Interned, since the outline of a large workspace holds each id several times.
    return intern(uuid.replace("-", "").lower())


def seconds(stamp: str | None) -> float | None:
    if not stamp:
        return None
    moment = datetime.fromisoformat(stamp)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def person(user: Json | None) -> Person:
    return Person((user or {}).get("name") or "", (user or {}).get("id") or "")


def parent(raw: Json | None) -> tuple[ObjectKind, str]:
    """The kind and id in a `parent` object. Both are empty for the workspace or an agent."""
    kinds: tuple[ObjectKind, ...] = ("data_source", "database", "page", "block")
    for kind in kinds:
        if raw and raw.get(f"{kind}_id"):
            return kind, bare(raw[f"{kind}_id"])
    return "", ""


def payload(raw: Json) -> Json:
    """What a block, a mention or a file holds under the name of its type."""
    held = raw.get(raw.get("type", ""))
    return held if isinstance(held, dict) else {}


def text(runs: list[Json] | str | None) -> Text:
    if isinstance(runs, str):
        return (Span(strip_signature(runs)),) if runs else ()
    spans: list[Span] = []
    for span in map(_span, runs or ()):
        # Notion cuts long text into runs anywhere, even through a secret that must be masked.
        if spans and _is_text(span) and replace(spans[-1], text=span.text) == span:
            span = replace(span, text=spans.pop().text + span.text)
        spans.append(span)
    return tuple(spans)


def block(raw: Json) -> Block:
    """A block without its children."""
    id, kind, held = bare(raw["id"]), raw.get("type") or "unsupported", payload(raw)
    if kind not in KNOWN:
        url = held["url"] if isinstance(held.get("url"), str) else ""
        return Block(id, kind, text("\n".join(words(raw.get(kind)))), url=strip_signature(url))
    slim = Block(
        id,
        kind,
        text=text(held.get("rich_text") or held.get("title") or held.get("expression")),
        caption=text(held.get("caption")),
        cells=tuple(map(text, held.get("cells") or ())),
        checked=bool(held.get("checked")),
        url=strip_signature(held.get("url") or (held.get("external") or {}).get("url") or ""),
    )
    match kind:
        case "code":
            return replace(slim, detail=held.get("language") or "")
        case "callout":
            return replace(slim, detail=(held.get("icon") or {}).get("emoji") or "")
        case _ if kind in MEDIA or kind in FILES:
            return replace(slim, detail=file_name(held))
        case "child_page" | "child_database":
            return replace(slim, target=id)
        case "link_to_page":
            return replace(slim, target=parent(held)[1])
        case "synced_block":
            return replace(slim, target=parent(held.get("synced_from"))[1] or id)
        case "unsupported":
            return replace(slim, detail=held.get("block_type") or "")
    return slim


def comment(raw: Json, block: str = "") -> Comment:
    author = person(raw.get("created_by"))
    name = (raw.get("display_name") or {}).get("resolved_name") or author.name
    return Comment(
        id=bare(raw["id"]),
        discussion=bare(raw.get("discussion_id") or raw["id"]),
        author=Person(name, author.id),
        text=text(raw.get("rich_text")),
        time=seconds(raw.get("created_time")),
        block=block,
        files=tuple(map(file_name, raw.get("attachments") or ())),
    )


def signed_url(file: Json) -> str:
    """Where a file that Notion hosts can be downloaded for an hour. Empty for any other."""
    hosted = file.get("file")
    return str(hosted.get("url") or "") if isinstance(hosted, dict) else ""


def file_name(file: Json) -> str:
    url = signed_url(file) or (file.get("external") or {}).get("url") or ""
    return strip_signature(file.get("name") or url_name(url))


def url_name(url: str) -> str:
    return unquote(url.partition("?")[0].rpartition("/")[2])


def words(value: Any) -> Iterator[str]:
    """The readable text anywhere in a value of a type that we do not know."""
    if isinstance(value, dict):
        if isinstance(value.get("plain_text"), str):
            yield strip_signature(value["plain_text"])
            return
        for key, item in value.items():
            named = key in ("title", "name", "text", "expression") and isinstance(item, str)
            yield from [strip_signature(item)] if named else words(item)
    elif isinstance(value, list):
        runs = all(isinstance(item, dict) and "plain_text" in item for item in value)
        found = [word for item in value for word in words(item)]
        yield from ["".join(found)] if runs and found else found


def _is_text(span: Span) -> bool:
    return not (span.target or span.user or "equation" in span.marks)


def _span(run: Json) -> Span:
    held, annotations = payload(run), run.get("annotations") or {}
    href = run.get("href") or (held.get("link") or {}).get("url") or ""
    span = Span(
        strip_signature(
            run.get("plain_text") or held.get("content") or held.get("expression") or ""
        ),
        strip_signature(f"https://www.notion.so{href}" if href.startswith("/") else href),
        tuple(mark for mark in _MARKS if annotations.get(mark)),
    )
    if run.get("type") == "equation":
        return replace(span, marks=("equation",))
    named = payload(held)
    match held.get("type") if run.get("type") == "mention" else None:
        case "page" | "database" if named.get("id"):
            return replace(span, target=bare(named["id"]))
        case "user" if not named.get("name"):
            return replace(span, user=named.get("id") or "")
        case "link_mention" if named.get("title") and named["title"] not in span.text:
            return replace(span, text=f"{named['title']} ({span.text})")
    return span
