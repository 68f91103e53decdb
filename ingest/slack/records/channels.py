"""A channel, and whether the settings choose it."""

import unicodedata
from fnmatch import fnmatchcase

from ingest.slack.fields import Json, stamp, text
from ingest.slack.records.message import SlackRecord
from ingest.slack.settings import ChannelSettings


class Channel(SlackRecord):
    id: str
    name: str
    former_names: tuple[str, ...] = ()
    team: str = ""
    created: int = 0
    private: bool = False
    # Of a private channel; None until they are known.
    members: tuple[str, ...] | None = None
    # Whether the API has spoken of it, which outranks an export.
    live: bool = False
    # Whether it was public until the API stopped showing it.
    hidden: bool = False

    @classmethod
    def of(cls, raw: Json, known: "Channel | None", **facts: object) -> "Channel":
        name = unicodedata.normalize("NFC", text(raw, "name", "id").strip())
        earlier = {*known.former_names, known.name} - {name} if known else ()
        return cls(
            id=text(raw, "id"),
            name=name,
            former_names=tuple(sorted(earlier)),
            created=stamp(raw, "created"),
        ).model_copy(update=facts)

    @property
    def label(self) -> str:
        return f"#{self.name}"

    def is_called(self, name: str, *, glob: bool = False) -> bool:
        """A former name counts too, so that renaming a channel does not undo a setting."""
        wanted = unicodedata.normalize("NFC", name).strip().removeprefix("#").casefold()
        exact = wanted in (n.casefold() for n in (self.id, self.name, *self.former_names))
        return exact or (glob and fnmatchcase(self.name.casefold(), wanted))

    def why_not_chosen(self, choice: ChannelSettings) -> str | None:
        if any(self.is_called(name, glob=True) for name in choice.exclude):
            return "The channel is in `exclude`."
        if any(self.is_called(name) for name in choice.private_channels):
            return None
        # What was indexed of a hidden channel stays: lost access is not deletion.
        if self.private and not self.hidden:
            return "The channel is private; name it in `private_channels` to index it."
        if not any(self.is_called(name, glob=True) for name in choice.channels):
            return "The channel is not in `channels`."
        return None


def unmatched(choice: ChannelSettings, channels: list[Channel]) -> list[str]:
    """The names in the settings that fit no channel, such as misspelt ones."""
    named = [
        *((name, True) for name in (*choice.channels, *choice.exclude) if "*" not in name),
        *((name, False) for name in choice.private_channels),
    ]
    return [name for name, glob in named if not any(c.is_called(name, glob=glob) for c in channels)]
