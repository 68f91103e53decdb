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

# The exceptions that parsing raises on JSON of an unexpected shape. Callers catch them, so that one
# item fails and the sync goes on.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError)
_MARKS = ("code", "bold", "italic", "strikethrough")


def bare_id(uuid: str) -> str:
    """Return a Notion id in lower case and without dashes."""
    # Interned to save memory: the page tree of a large workspace holds each id several times.
    return intern(uuid.replace("-", "").lower())


def epoch_seconds(stamp: str | None) -> float | None:
    """Return an ISO 8601 time as seconds since the epoch. A time without a zone is UTC."""
    if not stamp:
        return None
    moment = datetime.fromisoformat(stamp)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def person(user: Json | None) -> Person:
    """Parse a user object. The name and the id are empty where Notion leaves them out."""
    return Person((user or {}).get("name") or "", (user or {}).get("id") or "")


def parent(raw: Json | None) -> tuple[ObjectKind, str]:
    """Return the kind and id in a `parent` object. Both are empty for the workspace or an agent."""
    kinds: tuple[ObjectKind, ...] = ("data_source", "database", "page", "block")
    for kind in kinds:
        if raw and raw.get(f"{kind}_id"):
            return kind, bare_id(raw[f"{kind}_id"])
    return "", ""


def payload(raw: Json) -> Json:
    """Return the object that a block, mention or file holds under the name of its type."""
    content = raw.get(raw.get("type", ""))
    return content if isinstance(content, dict) else {}


def text(runs: list[Json] | str | None) -> Text:
    """Parse rich text or a plain string into spans, joining adjacent runs of the same style."""
    if isinstance(runs, str):
        return (Span(strip_signature(runs)),) if runs else ()
    spans: list[Span] = []
    for span in map(_parse_span, runs or ()):
        # Notion splits long text into runs at any point, even inside a secret. Join the runs, or
        # masking would miss that secret.
        if spans and _is_plain_run(span) and replace(spans[-1], text=span.text) == span:
            span = replace(span, text=spans.pop().text + span.text)
        spans.append(span)
    return tuple(spans)


def block(raw: Json) -> Block:
    """Parse a block without its children. An unknown type keeps only its text and URL."""
    id, kind, content = bare_id(raw["id"]), raw.get("type") or "unsupported", payload(raw)
    if kind not in KNOWN:
        url = content["url"] if isinstance(content.get("url"), str) else ""
        return Block(
            id, kind, text("\n".join(find_readable_text(raw.get(kind)))), url=strip_signature(url)
        )
    parsed = Block(
        id,
        kind,
        text=text(content.get("rich_text") or content.get("title") or content.get("expression")),
        caption=text(content.get("caption")),
        cells=tuple(map(text, content.get("cells") or ())),
        checked=bool(content.get("checked")),
        url=strip_signature(content.get("url") or (content.get("external") or {}).get("url") or ""),
    )
    match kind:
        case "code":
            return replace(parsed, detail=content.get("language") or "")
        case "callout":
            return replace(parsed, detail=(content.get("icon") or {}).get("emoji") or "")
        case _ if kind in MEDIA or kind in FILES:
            return replace(parsed, detail=file_name(content))
        case "child_page" | "child_database":
            return replace(parsed, target=id)
        case "link_to_page":
            return replace(parsed, target=parent(content)[1])
        case "synced_block":
            return replace(parsed, target=parent(content.get("synced_from"))[1] or id)
        case "unsupported":
            return replace(parsed, detail=content.get("block_type") or "")
    return parsed


def comment(raw: Json, block: str = "") -> Comment:
    """Parse a comment. `block` is the id of the block that it is on, or empty for the page."""
    author = person(raw.get("created_by"))
    name = (raw.get("display_name") or {}).get("resolved_name") or author.name
    return Comment(
        id=bare_id(raw["id"]),
        discussion=bare_id(raw.get("discussion_id") or raw["id"]),
        author=Person(name, author.id),
        text=text(raw.get("rich_text")),
        time=epoch_seconds(raw.get("created_time")),
        block=block,
        files=tuple(map(file_name, raw.get("attachments") or ())),
    )


def signed_url(file: Json) -> str:
    """Return the download URL, valid for an hour, of a file that Notion hosts. Otherwise empty."""
    hosted = file.get("file")
    return str(hosted.get("url") or "") if isinstance(hosted, dict) else ""


def file_name(file: Json) -> str:
    """Return a file's name, or the last part of its URL if it has none."""
    url = signed_url(file) or (file.get("external") or {}).get("url") or ""
    return strip_signature(file.get("name") or url_name(url))


def url_name(url: str) -> str:
    """Return the decoded last segment of a URL's path."""
    return unquote(url.partition("?")[0].rpartition("/")[2])


def find_readable_text(value: Any) -> Iterator[str]:
    """Yield the readable text at any depth in the JSON of an unknown block or property type."""
    if isinstance(value, dict):
        if isinstance(value.get("plain_text"), str):
            yield strip_signature(value["plain_text"])
            return
        for key, item in value.items():
            is_text = key in ("title", "name", "text", "expression") and isinstance(item, str)
            yield from [strip_signature(item)] if is_text else find_readable_text(item)
    elif isinstance(value, list):
        is_rich_text = all(isinstance(item, dict) and "plain_text" in item for item in value)
        found = [word for item in value for word in find_readable_text(item)]
        yield from ["".join(found)] if is_rich_text and found else found


def _is_plain_run(span: Span) -> bool:
    """Whether a span is ordinary text, and not a page mention, an unnamed user or an equation."""
    return not (span.target or span.user or "equation" in span.marks)


def _parse_span(run: Json) -> Span:
    content, annotations = payload(run), run.get("annotations") or {}
    href = run.get("href") or (content.get("link") or {}).get("url") or ""
    span = Span(
        strip_signature(
            run.get("plain_text") or content.get("content") or content.get("expression") or ""
        ),
        strip_signature(f"https://www.notion.so{href}" if href.startswith("/") else href),
        tuple(mark for mark in _MARKS if annotations.get(mark)),
    )
    if run.get("type") == "equation":
        return replace(span, marks=("equation",))
    mentioned = payload(content)
    match content.get("type") if run.get("type") == "mention" else None:
        case "page" | "database" if mentioned.get("id"):
            return replace(span, target=bare_id(mentioned["id"]))
        case "user" if not mentioned.get("name"):
            return replace(span, user=mentioned.get("id") or "")
        case "link_mention" if mentioned.get("title") and mentioned["title"] not in span.text:
            return replace(span, text=f"{mentioned['title']} ({span.text})")
    return span
