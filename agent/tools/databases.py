"""Exact answers from Notion's databases, computed over all of their rows."""

from dataclasses import replace

from agent.evidence import Evidence
from agent.tools.observations import Observation, link
from agent.tools.table import Condition, DatabaseTable
from agent.tools.tool import Count, Page, Tool, ToolContext
from index.document import Document, Property
from index.errors import SunbaeError
from index.filters import Filters
from index.search.hit import Hit

DATABASES = Filters(kinds=("database",))
# How many databases one `list_databases` call shows.
_PER_PAGE = 15
# The most options that are listed for one column.
_MAX_OPTIONS = 20
# The most groups that are listed for `group_by`.
_MAX_GROUPS = 50
# A longer cell is cut to this length.
_CELL_CHARACTERS = 120


class DatabasesObservation(Observation):
    """One page of the list of databases, each with its columns and row count."""

    total: int
    databases: tuple[Evidence, ...]

    def render(self) -> str:
        more = f" {_PER_PAGE} to a page." if self.total > len(self.databases) else ""
        listed = (
            f"\n[{e.key}] {link(e.hit)} | ID: {e.hit.id}\n{e.hit.passage}" for e in self.databases
        )
        return "\n".join((f"{self.label}: Found {self.total} results.{more}", *listed))


class QueryObservation(Observation):
    """The count, sum and groups of the matching rows, and the first of those rows."""

    count: int
    # How many rows the database has.
    total: int
    sum: float | None
    groups: dict[str, int]
    # The figures, as evidence that links to the database.
    result: Evidence
    rows: tuple[Evidence, ...]

    def render(self) -> str:
        some = f" The first {len(self.rows)} are listed." if self.count > len(self.rows) else ""
        return "\n".join(
            (
                f"{self.label}: Found {self.count} results.{some}\n",
                f"[{self.result.key}] {link(self.result.hit)}\n{self.result.hit.passage}\n",
                *(f"[{e.key}] [{e.hit.title}]({e.hit.url}) {e.hit.passage}" for e in self.rows),
            )
        ).rstrip()


def list_databases(context: ToolContext) -> Tool:
    def run(page: Page = 1) -> Observation:
        """List the databases, with their columns, options and row counts."""
        databases = sorted(context.view.documents(DATABASES), key=lambda d: d.title)
        shown = []
        for database in databases[(page - 1) * _PER_PAGE : page * _PER_PAGE]:
            count = context.view.count(_row_filter(database))
            columns = "; ".join(("title (text)", *map(_describe_column, database.properties)))
            shown.append(
                context.evidence_set.add(Hit.of(database, f"{count} rows. Columns: {columns}"))
            )
        return DatabasesObservation(
            tool="list_databases",
            status="ok" if shown else "empty",
            total=len(databases),
            databases=tuple(shown),
        )

    return Tool("list_databases", run, DATABASES)


def query_database(context: ToolContext) -> Tool:
    def run(
        database: str,
        filters: tuple[Condition, ...] = (),
        group_by: str | None = None,
        sum: str | None = None,
        sort: str | None = None,
        descending: bool = False,
        limit: Count = 20,
    ) -> Observation:
        """Count, list or total a database's rows exactly; use it for "how many" and "which".
        Each filter is {"column", "op", "value"}, with op one of = != contains > >= < <= empty
        not_empty. group_by, sum and sort are optional and name a column."""
        found = _find_database(context, database)
        table = read_table(context, found)
        rows = table.ordered(table.where(filters), sort or "title", descending)
        groups = table.grouped(rows, group_by) if group_by else {}

        def sum_text(members: list[Document]) -> str:
            total = sum and Property(sum, "number", table.total(members, sum))
            return f", sum of {total.name} {total.text}" if total else ""

        conditions = " and ".join(
            f"{c.column} {c.op} {'' if c.value is None else c.value}".strip() for c in filters
        )
        lines = [
            f"{len(rows)} of {len(table.rows)} rows"
            f"{conditions and ' have '}{conditions}{sum_text(rows)}."
        ]
        lines += [
            f"{group_by} {name}: {len(members)}{sum_text(members)}"
            for name, members in groups.items()
        ]
        if len(groups) > _MAX_GROUPS:
            lines[_MAX_GROUPS + 1 :] = [f"and {len(groups) - _MAX_GROUPS} smaller groups"]
        add = context.evidence_set.add
        return QueryObservation(
            tool="query_database",
            status="ok" if rows else "empty",
            count=len(rows),
            total=len(table.rows),
            sum=table.total(rows, sum) if sum else None,
            groups={name: len(members) for name, members in groups.items()},
            result=add(Hit.of(found, "\n".join(lines))),
            rows=tuple(add(Hit.of(row, format_cells(row))) for row in rows[:limit]),
        )

    return Tool("query_database", run, DATABASES)


def read_table(context: ToolContext, database: Document) -> DatabaseTable:
    """Return a database with the rows that the viewer may read, without their pages' text."""
    rows = (replace(row, sections=()) for row in context.view.documents(_row_filter(database)))
    return DatabaseTable(database, sorted(rows, key=lambda row: row.title), context.people)


def _find_database(context: ToolContext, reference: str) -> Document:
    """Return the database with this evidence key, id, link or title.

    If none or several have the title, raise an error that lists the candidates.
    """
    linked = context.document(reference)
    if linked and linked.kind == "database":
        return linked
    databases = list(context.view.documents(DATABASES))
    named = [d for d in databases if d.title.casefold() == reference.strip().casefold()]
    if len(named) == 1:
        return named[0]
    known = "; ".join(
        f"{' > '.join((*d.path, d.title))} ({d.id})" for d in (named or databases)[:50]
    )
    fault = "Several databases are" if named else "No database is"
    raise SunbaeError(f"{fault} called {reference!r}. Use the id of one of: {known or 'none'}.")


def _row_filter(database: Document) -> Filters:
    return Filters(parent=database.id, kinds=("row",))


def _describe_column(column: Property) -> str:
    options = column.options
    listed = ", ".join(options[:_MAX_OPTIONS]) + (", …" if len(options) > _MAX_OPTIONS else "")
    return f"{column.name} ({column.type}{': ' if options else ''}{listed})"


def format_cells(row: Document) -> str:
    """Return a row's filled cells on one line."""
    texts = ((p.name, " ".join(p.text.split())) for p in row.properties)
    return "; ".join(
        f"{name}: {text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS] + '…'}"
        for name, text in texts
        if text
    )
