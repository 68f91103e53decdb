"""PowerPoint decks: a heading for each slide, then its shapes, tables, charts and notes."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from openpyxl.utils.datetime import CALENDAR_WINDOWS_1900
from pptx import Presentation
from pptx.shapes.group import GroupShape

from ingest.files.contents import FileText
from ingest.files.notation import ListCounter, numeral, superscript
from ingest.files.office.equations import find_equations
from ingest.files.office.number_formats import format_value
from ingest.files.office.package import (
    linked_parts,
    open_package,
    picture,
    pictures_in,
    report_objects,
    tag,
    xml_parts,
)
from ingest.files.tables import TableCell, merged_table, pipe_table

__all__ = ["picture", "read"]

_SLIDES = r"ppt/slides/[^/]+\.xml"
# An automatic number's kind is a style and its punctuation, as in `alphaLcParenR`.
_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleN": "decimalEnclosedCircle",
}
_PUNCTUATION = {"Period": "{}.", "ParenR": "{})", "ParenBoth": "({})"}


def read(data: bytes) -> FileText:
    package = open_package(data)
    blocks, titles = [], []
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        _show_equations(slide.element)
        heading = slide.shapes.title
        heading = heading if heading and heading.has_text_frame else None
        titles.append(" ".join(_text(heading.text_frame).split()) if heading else "")
        texts = list(_shapes(shape for shape in slide.shapes if shape != heading))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            texts.append(_text(notes) and f"Notes: {_text(notes)}")
        if titles[-1] or any(texts):
            blocks += [f"## Slide {number}: {titles[-1]}".rstrip(": "), *texts]
    # SmartArt's text is stored outside the slides.
    for diagram in xml_parts(package, r"ppt/diagrams/data\d*\.xml"):
        blocks += ["".join(p.itertext()).strip() for p in diagram.iterfind(".//{*}p")]
    return FileText(
        "\n\n".join(filter(None, blocks)),
        next(iter(titles), None),
        report_objects(package, _SLIDES, "oleObject|package|chartEx"),
        pictures_in(package, linked_parts(package, _SLIDES, "image")),
    )


def _show_equations(slide: Any) -> None:
    """Rewrite equations as text, and unwrap the shapes that hold them, which python-pptx skips."""
    for wrapper in slide.findall(".//{*}AlternateContent"):
        for shape in wrapper.findall("{*}Choice[1]/{*}sp"):
            wrapper.addprevious(shape)
    for equation, latex in find_equations(slide):
        equation.clear()
        equation.tag, equation.text = "t", latex


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    """Yield the shapes' text, from top to bottom and left to right."""
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield _text(shape.text_frame)
        elif getattr(shape, "has_table", False):
            yield merged_table([list(_cells(row)) for row in shape.table.rows])
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart.element)


def _text(frame: Any) -> str:
    """Return a text frame's paragraphs as lines, each after its automatic number."""
    lines, counter = [], ListCounter()
    for paragraph in frame.paragraphs:
        line = "".join(map(_run_text, paragraph._p))
        if line.strip() and (automatic := paragraph._p.find("{*}pPr/{*}buAutoNum")) is not None:
            kind = automatic.get("type", "")
            number = counter.advance(paragraph.level, int(automatic.get("startAt", 1)))
            shape = next((s for end, s in _PUNCTUATION.items() if kind.endswith(end)), "{}")
            line = f"{shape.format(numeral(number, _NUMBER_STYLES.get(kind[:7], '')))} {line}"
        elif line.strip():
            # A paragraph without a number ends the list at its level.
            counter.advance(paragraph.level, 1)
            del counter.numbers[paragraph.level]
        lines.append(line)
    return "\n".join(lines).strip()


def _run_text(run: Any) -> str:
    text = "\n" if tag(run) == "br" else "".join(t.text or "" for t in run.iterfind(".//{*}t"))
    look = run.find("{*}rPr")
    if look is not None and look.get("strike", "noStrike") != "noStrike" and text.strip():
        return f"~~{text}~~"
    is_raised = look is not None and re.match("[1-9]", look.get("baseline", ""))
    return superscript(text) if is_raised else text


def _cells(row: Any) -> Iterator[TableCell]:
    for cell in row.cells:
        if not cell.is_spanned:
            yield TableCell(_text(cell.text_frame), cell.span_height, cell.span_width)


def _chart(chart: Any) -> Iterator[str]:
    """Yield a chart's titles, and a table of the values that it last showed."""
    for title in chart.iterfind(".//{*}title"):
        yield "".join(text.text or "" for text in title.iterfind(".//{*}t"))
    rows: list[list[str]] = []
    for series in chart.iterfind(".//{*}ser"):
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        places = sorted(labels.keys() | values.keys())
        headings = ["", *(labels.get(place, str(place + 1)) for place in places)]
        if rows and rows[0] != headings:
            yield pipe_table(rows)
            rows = []
        name = "".join(text.text or "" for text in series.iterfind("{*}tx//{*}v"))
        rows = [*(rows or [headings]), [name, *(values.get(place, "") for place in places)]]
    yield pipe_table(rows)


def _points(series: Any, part: str) -> dict[int, str]:
    """Return the labels or values of a series by position, numbers in their format."""
    number_format = series.findtext(f"{{*}}{part}//{{*}}formatCode")
    points: dict[int, str] = {}
    for point in series.iterfind(f"{{*}}{part}//{{*}}pt"):
        text = point.findtext("{*}v") or ""
        if number_format and re.fullmatch(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?", text):
            text = format_value(float(text), number_format, CALENDAR_WINDOWS_1900)
        points.setdefault(int(point.get("idx")), text)
    return points
