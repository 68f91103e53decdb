"""Which channels a live sync reads, who may see them, and why the others are left out."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from index.links import parse_id, slack_id
from ingest.slack.api.client import MissingScope, SlackApi, SlackRequestError
from ingest.slack.fields import END_OF_TIME, Json, part, text
from ingest.slack.live.crawl import ARCHIVED, NOT_A_MEMBER
from ingest.slack.records.channels import Channel, unmatched_names
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.slack.records.membership import members_from_slack, stored_members
from ingest.slack.render.publisher import ChannelPublisher
from ingest.slack.settings import SlackSettings
from ingest.source import Checkpoint, Event, Failed, ProblemsCleared, Removed, Skipped
from ingest.source_state import SourceState

_HIDDEN = (
    "Slack no longer shows {} to the app, so what is indexed stays, for its last known members "
    "only; invite the app again, or add the channel to `exclude` to remove it."
)
_UNMATCHED = (
    "The app sees no channel called {}; check the name, and if the channel is private invite "
    "the app with /invite @Sunbae."
)


class ChannelSelection:
    """Sorts a workspace's channels into those to crawl, to keep without crawling, and to drop.

    The cursor `channel:ID` marks a channel whose documents this source maintains. Its value is
    whether they were last published as private.
    """

    def __init__(
        self,
        api: SlackApi,
        settings: SlackSettings,
        state: SourceState,
        directory: WorkspaceDirectory,
        publisher: Callable[[Channel], ChannelPublisher],
    ) -> None:
        self._api, self._settings, self._state = api, settings, state
        self._directory, self._publisher = directory, publisher
        # The chosen channels that the app can read.
        self.readable: list[ChannelPublisher] = []
        # Indexed channels that the app cannot read now. Their documents are rebuilt from records.
        self.dormant: list[ChannelPublisher] = []

    def select_channels(self, team: str, only: str | None = None) -> Iterator[Event]:
        """Fetch the channels, fill `readable` and `dormant`, and yield audiences and problems.

        `only` limits it to the channel with that id.
        """
        found = list(self._fetch_channels(team, only))
        for channel, _ in found:
            known = self._directory.channel(channel.id)
            if known and not self._is_tracked(channel) and self._needs_republishing(known, channel):
                yield Checkpoint(f"channel:{channel.id}", known.private)
            self._directory.keep_channel(channel)
        ids = [only] if only else (channel.id for channel in self._directory.channels())
        yield from (ProblemsCleared(slack_id(id)) for id in ids)
        for channel, raw in found:
            yield from self._classify(channel, raw)
        if only is None:
            yield ProblemsCleared("slack:settings")
            for name in unmatched_names(self._settings, [channel for channel, _ in found]):
                yield Skipped("slack:settings", _UNMATCHED.format(name), name)

    def _fetch_channels(self, team: str, only: str | None) -> Iterator[tuple[Channel, Json]]:
        """Yield each channel with Slack's JSON for it, which is empty if Slack hides it now."""
        seen = {only: self._look_up(only)} if only else self._list()
        for old in () if only else self._directory.channels():
            is_expected = self._is_tracked(old) or (old.team == team != "" and not old.private)
            if is_expected and old.id not in seen:
                # A listing can be out of date, so ask for a missing channel directly.
                with suppress(SlackRequestError):
                    seen[old.id] = self._look_up(old.id)
        for id, raw in seen.items():
            known = self._directory.channel(id)
            if raw is None and known:
                # It is deleted, or private and closed to the app. Either way, treat it as private.
                hidden = known.hidden or (not known.private and self._has_messages(known))
                yield known.model_copy(update={"live": True, "private": True, "hidden": hidden}), {}
            elif raw and not (raw.get("is_im") or raw.get("is_mpim")):
                private = bool(raw.get("is_private"))
                channel = Channel.of(raw, known, team=team, private=private)
                yield channel.model_copy(update={"live": True}), raw

    def _list(self) -> dict[str, Json | None]:
        """List the channels by id. The scope for private ones is needed only if some are named."""

        def listing(types: str) -> dict[str, Json | None]:
            found = self._api.objects("conversations.list", "channels", types=types)
            return {id: raw for raw in found if (id := text(raw, "id"))}

        try:
            return listing("public_channel,private_channel")
        except MissingScope:
            if self._settings.private_channels:
                raise
            return listing("public_channel")

    def _look_up(self, id: str) -> Json | None:
        """Return a channel's JSON, or None if Slack does not show it to the app."""
        try:
            return part(self._api.call("conversations.info", channel=id), "channel")
        except MissingScope:
            return None
        except SlackRequestError as error:
            if error.code != "channel_not_found":
                raise
            return None

    def _classify(self, channel: Channel, raw: Json) -> Iterator[Event]:
        """Add a channel to `readable` or `dormant`, or skip it, and update its audience."""
        subject, key = slack_id(channel.id), f"channel:{channel.id}"
        was_private = self._state.cursor(key)
        reason = channel.why_not_chosen(self._settings)
        # An export may index a private channel that this source does not.
        is_indexed = not reason or self._has_messages(channel)
        if (channel.private and is_indexed) or any(map(channel.is_called, self._reader_channels())):
            yield from self._audience(channel) if raw else stored_members(self._state, channel)
        if reason:
            if was_private is not None:
                yield from self._drop(channel)
            if raw:
                yield Skipped(subject, reason, channel.label)
            return
        obstacle = self._check_access(channel, raw)
        if obstacle:
            yield Skipped(subject, obstacle, channel.label)
            if was_private is None:
                return
        publisher = self._publisher(channel)
        if channel.private and not was_private:
            # Restrict its documents now, since the crawl may take hours to reach them.
            yield from publisher.publish_span(0, END_OF_TIME)
            yield from publisher.publish_files(lambda _: None)
        yield Checkpoint(key, channel.private)
        (self.dormant if obstacle else self.readable).append(publisher)

    def _check_access(self, channel: Channel, raw: Json) -> str | None:
        """Return why the app cannot read a channel, or None. With `join`, try to join it first."""
        if not raw:
            return _HIDDEN.format(channel.label)
        if raw.get("is_member", True):
            return None
        if raw.get("is_archived"):
            return ARCHIVED.format(channel.label)
        if self._settings.join and not channel.private:
            with suppress(SlackRequestError):
                self._api.call("conversations.join", channel=channel.id)
                return None
        return NOT_A_MEMBER.format(channel.label)

    def _audience(self, channel: Channel) -> Iterator[Event]:
        """Fetch and yield a channel's members. If that fails, the last known ones stay."""
        try:
            pages = self._api.pages("conversations.members", "members", channel=channel.id)
            members = {str(id) for page, _ in pages for id in page}
        except SlackRequestError as error:
            yield Failed(slack_id(channel.id), str(error), f"Members of {channel.label}")
            yield from stored_members(self._state, channel)
        else:
            yield from members_from_slack(self._state, channel, members)

    def _drop(self, channel: Channel) -> Iterator[Event]:
        """Remove a channel's documents, problems, records and cursor."""
        subject = slack_id(channel.id)
        yield from (Removed(document.id) for document in self._state.children(subject))
        yield from map(ProblemsCleared, (f"{subject}:messages", f"{subject}:files"))
        store = self._publisher(channel).store
        yield from (ProblemsCleared(f"{subject}:{share.id}") for share in store.shared_files())
        store.delete_all()
        yield Checkpoint(f"channel:{channel.id}", None)

    def _reader_channels(self) -> list[str]:
        """Return the ids or names of the channels that some source's `readers` names."""
        names = (parse_id(name).channel or name for name in self._state.readers())
        return [name for name in names if name.startswith(("#", "C", "G"))]

    def _is_tracked(self, channel: Channel) -> bool:
        return self._state.cursor(f"channel:{channel.id}") is not None

    def _needs_republishing(self, old: Channel, new: Channel) -> bool:
        """Whether a channel with stored messages was renamed or made private.

        Documents from an export must then change too, even if the app cannot read the channel.
        """
        is_renamed = old.name != new.name and not new.why_not_chosen(self._settings)
        return (is_renamed or (new.private and not old.private)) and self._has_messages(new)

    def _has_messages(self, channel: Channel) -> bool:
        return next(self._publisher(channel).store.threads(), None) is not None
