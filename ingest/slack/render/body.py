"""A message's text, blocks, attachments and files as one piece of Markdown."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from ingest.slack.fields import Json, items, part, parts, text
from ingest.slack.records.message import File, Message, is_quotable
from ingest.slack.render.mrkdwn import (
    NameLookup,
    as_prose,
    fenced,
    from_mrkdwn,
    link,
    quoted,
    unescaped,
)
from ingest.slack.render.rich_text import from_rich_text

_FENCE = re.compile(r"^ {0,3}```.*$", re.MULTILINE)


def render_body(message: Message, names: NameLookup, may_quote: Callable[[str], bool]) -> str:
    """Return a message as Markdown, without previews of channels that `may_quote` refuses."""
    blocks = _blocks(message.blocks, names)
    # A rich text block repeats `text`. With other blocks `text` is a summary, which is kept unless
    # the blocks already contain its words.
    is_rich = blocks and any(block.get("type") == "rich_text" for block in message.blocks)
    summary = "" if is_rich else from_mrkdwn(message.text, names)
    return _join_lines(
        "" if blocks and _words(summary) in _words(blocks) else summary,
        blocks,
        *(_attachment(a, names) for a in message.attachments if is_quotable(a, may_quote)),
        *map(_file, message.files),
    )


def _join_lines(*pieces: str) -> str:
    return "\n".join(piece for piece in pieces if piece.strip())


def _words(markdown: str) -> str:
    """Return only the words of a text, so that it can be compared regardless of markup."""
    return " ".join(re.findall(r"[^\W_]+", markdown))


def _blocks(blocks: Iterable[Json], names: NameLookup) -> str:
    return _join_lines(*(_block(block, names) for block in blocks))


def _block(block: Json, names: NameLookup) -> str:
    match block.get("type"):
        case "rich_text":
            return from_rich_text(block, names)
        case "mrkdwn":
            return from_mrkdwn(text(block, "text"), names)
        case "markdown":
            pieces = _FENCE.split(text(block, "text"))
            return _join_lines(*(fenced(p) if i % 2 else as_prose(p) for i, p in enumerate(pieces)))
        case "header":
            words = _block(part(block, "text"), names).strip()
            return words and f"**{words}**"
        case "table":
            return _table(items(block, "rows"), names)
        case "button":
            url = text(block, "url")
            return url and link(url, text(part(block, "text"), "text"))
    # For sections, contexts, images and unknown types of block, take whatever text they hold.
    inner = (part(block, key) for key in ("title", "text", "description", "accessory"))
    return _join_lines(
        as_prose(unescaped(text(block, "text", "alt_text"))),
        _blocks(filter(None, (*inner, *parts(block, "fields"), *parts(block, "elements"))), names),
    )


def _table(rows: list[Any], names: NameLookup) -> str:
    def cell(value: Any) -> str:
        markdown = _block(value, names) if isinstance(value, dict) else ""
        return " ".join(markdown.split()).replace("|", "\\|")

    cells = [[cell(value) for value in row] for row in rows if isinstance(row, list)]
    if not cells:
        return ""
    cells.insert(1, ["---"] * len(cells[0]))
    return "\n" + "\n".join(f"| {' | '.join(row)} |" for row in cells) + "\n"


def _attachment(attachment: Json, names: NameLookup) -> str:
    def read(value: Json, key: str) -> str:
        return from_mrkdwn(text(value, key), names)

    title = read(attachment, "title")
    content = _join_lines(
        title and link(text(attachment, "title_link"), title),
        read(attachment, "text"),
        *(
            ": ".join(filter(None, (read(field, "title"), read(field, "value"))))
            for field in parts(attachment, "fields")
        ),
        _blocks(parts(attachment, "blocks"), names),
    )
    content = content or read(attachment, "fallback")
    author = read(attachment, "author_name")
    quotation = quoted(_join_lines(author and f"{author}:", content))
    return _join_lines(read(attachment, "pretext"), quotation)


def _file(file: File) -> str:
    title = " ".join(file.title.split())
    return _join_lines(
        f"File: {link(file.permalink, title) if title else '(not available)'}",
        file.preview and fenced(file.preview),
    )
