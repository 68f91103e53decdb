"""From a channel's records to events.

Documents are derived anew each time and the engine drops the unchanged ones. So no cursor can
call a document done too early, and a new name, audience or renderer needs no request.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from index.links import slack_id
from ingest.slack.records.message import DELETED, Message, Thread
from ingest.slack.records.store import ChannelStore, SharedFile
from ingest.slack.render.documents import PAUSE, ChannelRenderer, conversations
from ingest.source import Event, ProblemsCleared, Removed, Skipped
from ingest.source_state import SourceState

_ASKED = "Questions to Sunbae are left out, unless a colleague joins in."
_GONE = "Deleted files are left out."
_HIDDEN = "Slack hides files that are past the free plan's limit; upgrade to read them."


@dataclass(frozen=True, slots=True)
class PublishStep:
    """Work that belongs to a moment of a channel's history, and is done as it is iterated."""

    ts: int
    events: Iterable[Event]


def newest_first(channels: Iterable[Iterator[PublishStep]]) -> Iterator[PublishStep]:
    return heapq.merge(*channels, key=lambda step: step.ts, reverse=True)


class ChannelPublisher:
    def __init__(self, state: SourceState, renderer: ChannelRenderer) -> None:
        self._state = state
        self.renderer, self.channel = renderer, renderer.channel
        self.store = ChannelStore(state, self.channel.id)

    def steps(
        self,
        threads: Iterable[Thread] | None = None,
        publish: Callable[[Thread], Iterator[Event]] | None = None,
    ) -> Iterator[PublishStep]:
        """A step for each thread, newest first, and one for all that lies between two pauses."""
        newest = oldest = 0
        for thread in self.store.newest_first() if threads is None else threads:
            if oldest - thread.ts > PAUSE:
                yield PublishStep(newest, self._conversations(oldest, newest))
                newest = 0
            newest, oldest = newest or thread.ts, thread.ts
            if thread.has_replies:
                yield PublishStep(thread.ts, (publish or self.thread)(thread))
        if newest:
            yield PublishStep(newest, self._conversations(oldest, newest))

    def between(self, first: int, last: int) -> Iterator[Event]:
        for step in self.steps(self.store.newest_first(first, last)):
            yield from step.events

    def burst(self, ts: int) -> tuple[int, int]:
        """The first and last `ts` between the pauses before and after a message."""
        ends = []
        for outward in (self.store.threads(last=ts, reverse=True), self.store.threads(first=ts)):
            end = ts
            for thread in outward:
                if abs(thread.ts - end) > PAUSE:
                    break
                end = thread.ts
            ends.append(end)
        return ends[0], ends[1]

    def thread(self, thread: Thread) -> Iterator[Event]:
        if not thread.has_replies:
            return
        if shown := [message for message, reason in self._reasons(thread) if reason is None]:
            yield self.renderer.messages("thread", thread.ts, shown)
        else:
            yield from self._remove(self.renderer.id(thread.ts))

    def files(self, why_unread: Callable[[SharedFile], str | None]) -> Iterator[Event]:
        """The files' documents, and an account of the files that have none."""
        subject = f"{slack_id(self.channel.id)}:files"
        yield ProblemsCleared(subject)
        unread: Counter[str | None] = Counter()
        for share in self.store.shares():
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
            elif content.problem:
                yield from self._remove(id)
                yield Skipped(id, content.problem, content.file.title, content.file.permalink)
            else:
                yield self.renderer.file(content, share.message)
                if content.left_out:
                    yield Skipped(id, content.left_out, file.title, file.permalink)
        for reason, count in unread.items():
            if reason:
                yield Skipped(subject, reason, f"Files in {self.channel.label}", count=count)

    def account(self) -> Iterator[Event]:
        """How many of the channel's messages are in no document, for each reason."""
        subject = f"{slack_id(self.channel.id)}:messages"
        yield ProblemsCleared(subject)
        judged = (pair for thread in self.store.threads() for pair in self._reasons(thread))
        reasons = Counter(reason for message, reason in judged if message.subtype != DELETED)
        for reason, count in reasons.items():
            if reason:
                yield Skipped(subject, reason, self.channel.label, count=count)

    def _conversations(self, first: int, last: int) -> Iterator[Event]:
        def shown() -> Iterator[Message]:
            for thread in self.store.threads(first, last):
                if thread.parent and not thread.has_replies:
                    if self._reasons(thread)[0][1] is None:
                        yield thread.parent
                    if self._state.source_of(id := self.renderer.id(thread.ts)):
                        outdated.add(id)

        outdated: set[str] = set()
        starts = set()
        for group in conversations(shown()):
            starts.add(self.renderer.id(group[0].ts))
            yield self.renderer.messages("conversation", group[0].ts, group)
        yield from map(Removed, sorted(outdated - starts))

    def _reasons(self, thread: Thread) -> list[tuple[Message, str | None]]:
        """Each message, and why it is left out. A question to Sunbae would be its own best hit."""
        judged = [(message, self.renderer.why_left_out(message)) for message in thread.messages]
        if all(reason or self.renderer.directory.is_to_us(message) for message, reason in judged):
            return [(message, reason or _ASKED) for message, reason in judged]
        return judged

    def _is_shown(self, message: Message) -> bool:
        return self.renderer.why_left_out(message) is None

    def _remove(self, id: str) -> Iterator[Event]:
        if self._state.source_of(id):
            yield Removed(id)
