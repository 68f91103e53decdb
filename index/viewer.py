"""Who is asking and where, and the SQL condition for what they may read."""

from dataclasses import dataclass

from index.links import UNKNOWN_PARENT, VERIFIED_SOURCE, id_prefix, person_id, slack_id

# The SQL below is about one row of `rules` and one row of `documents`.
BELOW_ROOT = """EXISTS (SELECT 1 FROM ancestors
    WHERE ancestors.document = documents.id AND ancestor = rules.root)"""
ROOT_MATCHES_NOTHING = """(NOT EXISTS (SELECT 1 FROM ancestors WHERE ancestor = rules.root)
    AND rules.root NOT IN (SELECT id FROM forgotten))"""
# The rule's source and the document's are different ones that read the same workspace or files.
_OVERLAPS = """EXISTS (SELECT 1 FROM overlaps
    WHERE overlaps.source = rules.source AND other = documents.source)"""
# The rule's source has given the document, or any message in it.
_WAS_GIVEN = """(EXISTS (SELECT 1 FROM holdings
        WHERE holdings.link = documents.id AND holdings.source = rules.source)
    OR EXISTS (SELECT 1 FROM links CROSS JOIN holdings ON holdings.link = links.link
        WHERE links.document = documents.id AND holdings.source = rules.source))"""
# The document's line of parents breaks off. If the root's own line breaks off at the same place,
# the root is not beyond it.
_LINE_BREAKS_OFF = f"""EXISTS (SELECT 1 FROM ancestors AS gap WHERE gap.document = documents.id
    AND gap.ancestor BETWEEN '{UNKNOWN_PARENT}' AND '{UNKNOWN_PARENT}~' AND NOT EXISTS (SELECT 1
        FROM ancestors AS own WHERE own.document = rules.root AND own.ancestor = gap.ancestor))"""
# An export does not show what lies above its top pages.
_EXPORT_LACKS_ROOT = """(NOT documents.live AND NOT EXISTS (SELECT 1 FROM exported_pages
    WHERE exported_pages.source = documents.source AND page = rules.root))"""
# A rule with no root applies to all that its source has given, whoever holds that now. One with a
# root applies to that page and all below it, in every source, and to all that may be below it.
RULE_APPLIES = f"""CASE rules.root
    WHEN '' THEN rules.source = documents.source OR ({_OVERLAPS} AND {_WAS_GIVEN})
    ELSE documents.id LIKE '{id_prefix("notion")}%' AND ({BELOW_ROOT} OR (
        (rules.source = documents.source OR {_OVERLAPS})
        AND (rules.root IN (SELECT root FROM rules WHERE {ROOT_MATCHES_NOTHING})
            OR {_LINE_BREAKS_OFF} OR {_EXPORT_LACKS_ROOT})))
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
        A verified answer must also meet `answer_condition`.
        """
        if self.holds_files:
            return "1", []
        own, parameters = self._own_condition()
        answer, more = self.answer_condition()
        return (
            f"{own} AND (documents.source <> '{VERIFIED_SOURCE}' OR EXISTS (SELECT 1 FROM "
            f"verified_answers WHERE verified_answers.id = documents.id AND {answer}))",
            [*parameters, *more],
        )

    def answer_condition(self) -> tuple[str, list[str]]:
        """Return SQL that is true for the readable rows of `verified_answers`, with its parameters.

        The viewer must be able to read all of an answer's sources, and the conversation that it
        came from. Any one document of a channel shows who may read that channel now.
        """
        if self.holds_files:
            return "1", []
        own, parameters = self._own_condition()
        here = slack_id(self.channel) if self.channel else person_id(self.user or "")
        return (
            "(conversation = ? OR NOT is_private OR conversation IN "
            "(SELECT audience FROM members WHERE member = ?)) AND NOT EXISTS (SELECT 1 FROM ("
            "SELECT document FROM verified_sources WHERE answer = verified_answers.id UNION ALL "
            "SELECT * FROM (SELECT id FROM documents "
            "WHERE parent = conversation AND conversation <> ? LIMIT 1)) AS needed "
            f"WHERE NOT EXISTS (SELECT 1 FROM documents WHERE id = needed.document AND {own}))",
            [here, "" if self.channel else self.user or "", here, *parameters],
        )

    def _own_condition(self) -> tuple[str, list[str]]:
        """Return the condition on a document's own audience and rules."""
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
            "(WITH unmet AS MATERIALIZED (SELECT source, root FROM rules GROUP BY source, root "
            f"HAVING NOT max(coalesce({admitted}, 0))) "
            f"SELECT 1 FROM unmet AS rules WHERE {RULE_APPLIES})",
            [*parameters, *rule_parameters],
        )
