"""Hancom's HWPX (KS X 6101): paragraphs, with the tables, text boxes and notes anchored in them."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ingest.files.contents import FileText, ReadOptions
from ingest.files.package import encrypted_file_error, open_package, require_text, tag, xml_parts
from ingest.files.tables import TableCell, merged_table, span


def read(data: bytes, options: ReadOptions) -> FileText:
    package = open_package(data)
    for manifest in xml_parts(package, r"META-INF/manifest\.xml"):
        if manifest.find(".//{*}encryption-data") is not None:
            raise encrypted_file_error()
    sections = xml_parts(package, r"Contents/section\d+\.xml")
    if not sections:
        raise ValueError("no sections")
    return FileText(require_text("\n\n".join(filter(None, map(_text, sections)))))


def _text(element: Element) -> str:
    return "\n\n".join(filter(None, _blocks(element)))


def _blocks(element: Element) -> Iterator[str]:
    for child in element:
        match tag(child):
            case "p":
                runs = (_run_text(run) for run in child.iterfind("{*}run/{*}t"))
                yield "".join(runs).strip()
                yield from _blocks(child)
            case "tbl":
                yield from map(_text, child.iterfind("{*}caption"))
                rows = child.iterfind("{*}tr")
                yield merged_table([list(map(_cell, row.iterfind("{*}tc"))) for row in rows])
            case "script" | "mainText":  # An equation, or the base text of a ruby annotation.
                yield (child.text or "").strip()
            case "switch":  # One object in several forms, for different versions of the program.
                yield next(filter(None, map(_text, child)), "")
            case _:
                yield from _blocks(child)


def _run_text(run: Element) -> str:
    """Return a run's text, with its line break, space and hyphen elements as characters."""
    pieces = [run.text or ""]
    for child in run:
        characters = {"lineBreak": "\n", "tab": " ", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"}
        pieces += [characters.get(tag(child), ""), *child.itertext(), child.tail or ""]
    return "".join(pieces)


def _cell(cell: Element) -> TableCell:
    found = cell.find("{*}cellSpan")
    spans = {} if found is None else found.attrib
    return TableCell(_text(cell), span(spans.get("rowSpan")), span(spans.get("colSpan")))
