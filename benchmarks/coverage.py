"""The time of `inspect` in a large catalog: `python -m benchmarks.coverage`."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.harness import open_index, print_table
from benchmarks.scale import milliseconds
from index.document import Document, Section
from index.links import notion_id, notion_url
from index.reports.breakdown import read_months
from index.store.catalog import Catalog
from index.viewer import Viewer
from index.write.outbox import Outbox
from index.write.writer import DocumentWriter
from ingest.sync.access_rules import apply_rules
from sunbae.reports.coverage import full_coverage, visible_coverage
from sunbae.settings import Settings

_SECTIONS, _TOP_PAGES = 4, 200


def pages(count: int) -> Iterator[Document]:
    """Yield pages of four short chunks each. Coverage reads no text, so its length is no matter."""
    for number in range(count):
        uuid, top = f"{number:032x}", number % _TOP_PAGES
        yield Document(
            id=notion_id(uuid),
            source="wiki",
            kind="page",
            title=f"Page {number}",
            url=notion_url(uuid),
            last_edited_time=datetime(2026, 1, 1, tzinfo=UTC) - timedelta(hours=number % 9000),
            sections=tuple(Section(f"# Part {n}\n\nText {number}.") for n in range(_SECTIONS)),
            path=(f"Page {top}",),
            above=(notion_id(f"{top:032x}"),),
        )


def fill(folder: Path, chunks: int) -> None:
    with closing(open_index(folder, cheap=True)) as index:
        writer = DocumentWriter(index)
        for page in pages(chunks // _SECTIONS):
            writer.put(page, live=True)
        # Empty the queue as a finished sync does, without the hours that filling Chroma takes.
        with Outbox(index).lock, index.catalog.transaction() as db:
            db.execute("DELETE FROM outbox")


def timings(catalog: Catalog) -> Iterator[tuple[str, str, float]]:
    limited = {"root_readers": {notion_url(f"{7:032x}"): ["U1"]}}
    for column, limit in (("No limit, ms", {}), ("One page limited, ms", limited)):
        settings = Settings.model_validate({"sources": {"wiki": {"kind": "notion", **limit}}})
        apply_rules(catalog, lambda sources=settings.sources: sources)
        yield "inspect", column, milliseconds(full_coverage, catalog, settings)
        web = milliseconds(visible_coverage, catalog, settings, Viewer())
        yield "The web page", column, web + milliseconds(read_months, catalog, Viewer())
    with catalog.transaction() as db:
        db.execute("DELETE FROM rules")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chunks", type=int, default=500_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the catalog for another run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        if not (folder / "catalog.sqlite").exists():
            fill(folder, options.chunks)
        with closing(Catalog(folder / "catalog.sqlite")) as catalog:
            print(f"{catalog.one('SELECT count(*) FROM chunks')[0]:,} chunks")
            print_table(timings(catalog), 0)


if __name__ == "__main__":
    main()
