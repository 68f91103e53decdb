"""Crawling one channel: all of its history, and the replies of the threads that changed.

A new reply does not move its parent in the history, and a deleted message just disappears. So every
sync lists the whole history, which is cheap, and compares it with the records. An interrupted crawl
resumes in the same way.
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
# User ids that are never looked up.
_NO_LOOKUP = frozenset(("", "USLACKBOT"))
# The field values that mark a message as coming from the API and not from an export.
_FROM_API = MappingProxyType({"export": "", "reading": 0})
# The page size to which Slack limits apps that are distributed outside its Marketplace.
RESTRICTED_PAGE_SIZE = 15


def now() -> int:
    """Return the current time in microseconds, the unit of a stored `ts`."""
    return time.time_ns() // 1000


class ChannelCrawl:
    """One sync's crawl of one channel, back to `since`. With `full`, every thread is fetched."""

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
        # Give `latest` too: with `oldest` alone, Slack pages forwards in time.
        bounds = {"oldest": as_ts(since - 1), "latest": as_ts(END_OF_TIME)} if since > 0 else {}
        self._pages = api.pages(
            "conversations.history", "messages", channel=self._channel.id, **bounds
        )
        # Whether more pages remain, and whether the pages so far have come newest first.
        self._more, self._in_order = True, True
        # Stored messages that the listing lacks. They count as deleted once it is complete.
        self._absent: set[int] = set()
        # Threads whose replies could not be fetched, which this crawl does not try again.
        self._failed: set[int] = set()
        self._looked_up_users: set[str] = set()
        self._problem: Event | None = None
        self._listed = self._newest = 0
        # The oldest `ts` listed so far. An older message that was not listed may still exist.
        self.oldest = END_OF_TIME
        # Whether Slack limits this app to pages of `RESTRICTED_PAGE_SIZE`.
        self.is_restricted = False
        # How many of the listed top-level messages have been processed.
        self.done = 0

    @property
    def total(self) -> int:
        """The number of top-level messages. It is extrapolated until all are listed."""
        start = max(self._channel.created, self._since)
        if not (self._more and 0 < start < self.oldest < self._newest):
            return self._listed
        return self._listed * (self._newest - start) // (self._newest - self.oldest)

    def list_page(self) -> None:
        """Fetch and store a page of history. After the last one, mark absent messages deleted."""
        try:
            page, self._more = next(self._pages)
        except SlackRequestError as error:
            self._more, self._problem = False, self._listing_problem(error)
            return
        self.is_restricted |= self._more and len(page) == RESTRICTED_PAGE_SIZE
        if messages := self._parse_page(page):
            first, last = min(messages), max(messages)
            self._in_order &= last < self.oldest
            self._listed += sum(ts < self.oldest for ts in messages)
            self._newest = max(self._newest, last)
            # Record the span first, so that an export imported meanwhile adds nothing to it.
            self._store.keep_listed_span(first, max(self._started, self._newest))
            unlisted = self._store.threads(first, self.oldest - 1)
            self._absent.update(t.ts for t in unlisted if t.ts not in messages and _exists(t))
            self._absent -= messages.keys()
            self._store.keep(messages.values())
            self.oldest = min(self.oldest, first)
        if not self._more:
            for ts in self._absent:
                self._store.keep([Message(ts=ts, subtype=DELETED)], self._store.thread(ts).replies)
                self._store.keep_read_state(ts, None)

    def steps(self) -> Iterator[PublishStep]:
        """Yield the crawl's steps, newest first. Call `list_page` once before this."""
        was_fully_listed = not self._more
        yield from self.publisher.steps(self._threads(), self.refresh)
        if not self._in_order:
            yield from self.publisher.steps(publish=self.refresh)
        elif not was_fully_listed:
            # Absent messages were published before they were known to be deleted. Publish again.
            published_until = -1
            for ts in sorted(self._absent):
                if ts > published_until:
                    first, published_until = self.publisher.span_between_pauses(ts)
                    yield PublishStep(0, self.publisher.publish_span(first, published_until))
        if self._problem:
            yield PublishStep(0, [self._problem])

    def read_document(self, ts: int) -> Iterator[Event]:
        """Read and publish the document at `ts`.

        It lists only as much history as that needs, and fetches no other thread's replies.
        """
        # If a stored message is absent, list to the end: only that shows that it was deleted.
        while self._more and (
            self.oldest > self.publisher.span_between_pauses(ts)[0] or self._absent
        ):
            self.list_page()
        if self._problem:
            yield self._problem
            return
        if (thread := self._store.thread(ts)).has_replies:
            yield from self.refresh(thread, force=True)
        # A first reply takes its parent out of a conversation, which changes its neighbours.
        yield from self.publisher.publish_span(*self.publisher.span_between_pauses(ts))

    def refresh(self, thread: Thread, *, force: bool = False) -> Iterator[Event]:
        """Publish a thread, first fetching its replies if they have changed or `force` is set."""
        is_listed = thread.ts >= self.oldest and thread.ts not in self._absent
        if (parent := thread.parent) and is_listed and thread.ts not in self._failed:
            read_state = self._store.read_state(parent.ts)
            try:
                if (
                    force
                    or self._full
                    or not _replies_are_current(parent, thread.replies, read_state)
                ):
                    thread = self._fetch_replies(parent, thread)
                elif read_state is None:
                    # An export's replies match the parent, so adopt them without a request.
                    adopted = (r.model_copy(update=_FROM_API) for r in thread.replies)
                    thread = self._store_replies(parent, list(adopted), [])
            except SlackRequestError as error:
                self._failed.add(parent.ts)
                renderer = self.publisher.renderer
                kind = Skipped if error.code == "thread_not_found" else Failed
                title, url = f"A thread in {self._channel.label}", renderer.permalink(parent.ts)
                yield kind(renderer.id(parent.ts), str(error), title, url)
        yield from self.publisher.publish_thread(thread)

    def _threads(self) -> Iterator[Thread]:
        """Yield the stored threads, newest first, listing further pages as they are needed."""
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

    def _fetch_replies(self, parent: Message, thread: Thread) -> Thread:
        """Fetch and store a thread's replies, and return the thread as stored."""
        arguments = {"channel": self._channel.id, "ts": as_ts(parent.ts)}
        try:
            found = self._parse_page(
                list(self._api.objects("conversations.replies", "messages", **arguments))
            )
        except SlackRequestError as error:
            if error.code != "thread_not_found" or parent.reply_count:
                raise
            found = {parent.ts: parent}
        if not found:
            raise SlackRequestError(
                "", "Slack sent the thread without messages; the next sync tries again."
            )
        found.pop(parent.ts, None)
        in_thread = {"thread": parent.ts}
        replies = [message.model_copy(update=in_thread) for message in found.values()]
        return self._store_replies(
            parent, replies, [old for old in thread.replies if old.ts not in found]
        )

    def _store_replies(
        self, parent: Message, replies: list[Message], gone: list[Message]
    ) -> Thread:
        self._store.keep(replies, gone)
        counts = {"reply_count": parent.reply_count, "latest_reply": parent.latest_reply}
        read_state = ThreadReadState(at=now(), kept=len(replies), **counts)
        self._store.keep_read_state(
            parent.ts, read_state if replies or parent.reply_count else None
        )
        # Read back, because only what is stored has been masked.
        return self._store.thread(parent.ts)

    def _parse_page(self, page: list[Json]) -> dict[int, Message]:
        """Parse a page into messages by `ts`, and look up any author who is not known yet."""
        found = (parse_message(raw, self._may_quote) for raw in page if isinstance(raw, dict))
        messages = {message.ts: message for message in found if message}
        for id in (
            {message.user for message in messages.values()} - self._looked_up_users - _NO_LOOKUP
        ):
            if self._directory.user(id) is None:
                self._looked_up_users.add(id)
                with suppress(SlackRequestError):
                    user = part(self._api.call("users.info", user=id), "user")
                    self._directory.keep_users([User.of(user | {"id": id}, live=True)])
        self._store.hold(messages.values())
        return {ts: self._directory.without_own_text(message) for ts, message in messages.items()}

    def _listing_problem(self, error: SlackRequestError) -> Event:
        """Return the problem to report when a channel's history cannot be listed."""
        subject, label = slack_id(self._channel.id), self._channel.label
        if error.code in ("not_in_channel", "channel_not_found"):
            return Skipped(subject, NOT_A_MEMBER.format(label), label)
        if error.code == "is_archived":
            return Skipped(subject, ARCHIVED.format(label), label)
        return Failed(subject, str(error), label)


def _exists(thread: Thread) -> bool:
    return any(message.subtype != DELETED for message in thread.messages)


def _replies_are_current(
    parent: Message, replies: tuple[Message, ...], read_state: ThreadReadState | None
) -> bool:
    """Whether the stored replies are up to date, judging by the parent's count and latest reply."""
    reported = (parent.reply_count, parent.latest_reply)
    if read_state:
        return (*reported, len(replies)) == (
            read_state.reply_count,
            read_state.latest_reply,
            read_state.kept,
        )
    return bool(replies) and reported == (len(replies), replies[-1].ts)
