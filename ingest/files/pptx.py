"""PowerPoint decks: a heading for each slide, then its shapes, tables, charts and notes."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from ingest.files.contents import FileText, ReadOptions
from ingest.files.package import open_package, require_text, xml_parts
from ingest.files.tables import TableCell, merged_table, pipe_table


def read(data: bytes, options: ReadOptions) -> FileText:
    package = open_package(data)
    blocks, titles = [], []
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        heading = slide.shapes.title
        titles.append(" ".join(heading.text_frame.text.split()) if heading else "")
        texts = list(_shapes(shape for shape in slide.shapes if shape != heading))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            texts.append(_text(notes) and f"Notes: {_text(notes)}")
        if titles[-1] or any(texts):
            blocks += [f"## Slide {number}: {titles[-1]}".rstrip(": "), *texts]
    # SmartArt's text is stored outside the slides.
    for diagram in xml_parts(package, r"ppt/diagrams/data\d*\.xml"):
        blocks += ["".join(p.itertext()).strip() for p in diagram.iterfind(".//{*}p")]
    return FileText(require_text("\n\n".join(filter(None, blocks))), next(iter(titles), None))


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
            yield from _chart(shape.chart)


def _text(frame: Any) -> str:
    return str(frame.text).replace("\v", "\n").strip()


def _cells(row: Any) -> Iterator[TableCell]:
    for cell in row.cells:
        if not cell.is_spanned:
            yield TableCell(_text(cell.text_frame), cell.span_height, cell.span_width)


def _chart(chart: Any) -> Iterator[str]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield _text(chart.chart_title.text_frame)
    try:
        for plot in chart.plots:
            rows = [["", *plot.categories]]
            for series in plot.series:
                rows.append(
                    [series.name, *("" if v is None else f"{v:.15g}" for v in series.values)]
                )
            yield pipe_table(rows)
    except (ValueError, NotImplementedError):
        return  # python-pptx cannot read 3-D, stock or surface charts.
