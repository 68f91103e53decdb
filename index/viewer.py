"""Who is asking and where, and the SQL condition for what they may read."""

from dataclasses import dataclass

from index.links import slack_id

# SQL for whether a row of `rules` applies to a row of `documents`. A rule with no root applies to
# its whole source. One with a root applies to that page and all below it, in every source.
RULE_APPLIES = """CASE rules.root WHEN '' THEN rules.source = documents.source ELSE EXISTS
    (SELECT 1 FROM ancestors WHERE ancestors.document = documents.id AND ancestor = rules.root)
    END"""


@dataclass(frozen=True, slots=True)
class Viewer:
    """A Slack user who asks in a channel, or in a direct message if `channel` is None.

    `Viewer()` reads only what everyone may read.
    """

    user: str | None = None
    channel: str | None = None
    # True for the operator, to whom no restriction applies.
    holds_files: bool = False

    @classmethod
    def operator(cls) -> "Viewer":
        """Return the viewer who may read everything, as anyone with the home's files can."""
        return cls(holds_files=True)

    def condition(self) -> tuple[str, list[str]]:
        """Return SQL that is true for the readable rows of `documents`, with its parameters.

        The viewer must be in the document's audience, and among the readers of every rule on it.
        """
        if self.holds_files:
            return "1", []
        user = self.user or ""
        audiences, parameters = "SELECT audience FROM members WHERE member = ?", [user]
        admitted, rule_parameters = f"reader = ? OR reader IN ({audiences})", [user, user]
        if self.channel is not None:
            # Everyone in a channel sees an answer given there, so only that channel's audience
            # counts. It satisfies a rule only if the channel is private, because a public channel
            # can be read without joining it.
            audiences, parameters = f"{audiences} AND audience = ?", [user, slack_id(self.channel)]
            admitted, rule_parameters = f"private AND reader IN ({audiences})", parameters
        return (
            f"(documents.audience IS NULL OR documents.audience IN ({audiences})) AND NOT EXISTS "
            f"(SELECT 1 FROM rules WHERE {RULE_APPLIES} GROUP BY rules.source, rules.root "
            f"HAVING NOT max(coalesce({admitted}, 0)))",
            [*parameters, *rule_parameters],
        )
