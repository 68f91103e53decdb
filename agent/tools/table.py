"""A database's rows as a table to filter, sort and total. Nothing here is SQL."""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from index.document import Document, Property
from index.errors import SunbaeError
from index.text.terms import fold

EMPTY = "(empty)"

_ORDER = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_NAMED = ("select", "multi_select", "people", "relation")
_MAX_LISTED = 60

Value = str | int | float | bool


class Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str
    op: Literal["=", "!=", "contains", ">", ">=", "<", "<=", "empty", "not_empty"] = "="
    # With "=" and "!=", a list means any of its values.
    value: Value | list[Value] | None = None


@dataclass(frozen=True, slots=True)
class DatabaseTable:
    database: Document
    rows: list[Document]

    def column(self, name: str) -> Property:
        columns = (*self.database.properties, Property("title", "text", None))
        for same in (str, _fold):
            for column in columns:
                if same(column.name) == same(name):
                    return column
        known = ", ".join(column.name for column in columns)
        raise SunbaeError(f"{self.database.title} has no column {name!r}. Columns: {known}.")

    def where(self, conditions: Iterable[Condition]) -> list[Document]:
        tests = [self._test(condition) for condition in conditions]
        return [row for row in self.rows if all(test(row) for test in tests)]

    def ordered(self, rows: list[Document], name: str, descending: bool) -> list[Document]:
        """Empty cells come last either way, and options keep the database's own order."""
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
        """The largest group first. A row with several values counts in each one's group."""
        column = self.column(name)
        groups: dict[str, list[Document]] = {}
        for row in rows:
            for value in dict.fromkeys(self.values(row, column)) or (EMPTY,):
                groups.setdefault(Property("", column.type, value).text, []).append(row)
        return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))

    def total(self, rows: list[Document], name: str) -> float:
        column = self.column(name)
        if column.type != "number":
            numbers = ", ".join(c.name for c in self.database.properties if c.type == "number")
            raise SunbaeError(
                f"{column.name} is not a number. Number columns: {numbers or 'none'}."
            )
        return round(math.fsum(float(v) for row in rows for v in self.values(row, column)), 10)

    def values(self, row: Document, column: Property) -> tuple[Value, ...]:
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

    def _test(self, condition: Condition) -> Callable[[Document], bool]:
        column, op = self.column(condition.column), condition.op
        if op in ("empty", "not_empty"):
            return lambda row: bool(self.values(row, column)) == (op == "not_empty")
        given = condition.value if isinstance(condition.value, list) else [condition.value]
        if not given or None in given:
            raise SunbaeError(f'The filter on {column.name} needs a value, or the op "empty".')
        if op == "contains":
            parts = [_fold(str(value)) for value in given]
            return lambda row: any(
                p in _fold(str(v)) for v in self.values(row, column) for p in parts
            )
        if op in _ORDER and column.type not in ("number", "date"):
            raise SunbaeError(f"{column.name} is {column.type}; use =, != or contains on it.")
        wanted = [self._typed(column, value) for value in given]
        compare = _ORDER.get(op, operator.eq)

        def test(row: Document) -> bool:
            return any(
                compare(_comparable(column, value, w), w)
                for value in self.values(row, column)
                for w in wanted
            )

        return (lambda row: not test(row)) if op == "!=" else test

    def _typed(self, column: Property, value: object) -> Value:
        text = _fold(str(value))
        try:
            if column.type == "number":
                return float(text.replace(",", ""))
            if column.type == "checkbox":
                return _TRUTH[text]
            if column.type == "date":
                day = date.fromisoformat(
                    (text + "-01-01"[len(text) - 4 :])[:10] if len(text) < 10 else text[:10]
                )
                return day.isoformat()[: len(text)]
        except (ValueError, KeyError):
            forms = {"date": "YYYY-MM-DD, YYYY-MM or YYYY", "checkbox": "true or false"}
            form = forms.get(column.type, "a number")
            raise SunbaeError(f"{column.name} takes {form}, not {value!r}.") from None
        if column.type in _NAMED:
            options = self._options(column)
            if text not in map(_fold, options):
                known = ", ".join(options[:_MAX_LISTED])
                raise SunbaeError(f"{column.name} has no option {value!r}. Options: {known}.")
        return text

    def _options(self, column: Property) -> list[str]:
        used = (str(value) for row in self.rows for value in self.values(row, column))
        return list(dict.fromkeys((*column.options, *used)))


def _comparable(column: Property, value: Value, wanted: Value) -> Any:
    """A date is cut to the precision asked for, and a range goes by its start, as in Notion."""
    if column.type == "date":
        return str(value)[: len(str(wanted))]
    return _fold(value) if isinstance(value, str) else value


def _fold(text: str) -> str:
    return " ".join(fold(text).split())
