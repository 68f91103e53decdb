"""The `rich_text` block, which Slack's editor writes, as Markdown."""

from ingest.slack.fields import Json, as_time, number, part, parts, stamp, text
from ingest.slack.render.mrkdwn import (
    NameLookup,
    as_prose,
    channel_mention,
    fenced,
    link,
    quoted,
    user_mention,
)

_MARKS = (("code", "`"), ("bold", "**"), ("italic", "_"), ("strike", "~~"))
# A list that is nested deeper than this is indented no further.
_MAX_INDENT = 8


def from_rich_text(block: Json, names: NameLookup) -> str:
    rendered = ""
    for element in parts(block, "elements"):
        if markdown := _container(element, names):
            # Without an empty line, what follows a quotation would be read as part of it.
            rendered += markdown + ("\n\n" if markdown.startswith(">") else "\n")
    return rendered.rstrip()


def _container(element: Json, names: NameLookup) -> str:
    """Render a paragraph, list, quotation or code block."""
    match element.get("type"):
        case "rich_text_preformatted":
            return fenced("".join(_plain(leaf, names) for leaf in parts(element, "elements")))
        case "rich_text_list":
            indent = "   " * min(number(element, "indent"), _MAX_INDENT)
            ordered = element.get("style") == "ordered"
            lines = (as_prose(_styled(item, names).strip()) for item in parts(element, "elements"))
            numbered = enumerate(filter(None, lines), number(element, "offset") + 1)
            return "\n".join(
                f"{indent}{f'{n}.' if ordered else '-'} {line}" for n, line in numbered
            )
    prose = as_prose(_styled(element, names).strip())
    return quoted(prose) if element.get("type") == "rich_text_quote" else prose


def _styled(leaf: Json, names: NameLookup) -> str:
    """Render an inline element and its children, with links and styles."""
    if children := parts(leaf, "elements"):
        return "".join(_styled(child, names) for child in children)
    if leaf.get("type") == "link":
        return link(text(leaf, "url"), text(leaf, "text"))
    plain = _plain(leaf, names)
    marked = core = plain.strip()
    for style, mark in _MARKS:
        if core and part(leaf, "style").get(style):
            marked = f"{mark}{marked}{mark}"
    return plain.replace(core, marked, 1)


def _plain(leaf: Json, names: NameLookup) -> str:
    """Render an inline element as text without markup."""
    match leaf.get("type"):
        case "user":
            return user_mention(text(leaf, "user_id"), names)
        case "channel":
            return channel_mention(text(leaf, "channel_id"), names)
        case "broadcast" | "usergroup":
            return "@" + text(leaf, "range", "usergroup_id")
        case "emoji":
            return f":{text(leaf, 'name')}:"
        case "date":
            return text(leaf, "fallback") or f"{as_time(stamp(leaf, 'timestamp')):%Y-%m-%d}"
        case "text" if isinstance(leaf.get("text"), str):
            return str(leaf["text"])
    return text(leaf, "text", "url", "value")
