"""Filtering, sorting, grouping and totalling a database's rows, in Python and without SQL."""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from index.document import Document, Person, Property
from index.errors import SunbaeError
from index.people.directory import Colleague
from index.people.view import PeopleView
from index.text.language import question_language
from index.text.terms import fold

# The name of the group of rows that have no value.
EMPTY = "(empty)"

_ORDERING_OPERATORS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_TYPES_WITH_OPTIONS = ("select", "multi_select", "people", "relation")
# The most options that the error for an unknown option lists.
_MAX_LISTED_OPTIONS = 60

Value = str | int | float | bool


class Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str
    op: Literal["=", "!=", "contains", ">", ">=", "<", "<=", "empty", "not_empty"] = "="
    # With "=" and "!=", a list means any of its values.
    value: Value | list[Value] | None = None


@dataclass(frozen=True)
class DatabaseTable:
    """A Notion database and its rows. Errors are worded for the model, and say what is valid."""

    database: Document
    rows: list[Document]
    people: PeopleView

    def column(self, name: str) -> Property:
        """Return the column with this name, exactly or else ignoring case and spacing."""
        columns = (*self.database.properties, Property("title", "text", None))
        for normalize in (str, _fold):
            for column in columns:
                if normalize(column.name) == normalize(name):
                    return column
        known = ", ".join(column.name for column in columns)
        raise SunbaeError(f"{self.database.title} has no column {name!r}. Columns: {known}.")

    def where(self, conditions: Iterable[Condition]) -> list[Document]:
        """Return the rows that meet every condition."""
        tests = [self._make_predicate(condition) for condition in conditions]
        return [row for row in self.rows if all(test(row) for test in tests)]

    def ordered(self, rows: list[Document], name: str, descending: bool) -> list[Document]:
        """Sort rows by a column. Empty cells come last, and options keep the database's order."""
        column = self.column(name)
        options = column.options

        def key(row: Document) -> Any:
            value = self.values(row, column)[0]
            if not isinstance(value, str):
                return value
            return (options.index(value) if value in options else len(options), _fold(value))

        filled = [row for row in rows if self.values(row, column)]
        empty = [row for row in rows if not self.values(row, column)]
        return [*sorted(filled, key=key, reverse=descending), *empty]

    def grouped(self, rows: list[Document], name: str) -> dict[str, list[Document]]:
        """Group rows by a column, largest group first. A row counts under each of its values."""
        column = self.column(name)
        groups: dict[str, list[Document]] = {}
        for row in rows:
            for value in dict.fromkeys(self._merged_values(row, column)) or (EMPTY,):
                groups.setdefault(Property("", column.type, value).text, []).append(row)
        return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))

    def total(self, rows: list[Document], name: str) -> float:
        """Return the sum of a number column over these rows."""
        column = self.column(name)
        if column.type != "number":
            numbers = ", ".join(c.name for c in self.database.properties if c.type == "number")
            raise SunbaeError(
                f"{column.name} is not a number. Number columns: {numbers or 'none'}."
            )
        return round(math.fsum(float(v) for row in rows for v in self.values(row, column)), 10)

    def values(self, row: Document, column: Property) -> tuple[Value, ...]:
        """Return a cell's values: none if it is empty, and possibly several if it holds a list."""
        if column not in self.database.properties:
            return (row.title,) if row.title else ()
        value = next((p.value for p in row.properties if p.name == column.name), None)
        if column.type == "checkbox":
            return (bool(value),)
        if column.type == "number":
            return (value,) if isinstance(value, int | float) else ()
        if isinstance(value, tuple):
            return value
        return () if value in (None, "") else (Property("", column.type, value).text,)

    def all_options(self) -> list[tuple[str, str]]:
        """Return each value that a column with options can have, after the column's name."""
        columns = (c for c in self.database.properties if c.type in _TYPES_WITH_OPTIONS)
        return [(column.name, option) for column in columns for option in self._options(column)]

    def columns_naming(self, colleague: Colleague) -> list[tuple[str, str]]:
        """Return each column that names a person, with one of the names that it has for them."""
        columns = (column for column in self.database.properties if column.type == "people")
        found = {c.name: n for c in columns for n in self._options(c) if self._who(n) is colleague}
        return list(found.items())

    def _who(self, name: str) -> Colleague | None:
        return self.people.directory.identify(Person(name))

    @cached_property
    def _person_names(self) -> dict[Colleague, str]:
        """One name for each person in the rows: their full name, in the rows' own language."""
        cells = (p for row in self.rows for p in row.properties if p.type == "people")
        names: dict[Colleague, str] = {}
        for written in dict.fromkeys(name for cell in cells for name in cell.options):
            if who := self._who(written):
                names.setdefault(who, who.full_names.get(question_language(written), written))
        return names

    def _merged_values(self, row: Document, column: Property) -> tuple[Value, ...]:
        """Return a cell's values, with each person under one name however the cell writes it."""
        values = self.values(row, column)
        if column.type != "people":
            return values
        return tuple(self._merged_name(str(value)) for value in values)

    def _merged_name(self, written: str) -> str:
        who = self._who(written)
        return self._person_names.get(who, written) if who else written

    def _parse_person(self, column: Property, name: str) -> str | None:
        """Return the folded name of the one person whom `name` means, or None if it is nobody's."""
        written = next((n for n in self._options(column) if _fold(n) == _fold(name)), None)
        if written:
            return _fold(self._merged_name(written))
        found = self.people.find(name)
        if len(found) > 1:
            labels = ", ".join(colleague.label for colleague in found[:_MAX_LISTED_OPTIONS])
            raise SunbaeError(f"{name!r} could be any of these, so name one: {labels}.")
        return _fold(self._person_names.get(found[0], found[0].name)) if found else None

    def _make_predicate(self, condition: Condition) -> Callable[[Document], bool]:
        column, op = self.column(condition.column), condition.op
        if op in ("empty", "not_empty"):
            return lambda row: bool(self.values(row, column)) == (op == "not_empty")
        given = condition.value if isinstance(condition.value, list) else [condition.value]
        if not given or None in given:
            raise SunbaeError(f'The filter on {column.name} needs a value, or the op "empty".')
        if op == "contains":
            parts = [_fold(str(value)) for value in given]
            return lambda row: any(
                part in _fold(str(value))
                for value in (*self.values(row, column), *self._merged_values(row, column))
                for part in parts
            )
        if op in _ORDERING_OPERATORS and column.type not in ("number", "date"):
            raise SunbaeError(f"{column.name} is {column.type}; use =, != or contains on it.")
        wanted = [self._parse_value(column, value) for value in given]
        compare = _ORDERING_OPERATORS.get(op, operator.eq)

        def test(row: Document) -> bool:
            return any(
                compare(_comparable(column, value, w), w)
                for value in self._merged_values(row, column)
                for w in wanted
            )

        return (lambda row: not test(row)) if op == "!=" else test

    def _parse_value(self, column: Property, value: object) -> Value:
        """Convert a condition's value to the column's type. Raises if the column cannot hold it."""
        text = _fold(str(value))
        try:
            if column.type == "number":
                return float(text.replace(",", ""))
            if column.type == "checkbox":
                return _BOOLEANS[text]
            if column.type == "date":
                day = date.fromisoformat(
                    (text + "-01-01"[len(text) - 4 :])[:10] if len(text) < 10 else text[:10]
                )
                return day.isoformat()[: len(text)]
        except (ValueError, KeyError):
            forms = {"date": "YYYY-MM-DD, YYYY-MM or YYYY", "checkbox": "true or false"}
            form = forms.get(column.type, "a number")
            raise SunbaeError(f"{column.name} takes {form}, not {value!r}.") from None
        if column.type == "people" and (person := self._parse_person(column, str(value))):
            return person
        if column.type in _TYPES_WITH_OPTIONS:
            options = self._options(column)
            if text not in map(_fold, options):
                known = ", ".join(options[:_MAX_LISTED_OPTIONS])
                raise SunbaeError(f"{column.name} has no option {value!r}. Options: {known}.")
        return text

    def _options(self, column: Property) -> list[str]:
        """Return the column's declared options, and then any other values that its rows have."""
        used = (str(value) for row in self.rows for value in self.values(row, column))
        return list(dict.fromkeys((*column.options, *used)))


def _comparable(column: Property, value: Value, wanted: Value) -> Any:
    """Return a cell's value in the form in which it is compared with `wanted`.

    A date is cut to the precision of `wanted`, and a date range compares by its start, as in
    Notion.
    """
    if column.type == "date":
        return str(value)[: len(str(wanted))]
    return _fold(value) if isinstance(value, str) else value


def _fold(text: str) -> str:
    return " ".join(fold(text).split())
