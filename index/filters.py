"""Narrowing a read to some of the documents."""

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
_ANY = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """Every field that is set must match. The dates bound the last edit; `before` is excluded."""

    sources: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    services: tuple[Service, ...] = ()
    parent: str | None = None
    # A channel's name, with or without its "#", or its id.
    channel: str | None = None
    # A user id, or a whole name.
    authors: tuple[str, ...] = ()
    after: datetime | None = None
    before: datetime | None = None

    def condition(self, viewer: Viewer) -> tuple[str, list[str]]:
        """SQL over `documents` for what matches and the viewer may read, with its parameters."""
        visible, parameters = viewer.condition()
        clauses = [visible]

        def require(clause: str, *values: str) -> None:
            clauses.append(clause)
            parameters.extend(values)

        # The unary plus keeps SQLite from driving a search by these broad columns' indexes.
        if self.sources:
            require(f"+documents.source {_ANY}", json.dumps(self.sources))
        if self.kinds:
            require(f"+documents.kind {_ANY}", json.dumps(self.kinds))
        if self.services:
            service = "substr(documents.id, 1, instr(documents.id, ':') - 1)"
            require(f"{service} {_ANY}", json.dumps(self.services))
        if self.parent:
            require("documents.parent = ?", self.parent)
        if self.channel:
            name = self.channel.lstrip("#")
            require("(documents.channel = ? OR documents.parent = ?)", name.lower(), slack_id(name))
        if self.authors:
            require(
                "EXISTS (SELECT 1 FROM authors WHERE authors.document = documents.id "
                f"AND (authors.id {_ANY} OR authors.name COLLATE NOCASE {_ANY}))",
                *[json.dumps(self.authors)] * 2,
            )
        if self.after:
            require("documents.last_edited_time >= ?", timestamp(self.after))
        if self.before:
            require("documents.last_edited_time < ?", timestamp(self.before))
        return " AND ".join(clauses), parameters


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
    """Read filters as the command line, Python, the HTTP API and the tools take them.

    A day, or a time with no zone, is read in `timezone`; None is this machine's. Raises
    `UsageError` for an unknown kind or source. The error may list `known_sources`, so they must be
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
    moment = day if isinstance(day, datetime) else datetime.combine(day, time())
    if not _FIRST_DAY <= moment.date() <= _LAST_DAY:
        moment = datetime.combine(min(max(moment.date(), _FIRST_DAY), _LAST_DAY), time())
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone).astimezone()
