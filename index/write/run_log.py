"""Recording one sync of one source, with its problems, in the history of runs."""

import json
from collections.abc import Mapping
from dataclasses import astuple
from datetime import UTC, datetime

from index.document import timestamp
from index.store.catalog import Catalog
from index.store.runs import Problem, RunOutcome


class RunLog:
    """Records one sync of one source. Creating it records that the run has started."""

    def __init__(self, catalog: Catalog, source: str) -> None:
        self._catalog, self._source = catalog, source
        with catalog.transaction() as db:
            sql = "INSERT INTO runs (source, started) VALUES (?, ?)"
            self._run = db.execute(sql, (source, timestamp(datetime.now(UTC)))).lastrowid

    def add_problem(self, problem: Problem, scan: str | None = None) -> None:
        """Store a problem. `scan` is the id of a file that it reports as waiting for OCR."""
        with self._catalog.transaction() as db:
            sql = "INSERT INTO problems VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            db.execute(sql, (self._source, self._run, *astuple(problem), scan))

    def clear_problems(self, subject: str) -> None:
        """Delete the problems that have been stored for a subject."""
        with self._catalog.transaction() as db:
            sql = "DELETE FROM problems WHERE source = ? AND subject = ?"
            db.execute(sql, (self._source, subject))

    def finish(self, outcome: RunOutcome, counts: Mapping[str, object]) -> None:
        """Record that the run has ended, with its outcome and its report's counts."""
        with self._catalog.transaction() as db:
            db.execute(
                "UPDATE runs SET finished = ?, outcome = ?, counts = ? WHERE id = ?",
                (timestamp(datetime.now(UTC)), outcome, json.dumps(counts), self._run),
            )

    def discard(self) -> None:
        """Delete the run from the history, but keep its problems."""
        with self._catalog.transaction() as db:
            db.execute("DELETE FROM runs WHERE id = ?", (self._run,))
