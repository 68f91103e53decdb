"""Filters that narrow a search or a listing to some of the documents."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo

from index.document import KINDS, Kind, timestamp
from index.errors import require_known
from index.links import Service, slack_id
from index.viewer import Viewer

# A day outside these could overflow when it is converted to UTC.
_FIRST_DAY, _LAST_DAY = date(2, 1, 1), date(9998, 12, 31)
# SQL that tests for membership in a list, passed as one JSON parameter.
_IN_LIST = "IN (SELECT value FROM json_each(?))"
# SQL for a document that was edited, or has a message, from one time and before another. Only a
# thread that was last edited after the period needs its messages read.
_IN_PERIOD = """documents.last_edited_time >= ? AND (documents.last_edited_time < ?
    OR (documents.kind IN ('thread', 'conversation') AND EXISTS (
        SELECT 1 FROM contents AS whole, json_each(whole.json, '$.sections') AS message
        WHERE whole.document = documents.id
        AND strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(message.value, '$.time')) >= ?
        AND strftime('%Y-%m-%dT%H:%M:%SZ', json_extract(message.value, '$.time')) < ?)))"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """Conditions on documents. Every field that is set must match.

    `after` (inclusive) and `before` (exclusive) bound the time of the last edit, or of any one of
    a thread's messages.
    """

    sources: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    services: tuple[Service, ...] = ()
    parent: str | None = None
    # A channel's name, with or without its "#", or its id.
    channel: str | None = None
    # Each is a user id or a whole name, from `PeopleView.author_keys`. Any of them matches.
    authors: tuple[str, ...] = ()
    after: datetime | None = None
    before: datetime | None = None

    def condition(self, viewer: Viewer) -> tuple[str, list[str]]:
        """Return SQL and its parameters for the `documents` rows that match and are readable."""
        visible, parameters = viewer.condition()
        clauses = [visible]

        def require(clause: str, *values: str) -> None:
            clauses.append(clause)
            parameters.extend(values)

        # The unary plus stops SQLite from planning the query around these columns' indexes, which
        # match too many rows to help.
        if self.sources:
            require(f"+documents.source {_IN_LIST}", json.dumps(self.sources))
        if self.kinds:
            require(f"+documents.kind {_IN_LIST}", json.dumps(self.kinds))
        if self.services:
            service = "substr(documents.id, 1, instr(documents.id, ':') - 1)"
            require(f"{service} {_IN_LIST}", json.dumps(self.services))
        if self.parent:
            require("documents.parent = ?", self.parent)
        if self.channel:
            name = self.channel.lstrip("#")
            require("(documents.channel = ? OR documents.parent = ?)", name.lower(), slack_id(name))
        if self.authors:
            require(
                "EXISTS (SELECT 1 FROM authors WHERE authors.document = documents.id "
                f"AND (authors.id {_IN_LIST} OR authors.name COLLATE NOCASE {_IN_LIST}))",
                *[json.dumps(self.authors)] * 2,
            )
        if self.after or self.before:
            # "~" sorts after every timestamp.
            first = timestamp(self.after) if self.after else ""
            end = timestamp(self.before) if self.before else "~"
            require(_IN_PERIOD, first, end, first, end)
        return " AND ".join(clauses), parameters

    def includes(self, moment: datetime) -> bool:
        """Whether a time lies in the period."""
        return (self.after or moment) <= moment and not (self.before and moment >= self.before)


def parse_filters(
    *,
    timezone: tzinfo | None,
    known_sources: Callable[[], Collection[str]] = tuple,
    source: str | Sequence[str] = (),
    kind: str | Sequence[str] = (),
    channel: str | None = None,
    authors: Sequence[str] = (),
    after: date | None = None,
    before: date | None = None,
) -> Filters:
    """Build `Filters` from the arguments of the command line, Python, the HTTP API or a tool.

    A date, or a time with no zone, is read in `timezone`; None means this machine's zone. Raises
    `UsageError` for an unknown kind or source. The error may list `known_sources`, so pass only
    names that the asker may see.
    """
    return Filters(
        sources=require_known(source, known_sources(), "source") if source != () else (),
        kinds=require_known(kind, KINDS, "kind"),
        # Slack writes a channel as <#C024BE7LR|general>.
        channel=channel and channel.strip("<> ").partition("|")[0],
        authors=tuple(filter(None, authors)),
        after=_start_of(after, timezone) if after else None,
        before=_start_of(before, timezone) if before else None,
    )


def _start_of(day: date, timezone: tzinfo | None) -> datetime:
    """Return a date's midnight, or a datetime itself, with a time zone and in a safe range."""
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    if not _FIRST_DAY <= moment.date() <= _LAST_DAY:
        moment = datetime.combine(min(max(moment.date(), _FIRST_DAY), _LAST_DAY), time())
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone).astimezone()
