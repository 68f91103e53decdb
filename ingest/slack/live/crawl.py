"""Crawling one channel: all of its history, and the replies of the threads that changed.

A reply does not move its parent and a deletion leaves no trace, so every sync lists the whole
history, which is cheap, and compares it with the records. That is also how a crawl resumes.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import MappingProxyType

from index.links import slack_id
from ingest.slack.api.client import SlackApi, SlackRequestError
from ingest.slack.fields import END_OF_TIME, Json, as_ts, part
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.slack.records.message import DELETED, Message, Thread, parse_message
from ingest.slack.records.people import User
from ingest.slack.records.store import ThreadReadState
from ingest.slack.render.publisher import ChannelPublisher, PublishStep
from ingest.source import Event, Failed, Skipped

NOT_A_MEMBER = "The app is not a member of {}; invite it with /invite @Sunbae."
ARCHIVED = "{} is archived, so the app cannot read it; add an export for what is not indexed yet."
_NOBODY = frozenset(("", "USLACKBOT"))
_FROM_API = MappingProxyType({"export": "", "reading": 0})
# The page size of apps that are distributed outside the Slack Marketplace.
_RATIONED_PAGE = 15


def now() -> int:
    return time.time_ns() // 1000


class ChannelCrawl:
    def __init__(
        self,
        api: SlackApi,
        directory: WorkspaceDirectory,
        publisher: ChannelPublisher,
        since: int,
        full: bool,
    ) -> None:
        self._api, self._directory, self._since, self._full = api, directory, since, full
        self.publisher, self._store, self._channel = publisher, publisher.store, publisher.channel
        self._may_quote = partial(directory.may_quote, self._channel.id)
        self._started = now()
        # With `oldest` alone Slack pages forwards in time.
        bounds = {"oldest": as_ts(since - 1), "latest": as_ts(END_OF_TIME)} if since > 0 else {}
        self._pages = api.pages(
            "conversations.history", "messages", channel=self._channel.id, **bounds
        )
        self._more, self._in_order = True, True
        self._absent: set[int] = set()
        self._failed: set[int] = set()
        self._strangers: set[str] = set()
        self._problem: Event | None = None
        self._listed = self._newest = 0
        # Absence proves nothing before the oldest message that Slack has listed.
        self.oldest = END_OF_TIME
        self.is_rationed = False
        self.done = 0

    @property
    def total(self) -> int:
        """How many top-level messages there are, guessed from their pace until all are listed."""
        start = max(self._channel.created, self._since)
        if not (self._more and 0 < start < self.oldest < self._newest):
            return self._listed
        return self._listed * (self._newest - start) // (self._newest - self.oldest)

    def list_page(self) -> None:
        try:
            page, self._more = next(self._pages)
        except SlackRequestError as refusal:
            self._more, self._problem = False, self._explain(refusal)
            return
        self.is_rationed |= self._more and len(page) == _RATIONED_PAGE
        if messages := self._slim(page):
            first, last = min(messages), max(messages)
            self._in_order &= last < self.oldest
            self._listed += sum(ts < self.oldest for ts in messages)
            self._newest = max(self._newest, last)
            # First, so that an export that is being read meanwhile keeps out of this span.
            self._store.keep_listed(first, max(self._started, self._newest))
            unlisted = self._store.threads(first, self.oldest - 1)
            self._absent.update(t.ts for t in unlisted if t.ts not in messages and _exists(t))
            self._absent -= messages.keys()
            self._store.keep(messages.values())
            self.oldest = min(self.oldest, first)
        if not self._more:
            for ts in self._absent:
                self._store.keep([Message(ts=ts, subtype=DELETED)], self._store.thread(ts).replies)
                self._store.keep_reading(ts, None)

    def steps(self) -> Iterator[PublishStep]:
        """The crawl, newest first. It goes on from a first `list_page`."""
        was_whole = not self._more
        yield from self.publisher.steps(self._threads(), self.refresh)
        if not self._in_order:
            yield from self.publisher.steps(publish=self.refresh)
        elif not was_whole:
            # These were published before the end of the listing proved them deleted.
            done = -1
            for ts in sorted(self._absent):
                if ts > done:
                    first, done = self.publisher.burst(ts)
                    yield PublishStep(0, self.publisher.between(first, done))
        if self._problem:
            yield PublishStep(0, [self._problem])

    def one(self, ts: int) -> Iterator[Event]:
        """Reads the document at `ts`, fetching no other thread."""
        # Only a whole listing proves a deletion.
        while self._more and (self.oldest > self.publisher.burst(ts)[0] or self._absent):
            self.list_page()
        if self._problem:
            yield self._problem
            return
        if (thread := self._store.thread(ts)).has_replies:
            yield from self.refresh(thread, force=True)
        # A first reply takes its parent out of a conversation, which changes its neighbours.
        yield from self.publisher.between(*self.publisher.burst(ts))

    def refresh(self, thread: Thread, *, force: bool = False) -> Iterator[Event]:
        """Publishes a thread, after reading its replies if they have changed."""
        is_listed = thread.ts >= self.oldest and thread.ts not in self._absent
        if (parent := thread.parent) and is_listed and thread.ts not in self._failed:
            reading = self._store.reading(parent.ts)
            try:
                if force or self._full or not _matches(parent, thread.replies, reading):
                    thread = self._fetch(parent, thread)
                elif reading is None:
                    adopted = (r.model_copy(update=_FROM_API) for r in thread.replies)
                    thread = self._keep(parent, list(adopted), [])
            except SlackRequestError as refusal:
                self._failed.add(parent.ts)
                renderer = self.publisher.renderer
                kind = Skipped if refusal.code == "thread_not_found" else Failed
                title, url = f"A thread in {self._channel.label}", renderer.permalink(parent.ts)
                yield kind(renderer.id(parent.ts), str(refusal), title, url)
        yield from self.publisher.thread(thread)

    def _threads(self) -> Iterator[Thread]:
        last = END_OF_TIME
        while True:
            first = self.oldest if self._more else 0
            for thread in self._store.newest_first(first, last):
                self.done += thread.ts >= self.oldest
                yield thread
            if not self._more:
                return
            last = first - 1
            self.list_page()

    def _fetch(self, parent: Message, thread: Thread) -> Thread:
        place = {"channel": self._channel.id, "ts": as_ts(parent.ts)}
        try:
            found = self._slim(
                list(self._api.objects("conversations.replies", "messages", **place))
            )
        except SlackRequestError as refusal:
            if refusal.code != "thread_not_found" or parent.reply_count:
                raise
            found = {parent.ts: parent}
        if not found:
            raise SlackRequestError(
                "", "Slack sent the thread without messages; the next sync tries again."
            )
        found.pop(parent.ts, None)
        in_thread = {"thread": parent.ts}
        replies = [message.model_copy(update=in_thread) for message in found.values()]
        return self._keep(parent, replies, [old for old in thread.replies if old.ts not in found])

    def _keep(self, parent: Message, replies: list[Message], gone: list[Message]) -> Thread:
        self._store.keep(replies, gone)
        counts = {"reply_count": parent.reply_count, "latest_reply": parent.latest_reply}
        reading = ThreadReadState(at=now(), kept=len(replies), **counts)
        self._store.keep_reading(parent.ts, reading if replies or parent.reply_count else None)
        # Read back, because only what is stored has been masked.
        return self._store.thread(parent.ts)

    def _slim(self, page: list[Json]) -> dict[int, Message]:
        found = (parse_message(raw, self._may_quote) for raw in page if isinstance(raw, dict))
        messages = {message.ts: message for message in found if message}
        for id in {message.user for message in messages.values()} - self._strangers - _NOBODY:
            if self._directory.user(id) is None:
                self._strangers.add(id)
                with suppress(SlackRequestError):
                    user = part(self._api.call("users.info", user=id), "user")
                    self._directory.keep_users([User.of(user | {"id": id}, live=True)])
        return messages

    def _explain(self, refusal: SlackRequestError) -> Event:
        subject, label = slack_id(self._channel.id), self._channel.label
        if refusal.code in ("not_in_channel", "channel_not_found"):
            return Skipped(subject, NOT_A_MEMBER.format(label), label)
        if refusal.code == "is_archived":
            return Skipped(subject, ARCHIVED.format(label), label)
        return Failed(subject, str(refusal), label)


def _exists(thread: Thread) -> bool:
    return any(message.subtype != DELETED for message in thread.messages)


def _matches(
    parent: Message, replies: tuple[Message, ...], reading: ThreadReadState | None
) -> bool:
    """Whether the parent's account of its replies fits those that are kept."""
    said = (parent.reply_count, parent.latest_reply)
    if reading:
        return (*said, len(replies)) == (reading.reply_count, reading.latest_reply, reading.kept)
    return bool(replies) and said == (len(replies), replies[-1].ts)
