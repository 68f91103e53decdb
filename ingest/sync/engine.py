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
from index.store.index import Index
from index.write.outbox import Outbox
from index.write.reembedding import adopt_model
from ingest.masking import SecretMasker
from ingest.source import Progress, Source, SyncContext, SyncStopped
from ingest.source_state import SourceState
from ingest.sync.event_writer import EventWriter
from ingest.sync.kinds import record_policies
from ingest.sync.report import SourceReport, SyncReport

# The name under which embedding reports its progress. No source can have it.
EMBEDDING = "(embedding)"
_STOPPED = "The sync was stopped before its end; the next one goes on from here."
BUSY = "Another sync of {} is running; wait for it to finish."
_POLL_SECONDS = 1
_WORTH_A_WRITE = 32

log = logging.getLogger(__name__)


def source_lock(index: Index, name: str) -> FileLock:
    return FileLock(index.folder / f"source-{quote(name, safe='')}.lock", timeout=0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sync:
    """One sync. `sources` are opened inside it, so that a bad one fails alone."""

    index: Index
    sources: Mapping[str, Callable[[], Source]]
    full: bool = False
    only: str | None = None
    stop: Event = field(default_factory=Event)
    progress: Callable[[str, Progress], None] = lambda name, progress: None
    masker: Callable[[], SecretMasker] = SecretMasker
    max_deleted_share: float = 1.0
    # For a process that also answers: the share of a rate limit to use, and a wait for questions.
    share: float = 1.0
    give_way: Callable[[], None] = lambda: None

    def run(self) -> SyncReport:
        outbox = Outbox(self.index)
        if not adopt_model(outbox, self.index, self.stop, self._counter(lambda: 0)):
            return SyncReport(tuple(SourceReport(name=n, error=_STOPPED) for n in self.sources))
        outbox.rebuild_if_needed()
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
                event_writer, report = read.result()
                if self.stop.is_set() and outbox.pending():
                    report = replace(report, error=report.error or _STOPPED)
                reports[name] = replace(report, embedded=outbox.embedded[name])
                event_writer.close(reports[name], whole=self.only is None)
        outbox.prune()
        return SyncReport(
            tuple(
                reports.get(name) or SourceReport(name=name, error=BUSY.format(name))
                for name in self.sources
            )
        )

    def read(self, name: str) -> tuple[EventWriter, SourceReport]:
        """Store what one source yields, without embedding it."""
        event_writer, source, failure = self._event_writer(name, self.max_deleted_share), None, None
        try:
            source = self.sources[name]()
            self._store(name, source, event_writer)
            if self.only is None:
                event_writer.delete_withheld(source.live)
        except SyncStopped:
            failure = SunbaeError(_STOPPED)
        except SunbaeError as error:
            failure = error
        except Exception as error:
            log.debug("Source %s failed", name, exc_info=True)
            failure = SunbaeError(
                f"Reading {name} failed unexpectedly ({type(error).__name__}: {error}); "
                "run `sunbae --verbose sync` and report what it prints."
            )
        return event_writer, event_writer.finish(source.requests if source else 0, failure)

    def patch(self, name: str) -> bool:
        """Store a few changes, even beside a running sync. False if some could not be read."""
        event_writer = self._event_writer(name, 1)
        try:
            self._store(name, self.sources[name](), event_writer)
        finally:
            event_writer.discard()
        return not event_writer.has_failures

    def _event_writer(self, name: str, max_deleted_share: float) -> EventWriter:
        share = max_deleted_share if self.only is None else 1
        return EventWriter(self.index, name, self.masker(), partial(self.progress, name), share)

    def _store(self, name: str, source: Source, event_writer: EventWriter) -> None:
        state = SourceState(self.index.catalog, name, event_writer.masker, record_policies())
        events = source.read(SyncContext(state, self.stop, self.full, self.only, self.share))
        with closing(events) if isinstance(events, Generator) else ExitStack():
            for event in events:
                event_writer.record(event, source.live)
                self.give_way()
                if self.stop.is_set():
                    raise SyncStopped

    def _lock(self, name: str, locks: ExitStack) -> bool:
        try:
            locks.enter_context(source_lock(self.index, name))
        except Timeout:
            return False
        return True

    def _counter(self, waiting: Callable[[], int]) -> Callable[[int], None]:
        """Reports embedding's progress. `waiting` gives the chunks to come, or 0 if unknown."""
        done = total = 0

        def advance(count: int) -> None:
            nonlocal done, total
            done, total = done + count, max(total, waiting())
            self.progress(EMBEDDING, Progress(done, max(total, done) if total else None, "chunks"))
            self.give_way()

        return advance

    def _embed(self, outbox: Outbox, reads: list[Future[tuple[EventWriter, SourceReport]]]) -> None:
        before = outbox.last_turn() - outbox.pending()
        advance, last = self._counter(lambda: outbox.last_turn() - before), None
        while not self.stop.is_set():
            # What other syncs queue from here on is theirs to wait for.
            if last is None and all(read.done() for read in reads):
                last = outbox.last_turn()
            if last is not None and outbox.last_turn() - outbox.pending() >= last:
                return
            outbox.deliver(self.stop, advance)
            # Each write to Chroma has a fixed cost, so let a few chunks gather.
            if outbox.pending() < _WORTH_A_WRITE:
                wait(reads, _POLL_SECONDS)
