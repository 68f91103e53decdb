"""Stripping Markdown and HTML markup, which costs a model tokens and tells it nothing."""

import re

# The `(target)` of a Markdown link: a URL or a site generator's template tag, and maybe a title.
_LINK_TARGET = re.compile(
    r"(?<=\])\((?:\{[%{][^{}]{1,300}[%}]\}|[^()\s]|\([^()\s]{0,200}\)){1,2000}+"
    r'(?: "[^"\n]{0,200}")?\)'
)
_TAGS = """a abbr aside b blockquote br caption center code details div em h[1-6] hr i iframe img li
    ol p pre section small span strong sub summary sup table tbody td th thead tr u ul""".split()
_HTML_TAG = rf"</?(?:{'|'.join(_TAGS)})(?:\s[^<>]{{0,500}})?/?>"
# The label of a link or an image, whose target has been replaced by a null character.
_LABEL = re.compile(r"(!?)\[([^\[\]]*)\]\0")
# HTML tags, rules and table dividers, the prefixes of headings, lists and quotes, and code fences.
_BLOCK_MARKUP = re.compile(
    rf"{_HTML_TAG}"
    r"|^[ \t|:-]{3,}$|^[ \t]*+(?:(?:#{1,6}|[-*+>]) +)+|^[ \t]*+```\w*$",
    re.MULTILINE,
)
_NEXT_CELL = re.compile(r"</t[dh]>\s*+(?=<t[dh][\s>])")
_TABLE_TAG = re.compile(r"</?(?:table|thead|tbody|tr|td|th)(?:\s[^<>]{0,500})?>")
# Bold, backticks and the brackets of links and images. The brackets of a checkbox stay.
_INLINE_MARKUP = re.compile(r"\*\*|`|!?\[(?![ xX]\])|(?<!\[[ xX])\]")

# The `Name: value` lines that a page may open with, such as its owner, if more text follows.
_PROPERTY_LINES = re.compile(r"(?:[^\W\d][\w ]{0,40}: [^\n]{1,100}\n)+\n(?=\S)")


def after_property_lines(markdown: str) -> int:
    """Return the offset at which a page's own text starts."""
    found = _PROPERTY_LINES.match(markdown)
    return found.end() if found else 0


def without_link_targets(markdown: str) -> str:
    """Remove the `(url)` part of each Markdown link, and keep its label."""
    return _LINK_TARGET.sub("", markdown)


def without_links_or_tags(markdown: str) -> str:
    """Reduce each link to its label, and remove images and HTML tags, except in inline code."""
    marked = _LINK_TARGET.sub("\0", markdown)
    text = _LABEL.sub(lambda link: "" if link[1] else link[2], marked).replace("\0", "")
    return re.sub(rf"(`[^`\n]+`)|{_HTML_TAG}", lambda match: match[1] or "", text)


def without_table_tags(markdown: str) -> str:
    """Flatten HTML tables, with " | " between cells and " // " after rows.

    Text with no closed cell and row is left as it is, because it only mentions the tags.
    """
    if "</td>" not in markdown or "</tr>" not in markdown:
        return markdown
    return _TABLE_TAG.sub(" ", _NEXT_CELL.sub(" | ", markdown).replace("</tr>", " // "))


def prose(markdown: str) -> str:
    """Return the text without markup, blank lines or repeated spaces."""
    text = _INLINE_MARKUP.sub("", _BLOCK_MARKUP.sub(" ", without_link_targets(markdown)))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
