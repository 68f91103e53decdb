"""A channel's record, and whether the settings select it for indexing."""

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
    # Whether this record comes from the API, in which case an export does not overwrite it.
    live: bool = False
    # Whether it was public until the API stopped showing it.
    hidden: bool = False

    @classmethod
    def of(cls, raw: Json, known: "Channel | None", **fields: object) -> "Channel":
        """Build a channel from Slack's JSON, with `fields` set on top.

        `known` is its stored record, if any, which supplies its former names.
        """
        name = unicodedata.normalize("NFC", text(raw, "name", "id").strip())
        earlier = {*known.former_names, known.name} - {name} if known else ()
        return cls(
            id=text(raw, "id"),
            name=name,
            former_names=tuple(sorted(earlier)),
            created=stamp(raw, "created"),
        ).model_copy(update=fields)

    @property
    def label(self) -> str:
        return f"#{self.name}"

    def is_called(self, name: str, *, glob: bool = False) -> bool:
        """Whether `name` is the channel's id or name, or with `glob` a pattern for its name.

        A former name counts too, so that renaming a channel does not undo a setting.
        """
        wanted = unicodedata.normalize("NFC", name).strip().removeprefix("#").casefold()
        exact = wanted in (n.casefold() for n in (self.id, self.name, *self.former_names))
        return exact or (glob and fnmatchcase(self.name.casefold(), wanted))

    def why_not_chosen(self, settings: ChannelSettings) -> str | None:
        """Return why the settings leave this channel out, or None if they select it."""
        if any(self.is_called(name, glob=True) for name in settings.exclude):
            return "The channel is in `exclude`."
        if any(self.is_called(name) for name in settings.private_channels):
            return None
        # A hidden channel keeps what was indexed, since losing access does not mean it is deleted.
        if self.private and not self.hidden:
            return "The channel is private; name it in `private_channels` to index it."
        if not any(self.is_called(name, glob=True) for name in settings.channels):
            return "The channel is not in `channels`."
        return None


def unmatched_names(settings: ChannelSettings, channels: list[Channel]) -> list[str]:
    """Return the names in the settings that match no channel, such as misspelt ones."""
    named = [
        *((name, True) for name in (*settings.channels, *settings.exclude) if "*" not in name),
        *((name, False) for name in settings.private_channels),
    ]
    return [name for name, glob in named if not any(c.is_called(name, glob=glob) for c in channels)]
