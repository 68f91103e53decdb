"""A message's text as Slack's `rich_text` block, and as the plain words of its notification.

mrkdwn cannot style a word that a Korean particle touches, may be folded behind "see more", and
cannot replace a stream. `rich_text` has none of those faults, and notifies only whom it mentions.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sunbae.bot.formatting import ALL_MARKS, FENCE, STYLE_MARKS

Block = dict[str, Any]

# `chat.update` refuses a `text` of over 4,000 bytes.
_MAX_TEXT_BYTES = 3900
_MRKDWN_MARKS = {"bold": "*", "italic": "_", "strike": "~"}
_TOKEN = re.compile(rf"<([^<>]*)>|`([^`\n]+)`|([{ALL_MARKS}])|[^<`{ALL_MARKS}]+|.", re.DOTALL)


def rich_text(text: str) -> Block:
    """Return the block for a text in the form that `sunbae.bot.formatting` gives."""
    elements = []
    for kind, lines in groupby(_classify_lines(text), lambda line: line[0]):
        joined = "\n".join(line for _, line in lines).strip("\n")
        if kind == "preformatted":
            inline = [{"type": "text", "text": _unescape(joined)}] if joined else []
        else:
            inline = list(_inline_elements(joined))
        if inline:
            elements.append({"type": f"rich_text_{kind}", "elements": inline})
    return {"type": "rich_text", "elements": elements}


def notification_text(text: str) -> str:
    """Return the text as mrkdwn that fits a message's `text`, less the styles that cannot show."""
    for style, (start, end) in STYLE_MARKS.items():
        at_word_edges = rf"(?<!\w){start}([^{start}{end}\n]+){end}(?!\w)"
        mark = _MRKDWN_MARKS[style]
        text = re.sub(f"[{start}{end}]", "", re.sub(at_word_edges, rf"{mark}\1{mark}", text))
    if len(text.encode()) <= _MAX_TEXT_BYTES:
        return text
    start = text.encode()[:_MAX_TEXT_BYTES].decode(errors="ignore")
    return re.sub(r"<[^>]*$|&\w*$", "", start) + "…"


def _classify_lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line without its mark, and whether it is a section, a quote or preformatted."""
    is_fenced = False
    for line in text.split("\n"):
        is_quoted = line.lstrip().startswith(">")
        line = re.sub(r"^\s*(?:> ?)+", "", line)
        if line.strip() == FENCE:
            is_fenced = not is_fenced
        else:
            yield "preformatted" if is_fenced else "quote" if is_quoted else "section", line


def _inline_elements(text: str) -> Iterator[Block]:
    styles: set[str] = set()
    for token in _TOKEN.finditer(text):
        angled, code, mark = token.groups()
        if mark:
            style = next(name for name, marks in STYLE_MARKS.items() if mark in marks)
            styles = styles | {style} if mark == STYLE_MARKS[style][0] else styles - {style}
            continue
        if angled:
            element = _reference(angled)
        else:
            words = re.sub(f"[{ALL_MARKS}]", "", code or token[0])
            element = {"type": "text", "text": _unescape(words) or " "}
        own = sorted(styles | ({"code"} if code else set()))
        yield element | ({"style": dict.fromkeys(own, True)} if own else {})


def _reference(angled: str) -> Block:
    """Return the element for what stands between angle brackets: a user, a channel or a link."""
    if angled.startswith("@"):
        return {"type": "user", "user_id": angled[1:]}
    if angled.startswith("#"):
        return {"type": "channel", "channel_id": angled[1:]}
    url, _, label = angled.partition("|")
    return {"type": "link", "url": _unescape(url), "text": _unescape(label or url)}


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
