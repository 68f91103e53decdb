"""Markdown without the marks that cost a model tokens and tell it nothing."""

import re

# An address, or a site generator's tag that stands for one, with an optional title.
_LINK_TARGET = re.compile(
    r"(?<=\])\((?:\{[%{][^{}]{1,300}[%}]\}|[^()\s]|\([^()\s]{0,200}\)){1,2000}+"
    r'(?: "[^"\n]{0,200}")?\)'
)
_TAGS = """a abbr aside b blockquote br caption center code details div em h[1-6] hr i iframe img li
    ol p pre section small span strong sub summary sup table tbody td th thead tr u ul""".split()
_MARKS = re.compile(
    rf"</?(?:{'|'.join(_TAGS)})(?:\s[^<>]{{0,500}})?/?>"
    r"|^[ \t|:-]{3,}$|^[ \t]*+(?:(?:#{1,6}|[-*+>]) +)+|^[ \t]*+```\w*$",
    re.MULTILINE,
)
_NEXT_CELL = re.compile(r"</t[dh]>\s*+(?=<t[dh][\s>])")
_TABLE_TAG = re.compile(r"</?(?:table|thead|tbody|tr|td|th)(?:\s[^<>]{0,500})?>")
_EMPHASIS = re.compile(r"\*\*|`|!?\[(?![ xX]\])|(?<!\[[ xX])\]")


def without_link_targets(markdown: str) -> str:
    return _LINK_TARGET.sub("", markdown)


def without_table_tags(markdown: str) -> str:
    """A table written in HTML, with bars between its cells. A tag that is only spoken of stays."""
    if "</td>" not in markdown or "</tr>" not in markdown:
        return markdown
    return _TABLE_TAG.sub(" ", _NEXT_CELL.sub(" | ", markdown).replace("</tr>", " // "))


def prose(markdown: str) -> str:
    """The words alone, line by line."""
    text = _EMPHASIS.sub("", _MARKS.sub(" ", without_link_targets(markdown)))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
