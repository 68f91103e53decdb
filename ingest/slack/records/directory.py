"""The users, channels and own apps that every Slack source knows, kept in the ledger."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from index.write.source_tables import Records
from ingest.slack.manifest import APP_NAME
from ingest.slack.records.channels import Channel
from ingest.slack.records.message import Message
from ingest.slack.records.people import User
from ingest.source_state import SourceState

SHARED_SCOPES = _USERS, _CHANNELS, _OWN = "slack:users", "slack:channels", "slack:own"
_CACHED = 4096


def known_channels(records: Records) -> Iterator[Channel]:
    """Yield every channel that any Slack source has seen."""
    return (Channel(**record) for _, record in records.scan(_CHANNELS))


class WorkspaceDirectory:
    def __init__(self, state: SourceState) -> None:
        self._state = state
        self._own = {id for id, _ in state.records.scan(_OWN)}
        self.user = lru_cache(_CACHED)(self._user)
        self.channel = lru_cache(_CACHED)(self._channel)

    def channels(self) -> Iterator[Channel]:
        return known_channels(self._state.records)

    def keep_channel(self, channel: Channel) -> None:
        if channel != self._channel(channel.id):
            self._state.keep(_CHANNELS, {channel.id: channel.record()})
        self.channel.cache_clear()

    def keep_users(self, users: Iterable[User]) -> None:
        self._state.keep(_USERS, {user.id: user.record() for user in users})
        self.user.cache_clear()

    def keep_own(self, ids: Iterable[str]) -> None:
        """Remember the user and bot ids under which Sunbae itself posts."""
        self._own.update(filter(None, ids))
        self._state.keep(_OWN, dict.fromkeys(self._own, True))

    def user_name(self, id: str) -> str:
        return user.name if (user := self.user(id)) else ""

    def channel_name(self, id: str) -> str:
        return channel.name if (channel := self.channel(id)) and not channel.private else ""

    def may_quote(self, here: str, quoted: str) -> bool:
        """Whether all who read the channel `here` may read the channel `quoted`."""
        return quoted == here or bool(self.channel_name(quoted))

    def speaker(self, message: Message) -> str:
        own_name = message.name if message.subtype == "bot_message" else ""
        known = own_name or self.user_name(message.user) or message.name
        return " ".join((known or message.user or message.bot_id or "Unknown").split())

    def is_bot(self, message: Message) -> bool:
        # A person who posts through an app gets a `bot_id` too.
        if user := self.user(message.user):
            return user.is_bot or message.subtype == "bot_message"
        return bool(message.bot_id) or message.subtype == "bot_message"

    def is_own(self, message: Message) -> bool:
        # With only an export, the app is known by nothing but its name.
        return not self._own.isdisjoint((message.user, message.bot_id)) or (
            self.is_bot(message) and self.speaker(message).casefold() == APP_NAME.casefold()
        )

    def is_to_us(self, message: Message) -> bool:
        return any(f"<@{id}>" in message.text for id in self._own)

    def _user(self, id: str) -> User | None:
        record = self._state.records.get(_USERS, id)
        return User(**record) if record else None

    def _channel(self, id: str) -> Channel | None:
        record = self._state.records.get(_CHANNELS, id)
        return Channel(**record) if record else None
