"""HTML as Markdown, for HTML files and for formats that are first converted to HTML."""

import re

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from ingest.files.contents import FileText
from ingest.files.encoding import decode
from ingest.files.notation import checkbox, superscript
from ingest.files.tables import TableCell, merged_table, span
from ingest.files.text.markdown import split_heading

# Tags whose content a browser does not show in the page.
_HIDDEN_TAGS = ("script", "style", "template", "title")
# Tags that are treated as `div`, so that their text does not run into its neighbours.
_BLOCK_TAGS = (
    "aside",
    "details",
    "summary",
    "header",
    "footer",
    "nav",
    "main",
    "address",
)


def read(data: bytes) -> FileText:
    text = decode(data)
    # Drop an XHTML file's XML declaration, which the parser would take for text.
    soup = parse(text.partition("?>")[2] if text.lstrip().startswith("<?xml") else text)
    title = " ".join(soup.head.title.get_text().split()) if soup.head and soup.head.title else ""
    markdown = convert(soup)
    heading, rest = split_heading(markdown)
    if heading and title in ("", heading):
        return FileText(rest, heading)
    return FileText(markdown, title)


def to_markdown(html: str) -> str:
    return convert(parse(html))


def parse(html: str) -> BeautifulSoup:
    # The prefix keeps Beautiful Soup from warning that a short text looks like a URL.
    return BeautifulSoup(f"<!doctype html>{html}", "lxml")


def convert(node: Tag) -> str:
    """Return a parsed page, or a part of one, as Markdown."""
    converter = _Converter(
        heading_style=ATX, bullets="-", escape_asterisks=False, escape_underscores=False
    )
    return re.sub(r"\n{3,}", "\n\n", converter.process_tag(node, set())).strip()


def _input_value(field: Tag) -> str:
    """Return what a form's field shows: its box, or the text in it."""
    kind = str(field.get("type", "")).lower()
    if kind in ("checkbox", "radio"):
        return checkbox(field.has_attr("checked")) + " "
    return "" if kind in ("hidden", "password") else f" {field.get('value', '')} "


class _Converter(MarkdownConverter):
    """A markdownify converter that handles merged cells and forms, and drops inline `data:` URLs.

    It also numbers ordered lists itself, so that a long list takes linear time.
    """

    def process_tag(self, node: Tag, parent_tags: set[str]) -> str:
        if node.name in _HIDDEN_TAGS:
            return ""
        if node.name == "table":
            return f"\n\n{self._convert_table(node)}\n\n"
        if node.name == "ol":
            return f"\n\n{self._convert_ordered_list(node, parent_tags)}\n\n"
        if node.name == "img":
            return str(node.get("alt", ""))
        if node.name == "input":
            return _input_value(node)
        if node.name == "select":
            chosen = node.find_all("option", selected=True) or node.find_all("option", limit=1)
            return ", ".join(option.get_text().strip() for option in chosen)
        if node.name == "sup":
            return superscript(node.get_text())
        if node.name == "a" and str(node.get("href", "")).startswith(("#", "data:", "javascript:")):
            node.name = "span"
        elif node.name in _BLOCK_TAGS:
            node.name = "div"
        return self._convert_default(node, parent_tags)

    def _convert_default(self, node: Tag, parent_tags: set[str]) -> str:
        return str(super().process_tag(node, parent_tags))  # type: ignore[misc]

    def _convert_block(self, node: Tag, parent_tags: set[str]) -> str:
        node.name = "div"
        return self._convert_default(node, parent_tags).strip()

    def _convert_ordered_list(self, node: Tag, parent_tags: set[str]) -> str:
        number, lines = span(node.get("start")), []
        for child in node.children:
            if isinstance(child, Tag) and child.name == "li":
                text = self._convert_block(child, {*parent_tags, "li"})
                marker = f"{number}. "
                lines.append(marker + text.replace("\n", "\n" + " " * len(marker)))
                number += 1
            elif isinstance(child, Tag):
                lines.append(self.process_tag(child, parent_tags).strip())
            else:
                lines.append(child.get_text().strip())
        return "\n".join(filter(None, lines))

    def _convert_table(self, table: Tag) -> str:
        """Convert a table. Text outside its cells, such as a caption, goes above it."""
        rows: list[list[TableCell]] = []
        outside: list[str] = []

        def walk(node: Tag) -> None:
            for child in node.children:
                if not isinstance(child, Tag):
                    outside.append(child.get_text().strip())
                elif child.name in ("td", "th"):
                    spans = span(child.get("rowspan")), span(child.get("colspan"))
                    if not rows:
                        rows.append([])
                    rows[-1].append(TableCell(self._convert_block(child, set()), *spans))
                elif child.name in ("tr", "thead", "tbody", "tfoot", "form"):
                    if child.name == "tr":
                        rows.append([])
                    walk(child)
                else:
                    outside.append(self.process_tag(child, set()).strip())

        walk(table)
        return "\n\n".join(filter(None, (*outside, merged_table(rows))))
