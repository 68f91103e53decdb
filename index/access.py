"""Who asks and where, and the one rule for what they may read."""

from dataclasses import dataclass

from index.links import slack_id


@dataclass(frozen=True, slots=True)
class Viewer:
    """A Slack user, in a channel or (with none) in a direct message.

    `Viewer()` reads only what everyone may read.
    """

    user: str | None = None
    channel: str | None = None
    holds_files: bool = False

    @classmethod
    def operator(cls) -> "Viewer":
        """Whoever holds the home's files, and so can read everything anyway."""
        return cls(holds_files=True)

    def condition(self) -> tuple[str, list[str]]:
        """SQL that is true for the readable rows of `documents`, with its parameters."""
        if self.holds_files:
            return "1", []
        if self.user is None:
            return "documents.audience IS NULL", []
        own, parameters = "SELECT audience FROM members WHERE member = ?", [self.user]
        if self.channel is not None:
            # Others read an answer given in a channel, so only that channel's audience counts.
            own, parameters = f"{own} AND audience = ?", [self.user, slack_id(self.channel)]
        return f"(documents.audience IS NULL OR documents.audience IN ({own}))", parameters
