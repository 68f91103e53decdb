"""Converting Markdown to the text of a Slack message, escaped so that it notifies nobody.

The text is in Slack's mrkdwn, except that styles have marks of their own, which no document's text
can hold. `sunbae.bot.blocks` turns it into what is sent.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from index.text.emphasis import SPACER, with_spacers

# The longest message, which leaves its blocks well within Slack's limit on their size.
MAX_CHARACTERS = 2900

_BROADCAST = re.compile(r"@(?=(?:here|channel|everyone)\b)", re.IGNORECASE)
# Each style's opening and closing mark. They are private-use characters.
STYLE_MARKS = {
    "bold": ("\ue000", "\ue001"),
    "italic": ("\ue002", "\ue003"),
    "strike": ("\ue004", "\ue005"),
}
ALL_MARKS = "".join(start + end for start, end in STYLE_MARKS.values())
_RESERVED = re.compile(f"[{ALL_MARKS}{SPACER}]")
_STYLES = {"strong": "bold", "heading": "bold", "em": "italic", "s": "strike"}
FENCE = "```"

# Converts plain text to mrkdwn. The second argument says whether the text is in a quotation.
Writer = Callable[[str, bool], str]


def escape(text: str) -> str:
    """Escape Slack's control characters, and break up @here, @channel and @everyone."""
    text = _RESERVED.sub("", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _BROADCAST.sub("@\u200b", text)


def styled(text: str, style: str) -> str:
    """Return a message's text in one of the styles of `STYLE_MARKS`."""
    start, end = STYLE_MARKS[style]
    return start + text + end


def quoted(text: str) -> str:
    """Return someone's plain text as a quotation, in which nothing is markup."""
    lines = escape(text).replace(FENCE, "'''").splitlines()
    return "\n".join(f"> {line}" for line in lines)


def link(url: str, title: str) -> str:
    """Return a Slack link, or only the title if the URL is too long or has another scheme."""
    label = escape(" ".join(title.split())[:150])
    address = quote(url, safe="%/:=&?~#+!$,;'@()*[]").replace("&", "&amp;")
    usable = re.match("(?:https?|file)://", address) and len(address) < MAX_CHARACTERS - 900
    return f"<{address}|{label or address}>" if usable else label


def mrkdwn(markdown: str, write: Writer = lambda text, quoted: escape(text)) -> str:
    """Convert Markdown to mrkdwn. Links and images are not parsed, and so stay plain text."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    tree = SyntaxTreeNode(
        parser.disable(["link", "image", "autolink", "reference"]).parse(with_spacers(markdown))
    )

    def blocks(nodes: Sequence[SyntaxTreeNode], quoted: bool, gap: str = "\n\n") -> str:
        return gap.join(render(node, quoted) for node in nodes)

    def table(node: SyntaxTreeNode, quoted: bool) -> str:
        """Write each row as a list item, since mrkdwn has no tables and a code block no links."""
        rows = (row for part in node.children for row in part.children)
        headings, *body = ([render(cell, quoted) for cell in row.children] for row in rows)
        lines = []
        for first, *cells in body:
            named = zip(headings[1:], cells, strict=True)
            rest = " · ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
            lines.append("• " + " — ".join(filter(None, (first, rest))))
        return "\n".join(lines) or " · ".join(headings)

    def render(node: SyntaxTreeNode, quoted: bool) -> str:
        match node.type:
            case "text":
                return write(node.content, quoted)
            case "softbreak" | "hardbreak":
                return "\n"
            case "code_inline":
                return f"`{escape(node.content)}`"
            case "fence" | "code_block":
                return f"{FENCE}\n{escape(node.content.rstrip())}\n{FENCE}"
            case "blockquote":
                return "> " + blocks(node.children, True).replace("\n", "\n> ")
            case "table":
                return table(node, quoted)
            case "bullet_list" | "ordered_list":
                numbered = enumerate(node.children, int(node.attrs.get("start", 1)))
                return "\n".join(
                    ("• " if node.type == "bullet_list" else f"{number}. ")
                    + blocks(item.children, quoted, "\n").replace("\n", "\n    ")
                    for number, item in numbered
                )
        inner = blocks(node.children, quoted, "")
        return styled(inner, _STYLES[node.type]) if node.type in _STYLES else inner

    return blocks(tree.children, False)


def split(text: str) -> list[str]:
    """Split text into messages that fit, between lines or else words, and never inside a link.

    A code block or a quotation that is split continues in the next message.
    """
    parts, fenced, room = [""], False, MAX_CHARACTERS - 2 * len(FENCE) - 2
    for line in text.splitlines(keepends=True):
        for piece in [line] if len(line) <= room else _unbreakable_pieces(line):
            if len(parts[-1]) + len(piece) > room:
                parts[-1] += FENCE * fenced
                is_inside_quote = line.startswith("> ") and not line.startswith(piece)
                parts.append(f"{FENCE}\n" if fenced else "> " * is_inside_quote)
            parts[-1] += piece
        fenced ^= line.strip() == FENCE
    return [part.strip() for part in parts if part.strip()]


def _unbreakable_pieces(line: str) -> Iterator[str]:
    """Yield the links and words of a line, cutting very long words."""
    return (match[0] for match in re.finditer(r"<[^<>]*>|(?:&\w+;|[^\s<]){1,400}\s?|.", line, re.S))
