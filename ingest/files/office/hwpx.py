"""Hancom's HWPX (KS X 6101): paragraphs, with the tables, text boxes and notes anchored in them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ingest.files.contents import FileText, encrypted_file_error
from ingest.files.notation import ListCounter, checkbox, numeral, superscript
from ingest.files.office.package import open_package, picture, pictures_in, tag, xml_parts
from ingest.files.tables import TableCell, merged_table, span

__all__ = ["picture", "read"]

_CHARACTERS = {"lineBreak": "\n", "tab": " ", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"}
_NUMBER_STYLES = {
    "CIRCLED_DIGIT": "decimalEnclosedCircle",
    "ROMAN_CAPITAL": "upperRoman",
    "ROMAN_SMALL": "lowerRoman",
    "LATIN_CAPITAL": "upperLetter",
    "LATIN_SMALL": "lowerLetter",
    "CIRCLED_LATIN_CAPITAL": "circledUpperLetter",
    "CIRCLED_LATIN_SMALL": "circledLowerLetter",
    "HANGUL_SYLLABLE": "ganada",
    "CIRCLED_HANGUL_SYLLABLE": "circledGanada",
    "HANGUL_JAMO": "chosung",
    "CIRCLED_HANGUL_JAMO": "circledChosung",
    "HANGUL_PHONETIC": "koreanCounting",
    "IDEOGRAPH": "ideographDigital",
}
_OPEN_DELETION = "A tracked deletion has no end, so the text after it was not read; accept it."


def read(data: bytes) -> FileText:
    package = open_package(data)
    for manifest in xml_parts(package, r"META-INF/manifest\.xml"):
        if manifest.find(".//{*}encryption-data") is not None:
            raise encrypted_file_error()
    sections = xml_parts(package, r"Contents/section\d+\.xml")
    if not sections:
        raise ValueError("no sections")
    reader = _SectionReader(next(iter(xml_parts(package, r"Contents/header\.xml")), Element("")))
    markdown = "\n\n".join(filter(None, map(reader.read, sections)))
    images = sorted(name for name in package.namelist() if name.startswith("BinData/"))
    left_out = (_OPEN_DELETION,) * reader.is_deleting
    return FileText(markdown, None, left_out, pictures_in(package, images))


class _SectionReader:
    """Reads sections in order, since a numbered list or a tracked deletion may span paragraphs."""

    def __init__(self, header: Element) -> None:
        self._numberings, self._paragraph_styles, self._character_styles = (
            {element.get("id"): element for element in header.iterfind(f".//{{*}}{name}")}
            for name in ("numbering", "paraPr", "charPr")
        )
        self._counters: defaultdict[str | None, ListCounter] = defaultdict(ListCounter)
        # The id of the numbering that the current section's outline headings use.
        self._outline: str | None = None
        self.is_deleting = False

    def read(self, section: Element) -> str:
        if (settings := section.find(".//{*}secPr")) is not None:
            self._outline = settings.get("outlineShapeIDRef")
        return self._text(section)

    def _text(self, element: Element) -> str:
        return "\n\n".join(filter(None, self._blocks(element)))

    def _blocks(self, element: Element) -> Iterator[str]:
        for child in element:
            match tag(child):
                case "p":
                    yield from self._paragraph(child)
                case "tbl":
                    yield from map(self._text, child.iterfind("{*}caption"))
                    rows = (row.iterfind("{*}tc") for row in child.iterfind("{*}tr"))
                    yield merged_table([list(map(self._cell, row)) for row in rows])
                case "switch":  # One object in several forms, for different versions of Hangul.
                    yield next(filter(None, map(self._text, child)), "")
                case _:
                    yield from self._blocks(child)

    def _paragraph(self, paragraph: Element) -> Iterator[str]:
        """Yield a paragraph's text after its number, and then what is anchored in it."""
        text = ""
        anchored: list[str] = []
        was_deleting = self.is_deleting or paragraph.find("*/*/{*}deleteBegin") is not None
        for run in paragraph.iterfind("{*}run"):
            text += self._styled("".join(map(self._inline_text, run)), run.get("charPrIDRef"))
            anchored += self._blocks(run)
        # A deleted paragraph takes no number, but an empty one does.
        label = self._next_label(paragraph) if text.strip() or not was_deleting else ""
        yield f"{label} {text.strip()}".strip() if text.strip() else ""
        yield from anchored

    def _inline_text(self, element: Element) -> str:
        """Return the text that a run's child puts in the line."""
        if tag(element) == "t":
            pieces = ["" if self.is_deleting else element.text or ""]
            for child in element:
                pieces.append(self._inline_text(child))
                pieces.append("" if self.is_deleting else child.tail or "")
            return "".join(pieces)
        if tag(element) in ("deleteBegin", "deleteEnd"):
            self.is_deleting = tag(element) == "deleteBegin"
        return "" if self.is_deleting else _object_text(element)

    def _styled(self, text: str, style_id: str | None) -> str:
        style = self._character_styles.get(style_id)
        if style is None or not text.strip():
            return text
        strike = style.find("{*}strikeout")
        # Hangul writes the shape 3D for text that is not struck out.
        if strike is not None and strike.get("shape", "NONE") not in ("NONE", "3D"):
            return f"~~{text}~~"
        return text if style.find("{*}supscript") is None else superscript(text)

    def _next_label(self, paragraph: Element) -> str:
        """Count a paragraph in its list, and return its number or bullet."""
        style = self._paragraph_styles.get(paragraph.get("paraPrIDRef"))
        heading = {} if style is None else getattr(style.find(".//{*}heading"), "attrib", {})
        if heading.get("type") not in ("NUMBER", "OUTLINE"):
            return "-" * (heading.get("type") == "BULLET")
        id = self._outline if heading["type"] == "OUTLINE" else heading.get("idRef")
        heads = self._numberings.get(id, Element("")).iterfind("{*}paraHead")
        levels = {int(head.get("level", 0)): head for head in heads}
        depth, counter = int(heading.get("level", 0)) + 1, self._counters[id]
        if depth not in levels:
            return ""
        counter.advance(depth, int(levels[depth].get("start", 1)))

        def number(at: int) -> str:
            head = levels.get(at, Element(""))
            current = counter.numbers.get(at, int(head.get("start", 1)))
            return numeral(current, _NUMBER_STYLES.get(head.get("numFormat", ""), ""))

        # `^2` is the second level's number, and `^n` or `^N` those of all levels down to this one.
        path = ".".join(str(counter.numbers.get(at, 1)) for at in sorted(levels) if at <= depth)
        shape = (levels[depth].text or "").replace("^n", path).replace("^N", f"{path}.")
        return re.sub(r"\^(\d+)", lambda found: number(int(found[1])), shape)

    def _cell(self, cell: Element) -> TableCell:
        found = cell.find("{*}cellSpan")
        spans = {} if found is None else found.attrib
        return TableCell(self._text(cell), span(spans.get("rowSpan")), span(spans.get("colSpan")))


def _object_text(element: Element) -> str:
    """Return what a special character, an equation or a form's field shows."""
    match tag(element):
        case "equation":
            return f" {element.findtext('{*}script', '').strip()} "
        case "dutmal":  # Text with a reading above it.
            return element.findtext("{*}mainText", "")
        case "compose":  # Characters printed over each other, such as a number in a circle.
            return element.get("composeText", "")
        case "checkBtn" | "radioBtn":
            return f"{checkbox(element.get('value') == 'CHECKED')} {element.get('caption', '')} "
        case "edit":
            return element.findtext("{*}text", "")
        case "comboBox":
            return element.get("selectedValue", "")
        case "ctrl":  # The number of a table, picture or note.
            numbers = (
                n for n in element.iterfind("{*}autoNum") if "PAGE" not in n.get("numType", "")
            )
            return "".join(number.get("num", "") for number in numbers)
    return _CHARACTERS.get(tag(element), "")
