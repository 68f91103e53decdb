"""Who is in a channel, when Slack and exports of unknown date may disagree.

Slack's own list is the truth. An export can always show that someone has left. It can show that
someone has joined only against its own earlier version, and only if Slack has never given a list.
"""

import time
from collections.abc import Callable, Collection, Iterator

from pydantic import Field

from index.deadline import file_lock
from index.links import slack_id
from ingest.slack.records.channels import Channel
from ingest.slack.records.directory import MEMBERS
from ingest.slack.records.message import SlackRecord
from ingest.source import Audience
from ingest.source_state import SourceState

# How long to wait for another source's update, which is two small writes.
_LOCK_SECONDS = 300


class Membership(SlackRecord):
    """What is known of one channel's members."""

    # None until any source has listed them.
    members: frozenset[str] | None = None
    # When Slack last listed them, in seconds since 1970, or 0 if it never has.
    listed_at: float = 0
    # Whether the channel was private when they were listed.
    is_private: bool = False
    # The latest list of each export, by the source's name.
    exported: dict[str, frozenset[str]] = Field(default={})

    def with_export(self, source: str, listed: frozenset[str], made: float) -> "Membership":
        """Return the membership after an export, made no later than `made`, has given this list."""
        earlier = self.exported.get(source)
        if self.members is None:
            members = listed
        elif self.listed_at:
            # A ZIP's times have no zone, so whoever an earlier version had also counts as gone.
            before = self.members if made >= self.listed_at else earlier
            members = self.members - ((before or frozenset()) - listed)
        else:
            joined = listed - earlier if earlier is not None else frozenset()
            members = (self.members & listed) | joined
        exported = self.exported | {source: listed}
        return self.model_copy(update={"members": members, "exported": exported})


def members_from_slack(
    state: SourceState, channel: Channel, listed: Collection[str]
) -> Iterator[Audience]:
    """Store the members that Slack lists now, and yield the channel's audience."""
    update = {"members": frozenset(listed), "listed_at": time.time()}
    return _update(state, channel, lambda known: known.model_copy(update=update))


def members_from_export(
    state: SourceState, channel: Channel, source: str, listed: Collection[str], made: float
) -> Iterator[Audience]:
    """Apply an export's list of members, and yield the channel's audience."""
    members = frozenset(listed)
    return _update(state, channel, lambda known: known.with_export(source, members, made))


def stored_members(state: SourceState, channel: Channel) -> Iterator[Audience]:
    """Yield the channel's audience as it was last known."""
    return _update(state, channel, lambda known: known)


def _update(
    state: SourceState, channel: Channel, change: Callable[[Membership], Membership]
) -> Iterator[Audience]:
    # Sources run side by side. The lock is held until the engine has stored the audience.
    with file_lock(state.home / "slack-members.lock", _LOCK_SECONDS):
        known = Membership(**state.records.get(MEMBERS, channel.id) or {})
        # Who was in a channel while it was public says nothing of who may read it now.
        if channel.private and not known.is_private:
            known = Membership(is_private=True)
        changed = change(known)
        yield Audience(slack_id(channel.id), changed.members or frozenset())
        state.keep_ids(MEMBERS, {channel.id: changed.record()})
