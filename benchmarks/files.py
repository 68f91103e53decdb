"""Sunbae's file readers beside MarkItDown: what they read right, and their time and memory.

Each format is generated at a usual size and at ten times that, and read in a process of its own.
Time and memory are what reading adds once the libraries are loaded.

    pip install 'markitdown[pdf,docx,xlsx,xls,pptx]'
    python -m benchmarks.files
"""

import io
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import docx
import openpyxl
import pptx
import psutil
import xlwt
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from benchmarks.datasets import DATA
from ingest.files.formats import read_file, read_picture
from ingest.files.ocr.languages import find_languages
from tests.expected_files import find_faults, read_cases
from tests.ingest.files.make import paragraph, saved, section, zipped

SENTENCE = "Staff in office {} may carry over five days of leave, if their manager agrees. "
# A usual file has this many sections, each with a paragraph and a table. A sheet has as many rows.
USUAL = 30


def rows(count: int, start: int = 0) -> list[list[Any]]:
    return [
        ["Office", "Seats", "Rent"],
        *([f"Site {n}", n, n * 7.5] for n in range(start, start + count)),
    ]


def make_pdf(sections: int) -> bytes:
    file, style, parts = io.BytesIO(), getSampleStyleSheet()["Normal"], []
    for n in range(sections):
        grid = [("GRID", (0, 0), (-1, -1), 1, "black")]
        parts += [Paragraph(SENTENCE.format(n) * 20, style), Table(rows(10, n), style=grid)]
    SimpleDocTemplate(file).build(parts)
    return file.getvalue()


def fill(table: Any, start: int) -> None:
    for row, values in zip(table.rows, rows(10, start), strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = str(value)


def make_docx(sections: int) -> bytes:
    document = docx.Document()
    for n in range(sections):
        document.add_paragraph(SENTENCE.format(n) * 20, "List Number")
        fill(document.add_table(11, 3), n)
    return saved(document)


def make_pptx(sections: int) -> bytes:
    deck = pptx.Presentation()
    for n in range(sections):
        shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
        shapes.title.text = SENTENCE.format(n)
        fill(shapes.add_table(11, 3, 0, 0, 900, 900).table, n)
    return saved(deck)


def make_hwpx(sections: int) -> bytes:
    def text(value: object) -> str:
        return paragraph(f"<hp:t>{value}</hp:t>")

    def table(start: int) -> str:
        cells = ("".join(f"<hp:tc>{text(v)}</hp:tc>" for v in row) for row in rows(10, start))
        return paragraph(f"<hp:tbl>{''.join(f'<hp:tr>{row}</hp:tr>' for row in cells)}</hp:tbl>")

    parts = (text(SENTENCE.format(n) * 20) + table(n) for n in range(sections))
    return zipped({"Contents/section0.xml": section(*parts)})


def make_xlsx(sections: int) -> bytes:
    book = openpyxl.Workbook()
    for row in rows(sections * 100):
        book.active.append(row)
    return saved(book)


def make_xls(sections: int) -> bytes:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Rents")
    for r, row in enumerate(rows(sections * 100)):
        for c, value in enumerate(row):
            sheet.write(r, c, value)
    return saved(book)


def make_csv(sections: int) -> bytes:
    return "\n".join(",".join(map(str, row)) for row in rows(sections * 100)).encode()


MAKERS = (make_pdf, make_docx, make_pptx, make_hwpx, make_xlsx, make_xls, make_csv)


def read_with_sunbae(file: Path) -> str:
    data, languages = file.read_bytes(), find_languages(os.environ)
    text = read_file(file.name, data)
    scans = (read_picture(file.name, data, p.key, languages) for p in text.pictures if languages)
    return "\n\n".join((text.title or "", text.markdown, *scans))


@cache
def markitdown() -> Any:
    from markitdown import MarkItDown

    return MarkItDown()


READERS: dict[str, Callable[[Path], str]] = {
    "Sunbae": read_with_sunbae,
    "MarkItDown": lambda file: str(markitdown().convert(file).markdown),
}


def measure(reader: str, tiny: Path, file: Path) -> None:
    """Print the seconds, the best of three, and the megabytes that reading a file takes."""
    READERS[reader](tiny)
    process, times = psutil.Process(), []
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not times:
            sizes.append(process.memory_info().rss)
            time.sleep(0.005)

    threading.Thread(target=watch, daemon=True).start()
    for _ in range(3):
        start = time.perf_counter()
        READERS[reader](file)
        sizes.append(process.memory_info().rss if not times else 0)
        times.append(time.perf_counter() - start)
    print(min(times), (max(sizes) - sizes[0]) / 2**20)


def compare_speed(scratch: Path) -> None:
    print("| Format | Reader | Usual | Ten times | Memory, usual | Memory, ten times |")
    print("|---|---|---|---|---|---|")
    for make in MAKERS:
        ending = make.__name__.removeprefix("make_")
        tiny, *files = (scratch / f"{size}.{ending}" for size in (1, USUAL, 10 * USUAL))
        for file in (tiny, *files):
            file.write_bytes(make(int(file.stem)))
        for reader in ["Sunbae"] if ending == "hwpx" else READERS:
            command = [sys.executable, "-m", "benchmarks.files", reader, tiny]
            outputs = (subprocess.check_output([*command, file]).split() for file in files)
            (a, b), (c, d) = (map(float, output) for output in outputs)
            print(f"| {ending} | {reader} | {a:.2f} s | {c:.2f} s | {b:.0f} MB | {d:.0f} MB |")


def compare_correctness() -> None:
    cases = read_cases(DATA / "files")
    for name, read in READERS.items():
        right = []
        for case in cases:
            with suppress(Exception):
                if not find_faults(case, read(DATA / "files" / case["file"])):
                    right.append(case["file"])
        print(f"{name} reads {len(right)} of {len(cases)} right: {', '.join(right)}\n")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        compare_correctness()
        with tempfile.TemporaryDirectory() as folder:
            compare_speed(Path(folder))
