"""Which channels a live sync reads, who may see them, and what became of the others."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from index.links import parse_id, slack_id
from ingest.slack.api.client import MissingScope, SlackApi, SlackRequestError
from ingest.slack.fields import END_OF_TIME, Json, part, text
from ingest.slack.live.crawl import ARCHIVED, NOT_A_MEMBER
from ingest.slack.records.channels import Channel, unmatched
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.slack.render.publisher import ChannelPublisher
from ingest.slack.settings import SlackSettings
from ingest.source import Audience, Checkpoint, Event, Failed, ProblemsCleared, Removed, Skipped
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
    """The cursor `channel:ID` marks a channel whose documents this source looks after.

    It holds whether they were last published as private.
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
        self.readable: list[ChannelPublisher] = []
        # Channels that cannot be read now, whose documents still follow their records.
        self.dormant: list[ChannelPublisher] = []

    def survey(self, team: str, only: str | None = None) -> Iterator[Event]:
        found = list(self._channels(team, only))
        for channel, _ in found:
            known = self._directory.channel(channel.id)
            if known and not self._is_ours(channel) and self._must_follow(known, channel):
                yield Checkpoint(f"channel:{channel.id}", known.private)
            self._directory.keep_channel(channel)
        ids = [only] if only else (channel.id for channel in self._directory.channels())
        yield from (ProblemsCleared(slack_id(id)) for id in ids)
        for channel, raw in found:
            yield from self._place(channel, raw)
        if only is None:
            yield ProblemsCleared("slack:settings")
            for name in unmatched(self._settings, [channel for channel, _ in found]):
                yield Skipped("slack:settings", _UNMATCHED.format(name), name)

    def _channels(self, team: str, only: str | None) -> Iterator[tuple[Channel, Json]]:
        seen = {only: self._look_up(only)} if only else self._list()
        for old in () if only else self._directory.channels():
            is_expected = self._is_ours(old) or (old.team == team != "" and not old.private)
            if is_expected and old.id not in seen:
                # A listing can lag, so only Slack's direct answer counts.
                with suppress(SlackRequestError):
                    seen[old.id] = self._look_up(old.id)
        for id, raw in seen.items():
            known = self._directory.channel(id)
            if raw is None and known:
                # Deleted, or private and closed to the app: no longer for everyone in either case.
                hidden = known.hidden or (not known.private and self._is_held(known))
                yield known.model_copy(update={"live": True, "private": True, "hidden": hidden}), {}
            elif raw and not (raw.get("is_im") or raw.get("is_mpim")):
                private = bool(raw.get("is_private"))
                members = known.members if known and private else None
                channel = Channel.of(raw, known, team=team, private=private, members=members)
                yield channel.model_copy(update={"live": True}), raw

    def _list(self) -> dict[str, Json | None]:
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
        try:
            return part(self._api.call("conversations.info", channel=id), "channel")
        except MissingScope:
            return None
        except SlackRequestError as refusal:
            if refusal.code != "channel_not_found":
                raise
            return None

    def _place(self, channel: Channel, raw: Json) -> Iterator[Event]:
        subject, key = slack_id(channel.id), f"channel:{channel.id}"
        was_private = self._state.cursor(key)
        admits = any(map(channel.is_called, self._reader_channels()))
        if admits:
            yield from self._audience(channel, refresh=bool(raw))
        if reason := channel.why_not_chosen(self._settings):
            if was_private is not None:
                yield from self._drop(channel)
            if raw:
                yield Skipped(subject, reason, channel.label)
            return
        obstacle = self._obstacle(channel, raw)
        if obstacle:
            yield Skipped(subject, obstacle, channel.label)
            if was_private is None:
                return
        if channel.private and not admits:
            yield from self._audience(channel, refresh=bool(raw))
        publisher = self._publisher(channel)
        if channel.private and not was_private:
            # At once, not in its turn in a crawl that may take hours.
            yield from publisher.between(0, END_OF_TIME)
            yield from publisher.files(lambda _: None)
        yield Checkpoint(key, channel.private)
        (self.dormant if obstacle else self.readable).append(publisher)

    def _obstacle(self, channel: Channel, raw: Json) -> str | None:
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

    def _audience(self, channel: Channel, *, refresh: bool) -> Iterator[Event]:
        members = channel.members or ()
        try:
            if refresh:
                pages = self._api.pages("conversations.members", "members", channel=channel.id)
                members = tuple(sorted({str(id) for page, _ in pages for id in page}))
                self._directory.keep_channel(channel.model_copy(update={"members": members}))
        except SlackRequestError as refusal:
            yield Failed(slack_id(channel.id), str(refusal), f"Members of {channel.label}")
        yield Audience(slack_id(channel.id), frozenset(members))

    def _drop(self, channel: Channel) -> Iterator[Event]:
        subject = slack_id(channel.id)
        yield from (Removed(held.id) for held in self._state.children(subject))
        yield from map(ProblemsCleared, (f"{subject}:messages", f"{subject}:files"))
        store = self._publisher(channel).store
        yield from (ProblemsCleared(f"{subject}:{share.id}") for share in store.shares())
        store.forget()
        yield Checkpoint(f"channel:{channel.id}", None)

    def _reader_channels(self) -> list[str]:
        """Return the ids or names of the channels that some source's `readers` names."""
        names = (parse_id(name).channel or name for name in self._state.readers())
        return [name for name in names if name.startswith(("#", "C", "G"))]

    def _is_ours(self, channel: Channel) -> bool:
        return self._state.cursor(f"channel:{channel.id}") is not None

    def _must_follow(self, old: Channel, new: Channel) -> bool:
        """Whether an export's documents must change, even if the app cannot read the channel."""
        is_renamed = old.name != new.name and not new.why_not_chosen(self._settings)
        return (is_renamed or (new.private and not old.private)) and self._is_held(new)

    def _is_held(self, channel: Channel) -> bool:
        return next(self._publisher(channel).store.threads(), None) is not None
