"""The sync engine: sources run in threads, while the calling thread embeds what they store."""

import logging
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from threading import Event
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from index.document import Document
from index.errors import SunbaeError
from index.reports.access_faults import failed_limits
from index.store.index import Index
from index.store.runs import read_waiting_scans
from index.write.ocr_texts import OcrTexts
from index.write.outbox import Outbox
from index.write.reembedding import switch_embedding_model
from ingest.files.reader import FileReader, OcrTask
from ingest.files.worker import Worker, WorkerStopped
from ingest.masking import SecretMasker
from ingest.source import Progress, Source, SyncContext, SyncStopped
from ingest.source_state import SourceState
from ingest.sync.event_writer import EventWriter
from ingest.sync.kinds import record_policies
from ingest.sync.ocr_budget import OcrBudget
from ingest.sync.report import SourceReport, SyncReport

# The name under which embedding reports its progress. No source can have it.
EMBEDDING = "(embedding)"
_STOPPED = "The sync was stopped before its end; the next one goes on from here."
BUSY = "Another sync of {} is running; wait for it to finish."
# The longest that embedding waits for more chunks to be queued.
_POLL_SECONDS = 1
# With fewer chunks queued than this, embedding waits for more.
_MIN_BATCH_CHUNKS = 32

# A source's writer, and its report so far.
_Read = tuple[EventWriter, SourceReport]

log = logging.getLogger(__name__)


def source_lock(index: Index, name: str) -> FileLock:
    """Return the lock that is held while a source is synced or removed. It never waits."""
    return FileLock(index.folder / f"source-{quote(name, safe='')}.lock", timeout=0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Sync:
    """One sync of one or more sources.

    `sources` holds functions that open them, so that a source that cannot be opened fails alone.
    """

    index: Index
    sources: Mapping[str, Callable[[], Source]]
    full: bool = False
    only: str | None = None
    stop: Event = field(default_factory=Event)
    progress: Callable[[str, Progress], None] = lambda name, progress: None
    masker: Callable[[], SecretMasker] = SecretMasker
    max_deleted_share: float = 1.0
    ocr: OcrBudget | None = None
    # The fraction of a service's rate limit to use, for a process that also answers questions.
    share: float = 1.0
    # Called between pieces of work. It may block, so that questions are answered first.
    pause_for_questions: Callable[[], None] = lambda: None

    def run(self) -> SyncReport:
        """Read every source, embed the new chunks and return the report.

        A source that another sync is reading is reported as busy. If Chroma or the embedding model
        fails, the sources are still read, so that deletions and keywords take effect. The error is
        raised afterwards.
        """
        outbox, failure = Outbox(self.index), None
        try:
            advance = self._embedding_progress(lambda: 0)
            if not switch_embedding_model(outbox, self.index, self.stop, advance):
                return SyncReport(tuple(SourceReport(name=n, error=_STOPPED) for n in self.sources))
            outbox.rebuild_if_needed()
        except SunbaeError as error:
            failure = error
        with ExitStack() as locks, ThreadPoolExecutor(len(self.sources) or 1) as pool:
            locked = [name for name in self.sources if self._try_lock(name, locks)]
            reads = {name: pool.submit(self.read, name) for name in locked}
            try:
                failure = failure or self._try_to_embed(outbox, list(reads.values()))
                done = {name: read.result() for name, read in reads.items()}
                # OCR is slow, so it starts only when all other text can be searched.
                if self.ocr and not self.stop.is_set():
                    scans = pool.submit(self._read_scans, done, self.ocr)
                    failure = failure or self._try_to_embed(outbox, [scans])
                    done |= scans.result()
            except BaseException:
                self.stop.set()
                raise
            reports = {}
            for name, (event_writer, report) in done.items():
                cause = report.error or (
                    str(failure) if failure else self._last_error(outbox, name)
                )
                reports[name] = replace(report, error=cause, embedded=outbox.embedded[name])
                event_writer.close(reports[name], whole=self.only is None)
        if failure:
            raise failure
        outbox.prune()
        return SyncReport(
            tuple(
                reports.get(name) or SourceReport(name=name, error=BUSY.format(name))
                for name in self.sources
            )
        )

    def read(self, name: str) -> _Read:
        """Store what one source yields, without embedding it or running OCR."""
        return self._read(name, self._event_writer(name, self.max_deleted_share))

    def _read(
        self, name: str, event_writer: EventWriter, ocr: OcrTask | None = None, requests: int = 0
    ) -> _Read:
        source, failure = None, None
        try:
            source = self.sources[name]()
            self._store_events(name, source, event_writer, ocr)
            if self.only is None:
                event_writer.delete_withheld(source.live)
        except (SyncStopped, WorkerStopped):
            failure = SunbaeError(_STOPPED)
        except SunbaeError as error:
            failure = error
        except Exception as error:
            log.debug("Source %s failed", name, exc_info=True)
            failure = SunbaeError(
                f"Reading {name} failed unexpectedly ({type(error).__name__}: {error}); "
                "run `sunbae --verbose sync` and report what it prints."
            )
        return event_writer, event_writer.finish(
            requests + (source.requests if source else 0), failure
        )

    def _read_scans(self, done: Mapping[str, _Read], budget: OcrBudget) -> dict[str, _Read]:
        """Read again, with OCR, the waiting files of each source that was read to its end."""
        waiting = {
            name: writer.scans if self.only else read_waiting_scans(self.index.catalog, name)
            for name, (writer, report) in done.items()
            if not report.error
        }
        results = {}
        for name, task in budget.share(waiting):
            task.advance = partial(self._count_picture, name, count(1))
            event_writer, report = done[name]
            event_writer.begin_pass()
            results[name] = self._read(name, event_writer, task, report.requests)
        return results

    def _count_picture(self, name: str, numbers: Iterator[int]) -> None:
        self.progress(name, Progress(next(numbers), None, "pictures read by OCR"))
        self.pause_for_questions()

    def patch(self, name: str) -> bool:
        """Store what a source yields, and return whether all of it could be read.

        This is for a few changes at a time. It takes no lock, so it can run beside a sync, and it
        leaves no entry in the history of runs.
        """
        event_writer = self._event_writer(name, 1)
        try:
            self._store_events(name, self.sources[name](), event_writer)
        except WorkerStopped as error:
            raise SyncStopped from error
        finally:
            event_writer.discard()
        return not event_writer.has_failures

    def _last_error(self, outbox: Outbox, name: str) -> str | None:
        """Return why a source that was read to its end has still failed, or None."""
        if self.stop.is_set() and outbox.pending():
            return _STOPPED
        faults = () if self.only else failed_limits(self.index.catalog, name)
        return " ".join(fault.detail for fault in faults) or None

    def _event_writer(self, name: str, max_deleted_share: float) -> EventWriter:
        share = max_deleted_share if self.only is None else 1
        return EventWriter(self.index, name, self.masker(), partial(self.progress, name), share)

    def _store_events(
        self, name: str, source: Source, event_writer: EventWriter, ocr: OcrTask | None = None
    ) -> None:
        state = SourceState(self.index.catalog, name, event_writer.masker, record_policies())
        full, only = (False, None) if ocr else (self.full, self.only)
        worker = Worker(self.stop)
        files = FileReader(worker, OcrTexts(self.index.catalog), event_writer.masker, ocr, full)
        events = source.read(SyncContext(state, self.stop, files, full, only, self.share))
        with closing(worker), closing(events) if isinstance(events, Generator) else ExitStack():
            for event in events:
                event_writer.record(event, source.live)
                if isinstance(event, Document):
                    files.save_ocr(event.id)
                self.pause_for_questions()
                if self.stop.is_set():
                    raise SyncStopped

    def _try_lock(self, name: str, locks: ExitStack) -> bool:
        """Take a source's lock until `locks` closes. Return False if it is already held."""
        try:
            locks.enter_context(source_lock(self.index, name))
        except Timeout:
            return False
        return True

    def _embedding_progress(self, expected: Callable[[], int]) -> Callable[[int], None]:
        """Return a callback that adds up embedded chunks and reports the progress.

        `expected` returns the total number of chunks to embed, or 0 if that is unknown.
        """
        done = total = 0

        def advance(count: int) -> None:
            nonlocal done, total
            done, total = done + count, max(total, expected())
            self.progress(EMBEDDING, Progress(done, max(total, done) if total else None, "chunks"))
            self.pause_for_questions()

        return advance

    def _try_to_embed(self, outbox: Outbox, reads: list[Future[Any]]) -> SunbaeError | None:
        try:
            self._embed(outbox, reads)
        except SunbaeError as error:
            return error
        return None

    def _embed(self, outbox: Outbox, reads: list[Future[Any]]) -> None:
        """Embed queued chunks until the sources have finished and all that they queued is done."""
        first_turn = outbox.last_sequence_number() - outbox.pending()
        advance, final_turn = (
            self._embedding_progress(lambda: outbox.last_sequence_number() - first_turn),
            None,
        )
        while not self.stop.is_set():
            # Chunks queued after this point belong to other syncs, so do not wait for them.
            if final_turn is None and all(read.done() for read in reads):
                final_turn = outbox.last_sequence_number()
            if (
                final_turn is not None
                and outbox.last_sequence_number() - outbox.pending() >= final_turn
            ):
                return
            outbox.deliver(self.stop, advance)
            # Each write to Chroma has a fixed cost, so let a few chunks gather.
            if outbox.pending() < _MIN_BATCH_CHUNKS:
                wait(reads, _POLL_SECONDS)
