"""The source that reads a Slack workspace through its API."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime, time
from itertools import groupby

from index.errors import UsageError
from index.links import parse_id, person_id
from ingest.slack.api.client import MissingScope, SlackApi, SlackRequestError
from ingest.slack.api.download import Downloader
from ingest.slack.changes import SlackChange
from ingest.slack.fields import SECOND, Json, part, stamp, text
from ingest.slack.live.attachments import ChannelAttachments, list_canvases, why_unreadable
from ingest.slack.live.channel_selection import ChannelSelection
from ingest.slack.live.crawl import ChannelCrawl, now
from ingest.slack.live.reread import due_threads
from ingest.slack.records.channels import Channel
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.slack.records.message import Message
from ingest.slack.records.people import User, person_document
from ingest.slack.render.documents import ChannelRenderer
from ingest.slack.render.publisher import ChannelPublisher, newest_first
from ingest.slack.settings import SlackSettings
from ingest.source import Event, Failed, ProblemsCleared, Progress, Skipped, SyncContext

_RESTRICTED_APP = (
    "Slack gives this app 15 messages a request and one request a minute, as it does every app "
    "distributed outside its Marketplace; create your own internal app from Sunbae's manifest "
    "and leave its distribution off, or load the history from an export."
)
_UNSHARED_CANVASES = (
    "Canvases that are in no channel have no known audience; share one in a channel to index it."
)
# Progress is reported one step less often for every this many channels.
_CHANNELS_PER_PROGRESS_STEP = 20

log = logging.getLogger(__name__)


class SlackSource:
    """Reads a workspace through the API. Given `changes`, it reads only what they name."""

    live = True

    def __init__(
        self,
        name: str,
        settings: SlackSettings,
        environ: Mapping[str, str],
        changes: Sequence[SlackChange] = (),
    ) -> None:
        self._name, self._settings, self._changes = name, settings, changes
        self._token = environ.get(settings.token_env, "").strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            fault = "holds characters that no token has" if self._token else "is not set"
            raise UsageError(
                f"{settings.token_env} {fault}; put the Slack app's Bot User OAuth Token in it, "
                "in the environment or the home's .env file."
            )
        self._api: SlackApi | None = None

    @property
    def requests(self) -> int:
        return self._api.requests if self._api else 0

    def read(self, sync: SyncContext) -> Iterator[Event]:
        if sync.only and parse_id(sync.only).service != "slack":
            return
        self._api = api = SlackApi(self._settings, self._token, sync.stop, sync.share)
        identity = api.call("auth.test")
        # A user token (xoxp) belongs to a person, whose messages are not Sunbae's answers.
        if not self._token.startswith("xoxp"):
            WorkspaceDirectory(sync.state).keep_own(
                (text(identity, "user_id"), text(identity, "bot_id"))
            )
        with closing(Downloader(api, self._settings.base_url, self._token)) as downloader:
            attachments = ChannelAttachments(api, downloader, sync.files, sync.full)
            workspace = _Workspace(self._name, self._settings, sync, api, attachments, identity)
            if self._changes:
                yield from workspace.read_changes(self._changes)
            elif sync.files.scans:
                yield from workspace.read_scans()
            else:
                yield from workspace.read_document(sync.only) if sync.only else workspace.read_all()


class _Workspace:
    """One sync's pass over a workspace."""

    def __init__(
        self,
        name: str,
        settings: SlackSettings,
        sync: SyncContext,
        api: SlackApi,
        attachments: ChannelAttachments,
        identity: Json,
    ) -> None:
        self._name, self._settings, self._sync = name, settings, sync
        self._api, self._attachments = api, attachments
        self._url = text(identity, "url").rstrip("/") or "https://slack.com"
        self._team = text(identity, "team_id")
        self._directory = WorkspaceDirectory(sync.state)
        self._selection = ChannelSelection(
            api, settings, sync.state, self._directory, self._publisher
        )

    def read_all(self) -> Iterator[Event]:
        """Read the people, channels, messages and files of the whole workspace."""
        started = now()
        yield from self._read_people()
        yield from self._selection.select_channels(self._team)
        crawls = [self._crawl(publisher) for publisher in self._selection.readable]
        yield from self._read_messages(crawls)
        due = due_threads(crawls, self._settings.reread, started)
        for done, (crawl, ts) in enumerate(due):
            yield Progress(done, len(due), "threads read again")
            yield from crawl.refresh(crawl.publisher.store.thread(ts), force=True)
        yield from self._list_canvases()
        for crawl in crawls:
            yield from self._attachments.read(crawl.publisher, crawl.oldest)
            yield from crawl.publisher.publish_files(why_unreadable)
            yield from crawl.publisher.report_left_out()
        for publisher in self._selection.dormant:
            for step in publisher.steps():
                yield from step.events
            yield from publisher.publish_files(why_unreadable)
            yield from publisher.report_left_out()

    def read_document(self, id: str) -> Iterator[Event]:
        """Read the person, thread, conversation or file with this document id."""
        _, channel, rest = parsed = parse_id(id)
        if parsed.user:
            yield from self._keep_people([part(self._api.call("users.info", user=rest), "user")])
            return
        yield from self._selection.select_channels(self._team, only=channel)
        for publisher in self._selection.readable:
            if ts := stamp({"ts": rest}, "ts"):
                yield from self._crawl(publisher).read_document(ts)
            else:
                yield from self._attachments.read(publisher, 0, only=id)
                yield from publisher.publish_files(why_unreadable)

    def read_scans(self) -> Iterator[Event]:
        """Download again the files that wait for OCR."""
        files = self._sync.files
        for channel, ids in groupby(sorted(files.scans), lambda id: parse_id(id).channel):
            if any(map(files.runs_ocr, ids)):
                self._selection.readable.clear()
                yield from self._selection.select_channels(self._team, only=channel)
                for publisher in self._selection.readable:
                    yield from self._attachments.read(publisher, 0)
                    yield from publisher.publish_files(why_unreadable)

    def read_changes(self, changes: Sequence[SlackChange]) -> Iterator[Event]:
        """Read what Slack's events say has changed.

        Events can arrive late or twice, so the content is fetched and not taken from them.
        """
        for user in {change.user for change in changes} - {""}:
            yield from self.read_document(person_id(user))
        for channel in dict.fromkeys(change.channel for change in changes if change.channel):
            self._selection.readable.clear()
            yield from self._selection.select_channels(self._team, only=channel)
            message_changes = [
                change for change in changes if change.channel == channel and change.ts
            ]
            for publisher in self._selection.readable if message_changes else ():
                yield from self._read_message_changes(self._crawl(publisher), message_changes)

    def _read_message_changes(
        self, crawl: ChannelCrawl, changes: list[SlackChange]
    ) -> Iterator[Event]:
        publisher = crawl.publisher
        # Trust an event for a deletion: a listing cannot show it if the message was older than all
        # that Slack still lists.
        gone = [Message(ts=c.ts, thread=c.thread) for c in changes if c.deleted]
        publisher.store.keep([], gone)
        for ts in sorted({change.thread or change.ts for change in changes}, reverse=True):
            yield from crawl.read_document(ts)
        if any(change.has_files or change.deleted for change in changes):
            yield from self._attachments.read(publisher, min(change.ts for change in changes))
            yield from publisher.publish_files(why_unreadable)

    def _read_people(self) -> Iterator[Event]:
        yield ProblemsCleared("slack:users")
        try:
            for page, _ in self._api.pages("users.list", "members"):
                yield from self._keep_people(page)
        except SlackRequestError as error:
            yield Failed("slack:users", str(error), "People")

    def _keep_people(self, page: list[Json]) -> Iterator[Event]:
        users = [User.of(raw, live=True) for raw in page if text(raw, "id")]
        self._directory.keep_users(users)
        yield from (person_document(u, self._name, self._url) for u in users if not u.is_bot)

    def _read_messages(self, crawls: list[ChannelCrawl]) -> Iterator[Event]:
        """Crawl all channels together, newest messages first."""
        yield ProblemsCleared("slack:limit")
        warned = False
        for done, crawl in enumerate(crawls):
            yield Progress(done, len(crawls), "channels")
            crawl.list_page()
            if crawl.is_restricted and not warned:
                warned = True
                # Log it too, because such a crawl may take days to reach its report.
                log.warning(_RESTRICTED_APP)
                yield Skipped("slack:limit", _RESTRICTED_APP, "Slack's rate limit")
        for number, step in enumerate(newest_first(crawl.steps() for crawl in crawls)):
            # With many channels, summing their progress at every step would cost more than the
            # step.
            if number % (1 + len(crawls) // _CHANNELS_PER_PROGRESS_STEP) == 0:
                done, total = sum(c.done for c in crawls), sum(c.total for c in crawls)
                yield Progress(min(done, total), total, "messages")
            yield from step.events

    def _list_canvases(self) -> Iterator[Event]:
        """Store each readable channel's list of canvases."""
        yield ProblemsCleared("slack:canvases")
        try:
            found = list_canvases(self._api)
        except (SlackRequestError, MissingScope) as error:
            # Slack may not offer this listing. Canvases shared in messages are read without it.
            is_refused = isinstance(error, MissingScope) or error.code.startswith("unknown_")
            yield (Skipped if is_refused else Failed)("slack:canvases", str(error), "Canvases")
            return
        if unshared := found.get(""):
            yield Skipped("slack:canvases", _UNSHARED_CANVASES, "Canvases", count=len(unshared))
        for publisher in self._selection.readable:
            publisher.store.keep_canvases(found.get(publisher.channel.id, ()))

    def _publisher(self, channel: Channel) -> ChannelPublisher:
        renderer = ChannelRenderer(
            self._name, self._url, channel, self._directory, self._settings.bots
        )
        return ChannelPublisher(self._sync.state, renderer)

    def _crawl(self, publisher: ChannelPublisher) -> ChannelCrawl:
        day = self._settings.since
        since = int(datetime.combine(day, time(), UTC).timestamp()) * SECOND if day else 0
        return ChannelCrawl(self._api, self._directory, publisher, since, self._sync.full)
