"""A page of Notion's HTML export, rewritten as its "Markdown & CSV" export would have it."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote, urlsplit

from bs4 import Tag

from ingest.files import UnreadableFile, decode
from ingest.files.notation import checkbox
from ingest.files.text.html import convert, parse
from ingest.notion.export.links import linked_page
from ingest.notion.export.names import decode_path

# The elements of a property's value that are its items: options, people and links.
_ITEMS = ".selected-value, .user, a[href]"


@dataclass(frozen=True, slots=True)
class HtmlTable:
    """A database that a page shows."""

    # Empty if the page is the database itself.
    id: str
    title: str
    csv: str
    # The folder of its rows' pages, relative to the page's own file.
    folder: PurePosixPath


@dataclass(frozen=True, slots=True)
class HtmlPage:
    id: str
    markdown: str
    tables: tuple[HtmlTable, ...]


def convert_page(data: bytes) -> HtmlPage | None:
    """Return a page as Markdown, or None if Notion did not write it. Raises `UnreadableFile`."""
    article = parse(decode(data)).select_one("article.page")
    if article is None:
        return None
    for hidden in article.select(
        "header img, .page-header-icon, .property-icon, svg, nav, a > .icon"
    ):
        hidden.extract()
    for link in article.select("a[href]"):
        _point_at_markdown(link)
    id, heading = _notion_id(article), article.select_one(".page-title")
    title = _text(heading.extract()) if heading else ""
    properties = [
        f"{_text(row.th)}: {value}"
        for row in article.select("table.properties tr")
        if row.th and row.td and (value := _property_value(row.td))
    ]
    for table in article.select("table.properties"):
        table.extract()
    tables = tuple(_take_table(table, id) for table in article.select("table.collection-content"))
    _simplify_blocks(article)
    try:
        parts = (f"# {title}", "\n".join(properties), convert(article))
    except RecursionError as error:
        raise UnreadableFile("The page is nested too deeply; export it as Markdown.") from error
    return HtmlPage(id, "\n\n".join(filter(None, parts)), tables)


def _point_at_markdown(link: Tag) -> None:
    """Make a link to a page's HTML file one to its Markdown, and label a file's with its name."""
    target = str(link["href"])
    if urlsplit(target).scheme or target.startswith("#"):
        return
    markdown = re.sub(r"\.html(?=#|$)", ".md", target)
    is_page = linked_page(markdown)
    link["href"] = (markdown if is_page else target).replace(" ", "%20")
    if not is_page:
        link.string = PurePosixPath(decode_path(target)).name


def _take_table(table: Tag, page_id: str) -> HtmlTable:
    """Return a database's table as CSV, and leave a link to it in the page."""
    lines = io.StringIO()
    for row in table.find_all("tr"):
        csv.writer(lines).writerow(map(_cell_value, row.find_all(["th", "td"])))
    first_row = table.select_one(".cell-title a[href]")
    folder = PurePosixPath(decode_path(str(first_row["href"])) if first_row else "").parent
    block = table.find_parent("div", class_="collection-content")
    heading = block.select_one(".collection-title") if block else None
    id, title = _notion_id(block) if block else "", _text(heading) if heading else ""
    if block and id not in ("", page_id):
        link = Tag(name="a", attrs={"href": quote(f"Database {id}.csv")})
        link.string = title or "Untitled"
        block.clear()
        block.append(link)
    else:
        (block or table).extract()
    return HtmlTable("" if id == page_id else id, title, lines.getvalue(), folder)


def _cell_value(cell: Tag) -> str:
    is_name = cell.name == "th" or "cell-title" in cell.get_attribute_list("class")
    return _text(cell) if is_name else _property_value(cell)


def _property_value(cell: Tag) -> str:
    """Return a property's value as the Markdown export writes it."""
    if box := cell.select_one(".checkbox"):
        return "Yes" if _is_ticked(box) else "No"
    for icon in cell.select(".icon"):
        icon.extract()
    for time in cell.find_all("time"):
        time.string = _text(time).removeprefix("@")
    for line_break in cell.find_all("br"):
        line_break.replace_with("\n")
    items = cell.select(_ITEMS)
    is_list = items and "".join(map(_text, items)).replace(" ", "") == re.sub(
        r"[\s,]", "", cell.get_text()
    )
    for link in cell.select("a[href]"):
        target = str(link["href"])
        is_named = linked_page(target) or (urlsplit(target).scheme and _text(link) not in target)
        link.string = f"{_text(link)} ({target})" if is_named else _text(link)
    return ", ".join(map(_text, items)) if is_list else cell.get_text().strip()


def _simplify_blocks(article: Tag) -> None:
    """Replace the blocks whose meaning is in their classes by what they show."""
    for box in article.select(".checkbox"):
        box.replace_with(f"{checkbox(_is_ticked(box))} ")
    for formula in article.select(".katex"):
        if source := formula.find("annotation"):
            formula.replace_with(f"${_text(source)}$")
    for figure in article.find_all("figure"):
        figure.name = "div"


def _is_ticked(box: Tag) -> bool:
    return "checkbox-on" in box.get_attribute_list("class") or box.has_attr("checked")


def _notion_id(element: Tag) -> str:
    id = str(element.get("id", "")).replace("-", "").lower()
    return id if re.fullmatch("[0-9a-f]{32}", id) else ""


def _text(element: Tag) -> str:
    return " ".join(element.get_text().split())
