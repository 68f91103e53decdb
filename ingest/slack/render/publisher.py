"""Turning a channel's records into events.

Documents are rebuilt from the records each time, and the engine drops the unchanged ones. No cursor
can therefore mark a document as done too early, and a changed name, audience or renderer takes
effect without any request to Slack.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from index.links import slack_id
from ingest.slack.records.message import DELETED, Message, Thread
from ingest.slack.records.store import ChannelStore, SharedFile
from ingest.slack.render.documents import CONVERSATION_GAP, ChannelRenderer, conversations
from ingest.source import Event, ProblemsCleared, Removed, Skipped, report_unread_parts
from ingest.source_state import SourceState

_QUESTION_TO_SUNBAE = "Questions to Sunbae are left out, unless a colleague joins in."
_GONE = "Deleted files are left out."
_HIDDEN = "Slack hides files that are past the free plan's limit; upgrade to read them."


@dataclass(frozen=True, slots=True)
class PublishStep:
    """The events for the point `ts` in a channel's history. The work is done as they are read."""

    ts: int
    events: Iterable[Event]


def newest_first(channels: Iterable[Iterator[PublishStep]]) -> Iterator[PublishStep]:
    """Merge several channels' steps, so that the newest messages of all are indexed first."""
    return heapq.merge(*channels, key=lambda step: step.ts, reverse=True)


class ChannelPublisher:
    """Yields the documents, removals and problems that follow from one channel's records."""

    def __init__(self, state: SourceState, renderer: ChannelRenderer) -> None:
        self._state = state
        self.renderer, self.channel = renderer, renderer.channel
        self.store = ChannelStore(state, self.channel.id)

    def steps(
        self,
        threads: Iterable[Thread] | None = None,
        publish: Callable[[Thread], Iterator[Event]] | None = None,
    ) -> Iterator[PublishStep]:
        """Yield a step for each thread, and for each run of messages between two pauses.

        `threads` must be newest first, and defaults to all that are stored. `publish` yields a
        thread's events, and defaults to `publish_thread`.
        """
        newest = oldest = 0
        for thread in self.store.newest_first() if threads is None else threads:
            if oldest - thread.ts > CONVERSATION_GAP:
                yield PublishStep(newest, self._conversations(oldest, newest))
                newest = 0
            newest, oldest = newest or thread.ts, thread.ts
            if thread.has_replies:
                yield PublishStep(thread.ts, (publish or self.publish_thread)(thread))
        if newest:
            yield PublishStep(newest, self._conversations(oldest, newest))

    def publish_span(self, first: int, last: int) -> Iterator[Event]:
        """Yield the events for the threads and conversations from `first` to `last`."""
        for step in self.steps(self.store.newest_first(first, last)):
            yield from step.events

    def span_between_pauses(self, ts: int) -> tuple[int, int]:
        """Return the first and last `ts` of the run of messages around `ts` that has no pause."""
        ends = []
        for outward in (self.store.threads(last=ts, reverse=True), self.store.threads(first=ts)):
            end = ts
            for thread in outward:
                if abs(thread.ts - end) > CONVERSATION_GAP:
                    break
                end = thread.ts
            ends.append(end)
        return ends[0], ends[1]

    def publish_thread(self, thread: Thread) -> Iterator[Event]:
        """Yield a thread's document, or its removal if all of its messages are left out."""
        if not thread.has_replies:
            return
        if shown := [message for message, reason in self._with_reasons(thread) if reason is None]:
            yield self.renderer.messages_document("thread", thread.ts, shown)
        else:
            yield from self._remove(self.renderer.id(thread.ts))

    def publish_files(self, why_unread: Callable[[SharedFile], str | None]) -> Iterator[Event]:
        """Yield the files' documents, and report the files that have none.

        `why_unread` gives the reason to report for a file that has not been read, or None.
        """
        subject = f"{slack_id(self.channel.id)}:files"
        yield ProblemsCleared(subject)
        unread: Counter[str | None] = Counter()
        for share in self.store.shared_files():
            id, file, content = self.renderer.file_id(share.id), share.file, share.content
            is_left_out = share.message is not None and not self._is_shown(share.message)
            if file is None or file.mode == "tombstone" or is_left_out:
                yield ProblemsCleared(id)
                yield from self._remove(id)
                if content:
                    self.store.keep_content(share.id, None)
                unread[_GONE if file and not is_left_out else None] += 1
            elif content is None:
                unread[_HIDDEN if file.mode == "hidden_by_limit" else why_unread(share)] += 1
            else:
                if content.problem or (content.waits and not content.markdown):
                    yield from self._remove(id)
                else:
                    yield self.renderer.file_document(content, share.message)
                why, shown = content.problem or content.left_out, content.file
                problem = Skipped(id, why, shown.title, shown.permalink)
                yield from report_unread_parts(problem, id if content.waits else None)
        for reason, count in unread.items():
            if reason:
                yield Skipped(subject, reason, f"Files in {self.channel.label}", count=count)

    def report_left_out(self) -> Iterator[Event]:
        """Report how many of the channel's messages are in no document, for each reason."""
        subject = f"{slack_id(self.channel.id)}:messages"
        yield ProblemsCleared(subject)
        pairs = (pair for thread in self.store.threads() for pair in self._with_reasons(thread))
        reasons = Counter(reason for message, reason in pairs if message.subtype != DELETED)
        for reason, count in reasons.items():
            if reason:
                yield Skipped(subject, reason, self.channel.label, count=count)

    def _conversations(self, first: int, last: int) -> Iterator[Event]:
        """Yield the conversations in a span, and remove those whose first message has changed."""

        def shown() -> Iterator[Message]:
            for thread in self.store.threads(first, last):
                if thread.parent and not thread.has_replies:
                    if self._with_reasons(thread)[0][1] is None:
                        yield thread.parent
                    if self._state.source_of(id := self.renderer.id(thread.ts)):
                        outdated.add(id)

        outdated: set[str] = set()
        starts = set()
        for group in conversations(shown()):
            starts.add(self.renderer.id(group[0].ts))
            yield self.renderer.messages_document("conversation", group[0].ts, group)
        yield from map(Removed, sorted(outdated - starts))

    def _with_reasons(self, thread: Thread) -> list[tuple[Message, str | None]]:
        """Pair each message with the reason that it is left out, or None.

        A thread with nothing but questions to Sunbae is left out whole. Otherwise a question would
        be the best hit in the search for its own answer.
        """
        pairs = [(message, self.renderer.why_left_out(message)) for message in thread.messages]
        if all(
            reason or self.renderer.directory.mentions_sunbae(message) for message, reason in pairs
        ):
            return [(message, reason or _QUESTION_TO_SUNBAE) for message, reason in pairs]
        return pairs

    def _is_shown(self, message: Message) -> bool:
        return self.renderer.why_left_out(message) is None

    def _remove(self, id: str) -> Iterator[Event]:
        if self._state.source_of(id):
            yield Removed(id)
