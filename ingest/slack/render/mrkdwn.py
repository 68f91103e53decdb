"""Slack's mrkdwn as Markdown."""

import re
from typing import Protocol

_FENCED = re.compile(r"```(.+?)```", re.DOTALL)
_ANGLED = re.compile(r"<([^<>\n]+)>")
_LINK = re.compile(r"[a-zA-Z][\w+.-]*:\S")
# Code and anything in angle brackets match first, so that no style is looked for inside them.
_STYLED = re.compile(r"`[^`\n]+`|<[^<>\n]+>|(?<![\w*~/])([*~])(?=\S)([^*~\n]+)(?<=\S)\1(?![*~])")
_CODE = re.compile(r"(`[^`\n]+`)")
# What Markdown would take for a heading or a fence, even inside a quotation or a list.
_STRUCTURE = re.compile(
    r"^((?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])*+)(?=#{1,6}(?:\s|$)|```|~~~)"
    r"|^([ \t>]*+)(?=(?:-++|=++)[ \t]*$)",
    re.MULTILINE,
)


class NameLookup(Protocol):
    """Looks up user and channel names by id. A name is "" if it is unknown or may not be shown."""

    def user_name(self, id: str) -> str: ...

    def channel_name(self, id: str) -> str: ...


def from_mrkdwn(source: str, names: NameLookup) -> str:
    pieces = []
    for position, piece in enumerate(_FENCED.split(source)):
        if position % 2:
            pieces.append(fenced(_resolve_references(piece, names, code=True)))
        elif piece.strip():
            spans = _CODE.split(_STYLED.sub(_convert_style, piece.strip()))
            line = "".join(
                _resolve_references(s, names, code=bool(i % 2)) for i, s in enumerate(spans)
            )
            pieces.append(as_prose(line))
    return "\n".join(pieces)


def as_prose(markdown: str) -> str:
    """Escape whatever would start a heading, or a code fence that swallows later messages."""
    lines = markdown.replace("\r\n", "\n").replace("\r", "\n")
    return _STRUCTURE.sub(lambda match: match[0] + "\\", lines)


def fenced(code: str) -> str:
    """Wrap code in a fence that is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return "\n".join((fence, code.strip("\n"), fence))


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in markdown.splitlines())


def link(url: str, label: str = "") -> str:
    """Return a Markdown link, or plain text if the URL is empty or the label only repeats it."""
    if not url:
        return label
    if label in (url.partition("://")[2], ""):
        return url.removeprefix("mailto:")
    if label in (url, url.partition(":")[2]):
        return label
    target = url.replace(" ", "%20").replace("(", "%28").replace(")", "%29")
    return "[{}]({})".format(re.sub(r"([\[\]])", r"\\\1", label), target)


def user_mention(id: str, names: NameLookup, label: str = "") -> str:
    return "@" + (names.user_name(id) or label.lstrip("@") or id)


def channel_mention(id: str, names: NameLookup, label: str = "") -> str:
    return "#" + (names.channel_name(id) or label or id)


def unescaped(source: str) -> str:
    """Undo Slack's escaping of <, > and &."""
    return source.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _convert_style(match: re.Match[str]) -> str:
    """Turn Slack's *bold* and ~strike~ into Markdown's doubled markers."""
    return f"{match[1] * 2}{match[2]}{match[1] * 2}" if match[1] else match[0]


def _resolve_references(source: str, names: NameLookup, *, code: bool) -> str:
    """Replace Slack's <…> mentions, dates and links with text. In `code`, links get no markup."""

    def resolve(match: re.Match[str]) -> str:
        target, _, label = match[1].partition("|")
        match target[:1]:
            case "@":
                return user_mention(target[1:], names, label)
            case "#":
                return channel_mention(target[1:], names, label)
            case "!" if target.startswith("!date^"):
                return label or target.split("^")[1]
            case "!":
                return "@" + (label.lstrip("@") or target[1:].replace("subteam^", ""))
        if not _LINK.match(target):
            return match[0]
        return (label or target) if code else link(target, label)

    return unescaped(_ANGLED.sub(resolve, source))
