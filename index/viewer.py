"""Who asks and where, and the one rule for what they may read."""

from dataclasses import dataclass

from index.links import slack_id

# Whether a row of `rules` covers a row of `documents`. A root's rule holds in every source.
COVERS = """CASE rules.root WHEN '' THEN rules.source = documents.source ELSE EXISTS
    (SELECT 1 FROM ancestors WHERE ancestors.document = documents.id AND ancestor = rules.root)
    END"""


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
        """SQL that is true for the readable rows of `documents`, with its parameters.

        The viewer must be in the document's audience, and among the readers of every rule on it.
        """
        if self.holds_files:
            return "1", []
        user = self.user or ""
        own, parameters = "SELECT audience FROM members WHERE member = ?", [user]
        admitted, more = f"reader = ? OR reader IN ({own})", [user, user]
        if self.channel is not None:
            # Others read an answer given in a channel, so only that channel's audience counts,
            # and a public channel can be read without joining it.
            own, parameters = f"{own} AND audience = ?", [user, slack_id(self.channel)]
            admitted, more = f"private AND reader IN ({own})", parameters
        return (
            f"(documents.audience IS NULL OR documents.audience IN ({own})) AND NOT EXISTS "
            f"(SELECT 1 FROM rules WHERE {COVERS} GROUP BY rules.source, rules.root "
            f"HAVING NOT max(coalesce({admitted}, 0)))",
            [*parameters, *more],
        )
