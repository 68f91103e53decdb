"""Converting Markdown to Slack's mrkdwn, escaped so that quoted text notifies nobody."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# The longest message. A section block holds 3,000 characters, and `chat.update` takes 4,000.
MAX_CHARACTERS = 2900

_BROADCAST = re.compile(r"@(?=(?:here|channel|everyone)\b)", re.IGNORECASE)
_STYLES = {"strong": "*", "em": "_", "s": "~"}
_FENCE = "```"

# Converts plain text to mrkdwn. The second argument says whether the text is in a quotation.
Writer = Callable[[str, bool], str]


def escape(text: str) -> str:
    """Escape Slack's control characters, and break up @here, @channel and @everyone."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _BROADCAST.sub("@\u200b", text)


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
        parser.disable(["link", "image", "autolink", "reference"]).parse(markdown)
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
                return f"{_FENCE}\n{escape(node.content.rstrip())}\n{_FENCE}"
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
        mark = "*" if node.type == "heading" else _STYLES.get(node.type, "")
        return f"{mark}{blocks(node.children, quoted, '')}{mark}"

    return blocks(tree.children, False)


def split(text: str) -> list[str]:
    """Split text into messages that fit, between lines or else words, and never inside a link.

    A code block or a quotation that is split continues in the next message.
    """
    parts, fenced, room = [""], False, MAX_CHARACTERS - 2 * len(_FENCE) - 2
    for line in text.splitlines(keepends=True):
        for piece in [line] if len(line) <= room else _unbreakable_pieces(line):
            if len(parts[-1]) + len(piece) > room:
                parts[-1] += _FENCE * fenced
                is_inside_quote = line.startswith("> ") and not line.startswith(piece)
                parts.append(f"{_FENCE}\n" if fenced else "> " * is_inside_quote)
            parts[-1] += piece
        fenced ^= line.strip() == _FENCE
    return [part.strip() for part in parts if part.strip()]


def _unbreakable_pieces(line: str) -> Iterator[str]:
    """Yield the links and words of a line, cutting very long words."""
    return (match[0] for match in re.finditer(r"<[^<>]*>|(?:&\w+;|[^\s<]){1,400}\s?|.", line, re.S))
