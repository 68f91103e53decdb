"""Narrowing a read to some of the documents."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from index.document import Kind, timestamp
from index.viewer import Viewer

Service = Literal["notion", "slack", "file"]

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
            require(
                "(documents.channel = ? OR documents.parent = ?)", name.lower(), f"slack:{name}"
            )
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
