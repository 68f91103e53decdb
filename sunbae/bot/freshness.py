"""Indexing Slack's changes as their events arrive. The scheduled sync catches any missed."""

import logging
from collections import Counter
from dataclasses import replace
from functools import partial
from threading import Event, Lock, Thread

from index.errors import safe_cause
from index.store.index import Index
from index.write.outbox import Outbox
from ingest.slack.changes import SlackChange
from ingest.slack.live.source import SlackSource
from ingest.slack.settings import SlackSettings
from sunbae.configuration import Configuration
from sunbae.questions.queue import QuestionQueue
from sunbae.syncing import plan_sync, resolve_readers, review_curation

# Changes are collected for this long, so that a busy thread is read once, not once per message.
_BATCH_SECONDS = 2.0
# A change that has failed this many times is left to the next sync.
_MAX_ATTEMPTS = 4

log = logging.getLogger(__name__)


class LiveIndexer:
    """Stores and embeds Slack's changes in the background. The caller starts `threads`."""

    def __init__(
        self, index: Index, config: Configuration, queue: QuestionQueue, token_env: str, stop: Event
    ) -> None:
        self._index, self._config, self._queue = index, config, queue
        self._token_env, self._stop = token_env, stop
        self._lock = Lock()
        # The changes still to be stored, each with how often it has failed.
        self._waiting: Counter[SlackChange] = Counter()
        self._stored = Event()
        # Storing and embedding have a thread each, so that a backlog of embedding does not delay a
        # new message's entry into the keyword index.
        self.threads = [
            Thread(target=work, daemon=True) for work in (self._store_loop, self._embed_loop)
        ]

    def add_change(self, change: SlackChange) -> None:
        """Queue a change for the next batch."""
        with self._lock:
            self._waiting[change] = 0

    def _store_loop(self) -> None:
        """Store the waiting changes in batches, backing off after a failed batch."""
        pause = _BATCH_SECONDS
        while not self._stop.wait(pause):
            with self._lock:
                batch, self._waiting = self._waiting, Counter()
            pause = _BATCH_SECONDS
            if batch and not self._store_changes(list(batch)):
                pause *= 2 ** (1 + min(batch.values()))
                with self._lock:
                    again = {c: n + 1 for c, n in batch.items() if n + 1 < _MAX_ATTEMPTS}
                    self._waiting = Counter(again | self._waiting)

    def _store_changes(self, changes: list[SlackChange]) -> bool:
        """Apply the changes to every source that uses the bot's token. False if any failed."""
        config = self._config
        sources = {
            name: partial(SlackSource, name, settings, config.environ, changes)
            for name, settings in config.settings.sources.items()
            if isinstance(settings, SlackSettings) and settings.token_env == self._token_env
        }
        try:
            sync = replace(plan_sync(self._index, config, stop=self._stop), sources=sources)
            stored = [sync.patch(name) for name in sources]
            resolve_readers(self._index.catalog, config.home)
            review_curation(self._index)
            return all(stored)
        except Exception as error:
            self._warn(error)
            return False
        finally:
            self._stored.set()

    def _embed_loop(self) -> None:
        """Embed the pending chunks after each batch, pausing while questions are answered."""
        while not self._stop.is_set():
            if self._stored.wait(0.5):
                self._stored.clear()
                try:
                    Outbox(self._index).drain(
                        self._stop, lambda _: self._queue.pause_for_questions()
                    )
                except Exception as error:
                    self._warn(error)

    def _warn(self, error: Exception) -> None:
        if not self._stop.is_set():
            log.debug("The cause:", exc_info=True)
            log.warning("A change in Slack could not be indexed yet: %s", safe_cause(error))
