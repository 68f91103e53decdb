"""The sync engine: sources run side by side, while the calling thread embeds what they store."""

import logging
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event
from urllib.parse import quote

from filelock import FileLock, Timeout

from index.errors import SunbaeError
from index.outbox import Outbox
from index.reader import Index
from ingest.ledger import Ledger
from ingest.masking import Cleaner
from ingest.recorder import Recorder
from ingest.report import SourceReport, SyncReport
from ingest.source import Progress, Run, Source, Stopped

# The name under which embedding reports its progress. No source can have it.
EMBEDDING = "(embedding)"
_STOPPED = "The sync was stopped before its end; the next one goes on from here."
_POLL_SECONDS = 1
_WORTH_A_WRITE = 32

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sync:
    """One sync. `sources` are opened inside it, so that a bad one fails alone."""

    index: Index
    sources: Mapping[str, Callable[[], Source]]
    full: bool = False
    only: str | None = None
    stop: Event = field(default_factory=Event)
    progress: Callable[[str, Progress], None] = lambda name, progress: None
    cleaner: Callable[[], Cleaner] = Cleaner

    def run(self) -> SyncReport:
        outbox = Outbox(self.index)
        outbox.adopt_model()
        outbox.mend()
        with ExitStack() as locks, ThreadPoolExecutor(len(self.sources) or 1) as pool:
            mine = [name for name in self.sources if self._lock(name, locks)]
            reads = {name: pool.submit(self.read, name) for name in mine}
            try:
                self._embed(outbox, list(reads.values()))
            except BaseException:
                self.stop.set()
                raise
            reports = {}
            for name, read in reads.items():
                recorder, report = read.result()
                if self.stop.is_set() and outbox.pending():
                    report = replace(report, error=report.error or _STOPPED)
                reports[name] = replace(report, embedded=outbox.embedded[name])
                recorder.close(reports[name], whole=self.only is None)
        outbox.prune()
        busy = "Another sync of {} is running; wait for it to finish."
        return SyncReport(
            tuple(
                reports.get(name) or SourceReport(name=name, error=busy.format(name))
                for name in self.sources
            )
        )

    def read(self, name: str) -> tuple[Recorder, SourceReport]:
        """Store what one source yields, without embedding it."""
        clean = self.cleaner()
        recorder = Recorder(self.index, name, clean, partial(self.progress, name))
        source, failure = None, None
        try:
            source = self.sources[name]()
            ledger = Ledger(self.index.catalog, name, clean)
            events = source.read(Run(ledger, self.stop, self.full, self.only))
            with closing(events) if isinstance(events, Generator) else ExitStack():
                for event in events:
                    recorder.record(event, source.live)
                    if self.stop.is_set():
                        raise Stopped
        except Stopped:
            failure = SunbaeError(_STOPPED)
        except SunbaeError as error:
            failure = error
        except Exception as error:
            log.debug("Source %s failed", name, exc_info=True)
            failure = SunbaeError(
                f"Reading {name} failed unexpectedly ({type(error).__name__}: {error}); "
                "run `sunbae --verbose sync` and report what it prints."
            )
        return recorder, recorder.finish(source.requests if source else 0, failure)

    def _lock(self, name: str, locks: ExitStack) -> bool:
        lock = FileLock(self.index.folder / f"source-{quote(name, safe='')}.lock", timeout=0)
        try:
            locks.enter_context(lock)
        except Timeout:
            return False
        return True

    def _embed(self, outbox: Outbox, reads: list[Future[tuple[Recorder, SourceReport]]]) -> None:
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            self.progress(EMBEDDING, Progress(done, total, "chunks"))

        while not self.stop.is_set():
            finished = all(read.done() for read in reads)
            total = done + outbox.pending()
            if not outbox.deliver(self.stop, advance) and finished:
                return
            # Each write to Chroma has a fixed cost, so let a few chunks gather.
            if outbox.pending() < _WORTH_A_WRITE:
                wait(reads, _POLL_SECONDS)
