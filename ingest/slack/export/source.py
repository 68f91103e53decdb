"""The source that reads a Slack export, zipped or unpacked."""

import time
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from index.document import Document
from index.errors import SunbaeError, UsageError
from index.links import parse_id, slack_id
from ingest.archive import ArchiveEntry, fingerprint, open_archive
from ingest.slack.export.importer import ChannelImporter
from ingest.slack.export.layout import CURSOR, ExportLayout, read_list, top_folder
from ingest.slack.fields import strings, text
from ingest.slack.records.channels import Channel, unmatched_names
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.slack.records.membership import members_from_export
from ingest.slack.records.people import User, person_document
from ingest.slack.render.documents import ChannelRenderer
from ingest.slack.render.publisher import ChannelPublisher, newest_first
from ingest.slack.settings import SlackExportSettings
from ingest.source import (
    Audience,
    Checkpoint,
    Event,
    Failed,
    Progress,
    Skipped,
    SyncContext,
    read_whole_export,
)

# Increase this when a code change alters an export's documents, so that exports are read again.
_VERSION = 3
_NO_FILES = "An export holds no file contents; add a live Slack source to index them."
_NO_TEXT = (
    "Canvases, lists and transcripts are not read from an export; a live source reads canvases."
)
_NO_USERS = (
    "The export lacks users.json, so people appear by their ids; add the whole export, as Slack "
    "made it."
)
_UNLISTED = (
    "The export lists no channel with this folder's name; if it is one, add the original ZIP."
)
# The lists in an export that are not indexed, each with the reason to report.
_UNREAD = (
    *((name, "Direct messages are never indexed.") for name in ("dms.json", "mpims.json")),
    *((name, _NO_TEXT) for name in ("canvases.json", "lists.json", "huddle_transcripts.json")),
)


class SlackExportSource:
    """Reads an export, unless neither it nor its settings have changed since the last sync."""

    live = False
    requests = 0

    def __init__(
        self, name: str, settings: SlackExportSettings, environ: Mapping[str, str]
    ) -> None:
        self._name, self._settings = name, settings

    def read(self, sync: SyncContext) -> Iterator[Event]:
        if sync.only and parse_id(sync.only).service != "slack":
            return
        with open_archive(self._settings.path) as entries:
            top = top_folder(entries)
            if top is None:
                raise UsageError(
                    f"{self._settings.path} is not a Slack export: it needs channels.json beside "
                    "users.json or the channels' folders."
                )
            made = max(entry.modified for entry in entries).timestamp()
            export = _Export(self._name, self._settings, sync, ExportLayout(entries, top), made)
            state = [_VERSION, fingerprint(entries), self._settings.model_dump_json()]
            if sync.only:
                found = (e for e in export.events() if isinstance(e, Document | Audience))
                yield from (e for e in found if isinstance(e, Audience) or e.id == sync.only)
            elif (
                sync.full
                or state != sync.state.cursor(CURSOR)
                or export.has_newly_private_channel()
            ):
                yield from read_whole_export(export.events(), CURSOR, state)


class _Export:
    """One pass over an export.

    The cursor `channel:ID` marks an imported channel, and holds whether it was private then.
    """

    def __init__(
        self,
        name: str,
        settings: SlackExportSettings,
        sync: SyncContext,
        layout: ExportLayout,
        made: float,
    ) -> None:
        """`made` is the time of the export's newest file, in seconds since 1970."""
        self._made = made
        self._name, self._settings, self._layout = name, settings, layout
        self._state, self._directory = sync.state, WorkspaceDirectory(sync.state)
        address = urlsplit(settings.workspace_url or "https://slack.com")
        self._url = f"{address.scheme}://{address.netloc}"
        self._import_id = time.time_ns()
        # Each channel's members, since a public channel can be named among `readers`.
        self._members: dict[str, frozenset[str]] = {}

    def has_newly_private_channel(self) -> bool:
        """Whether a channel that was indexed as public has since been found to be private."""
        for key, was_private in self._state.cursors("channel:"):
            channel = self._directory.channel(key.removeprefix("channel:"))
            if channel and channel.private and not was_private:
                return True
        return False

    def events(self) -> Iterator[Event]:
        """Import the whole export into the records, and yield its documents and problems."""
        users = self._layout.users()
        if not users:
            yield Skipped("slack:users.json", _NO_USERS, "users.json")
        teams = Counter(text(user, "team_id") for user in users)
        folders = self._import_channels(max(teams, key=teams.__getitem__, default=""))
        yield from filter(
            self._should_yield, self._import_people([User.of(u, live=False) for u in users])
        )
        chosen = yield from self._choose_channels(folders)

        days = {id: self._layout.days[folders[id][1]] for id in chosen}
        total = sum(map(len, days.values()))
        progress = (Progress(done + 1, total, "days") for done in range(total))
        for id, publisher in chosen.items():
            yield from self._import_messages(publisher.channel, days[id], progress)
        steps = newest_first(publisher.steps() for publisher in chosen.values())
        for done, step in enumerate(steps):
            yield Progress(done, None, "conversations")
            yield from filter(self._should_yield, step.events)
        for publisher in chosen.values():
            yield from filter(self._should_yield, publisher.publish_files(lambda _: _NO_FILES))
            yield from publisher.report_left_out()
        yield from self._report_unread({folder for _, folder in folders.values()})

    def _report_unread(self, channel_folders: set[str]) -> Iterator[Event]:
        """Report what is not indexed, such as direct messages, canvases and unknown folders."""
        others = self._layout.days.keys() - channel_folders
        for listing, reason in _UNREAD:
            with suppress(SunbaeError):
                if found := self._layout.listed(listing):
                    others -= {text(item, key) for item in found for key in ("id", "name")}
                    yield Skipped(f"slack:{listing}", reason, listing, count=len(found))
        yield from (Skipped("slack:folders", _UNLISTED, folder) for folder in sorted(others))

    def _import_channels(self, team: str) -> dict[str, tuple[Channel, str]]:
        """Store the export's channels, and return each by id with the name of its folder.

        A channel's record from the API is preferred to the export's.
        """
        found = {}
        for listing in ("channels.json", "groups.json"):
            for raw in self._layout.listed(listing):
                known = self._directory.channel(text(raw, "id"))
                private = listing == "groups.json" or bool(raw.get("is_private"))
                channel = Channel.of(raw, known, team=team, private=private)
                if not channel.id or raw.get("is_im") or raw.get("is_mpim"):
                    continue
                folder = channel.name if channel.name in self._layout.days else channel.id
                # Exports have no date, so one that calls a private channel public may be outdated.
                if known and (known.live or (known.private and not private)):
                    channel = known
                else:
                    self._directory.keep_channel(channel)
                # Leave out a list from when a channel that is now private was public.
                if private or not channel.private:
                    self._members[channel.id] = frozenset(strings(raw, "members"))
                found[channel.id] = channel, folder
        return found

    def _import_people(self, users: list[User]) -> Iterator[Event]:
        """Store and yield the users, except those that the API has already given."""
        users = [u for u in users if not ((known := self._directory.user(u.id)) and known.live)]
        self._directory.keep_users(users)
        yield from (person_document(u, self._name, self._url) for u in users if not u.is_bot)

    def _choose_channels(
        self, folders: dict[str, tuple[Channel, str]]
    ) -> Generator[Event, None, dict[str, ChannelPublisher]]:
        """Yield the channels' audiences and problems, and return a publisher for each chosen one.

        The imported messages of a channel that is no longer chosen are deleted.
        """
        chosen = {}
        for id, (channel, _) in folders.items():
            if id in self._members and (channel.private or not channel.live):
                yield from members_from_export(
                    self._state, channel, self._name, self._members[id], self._made
                )
            if reason := channel.why_not_chosen(self._settings):
                yield Skipped(slack_id(id), reason, channel.label)
                continue
            yield Checkpoint(f"channel:{id}", channel.private)
            parts = (self._name, self._url, channel, self._directory, self._settings.bots)
            chosen[id] = ChannelPublisher(self._state, ChannelRenderer(*parts))
        for key, _ in self._state.cursors("channel:"):
            if (id := key.removeprefix("channel:")) not in chosen:
                self._importer(id).drop_absent(whole=True)
                yield Checkpoint(key, None)
        for name in unmatched_names(self._settings, [channel for channel, _ in folders.values()]):
            reason = f"The export has no channel called {name}; check the name in the settings."
            yield Skipped("slack:settings", reason, name)
        return chosen

    def _import_messages(
        self, channel: Channel, days: list[ArchiveEntry], progress: Iterator[Progress]
    ) -> Iterator[Event]:
        importer, is_whole = self._importer(channel.id), True
        for day in days:
            try:
                importer.import_day(read_list(day))
            except SunbaeError as error:
                is_whole = False
                yield Failed(f"{slack_id(channel.id)}:{day.path.name}", str(error), str(day.path))
            yield next(progress)
        # A message's absence shows that it is gone only if every day file could be read.
        if is_whole:
            importer.drop_absent()
        for reason, count in importer.left_out.items():
            yield Skipped(slack_id(channel.id), reason, channel.label, count=count)

    def _importer(self, channel: str) -> ChannelImporter:
        return ChannelImporter(self._state, self._directory, channel, self._name, self._import_id)

    def _should_yield(self, event: Event) -> bool:
        """Whether to yield an event: not a document that another source has in as new a version."""
        if not isinstance(event, Document):
            return True
        indexed = self._state.document(event.id)
        return (
            indexed is None
            or indexed.source == self._name
            or indexed.last_edited_time < event.last_edited_time.replace(microsecond=0)
        )
