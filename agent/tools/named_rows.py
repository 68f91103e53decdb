"""Reading a database query off a question that names a column's value, with no model."""

import re
from collections.abc import Sequence
from typing import Any

from agent.tools.databases import DATABASES, read_table
from agent.tools.table import DatabaseTable
from agent.tools.tool import ToolContext
from index.search.hit import Hit
from index.search.scoring import RELEVANT
from index.text.terms import fold


def query_for(context: ToolContext, question: str, hits: Sequence[Hit]) -> dict[str, Any] | None:
    """Return the arguments of `query_database` for a question such as "how many open bugs?".

    The database must be named in the question, or be what the best of the `hits` belongs to.
    """
    best = context.view.document(hits[0].id) if hits and hits[0].score >= RELEVANT else None
    # A pull request or an issue is found for what people wrote in it, and not for its cells.
    related = (best.id, None if best.is_discussion else best.parent) if best else ()
    databases = list(context.view.documents(DATABASES))
    terms = context.view.analyzer.stems_and_bigrams
    asked = terms(question)
    named = [d for d in databases if (title := terms(d.title)) and title <= asked]
    found = [database for database in databases if database.id in related]
    for database in dict.fromkeys((*(d for d in named if d in found), *named, *found)):
        if filters := _named_values(read_table(context, database), question):
            return {"database": database.id, "filters": filters}
    return None


def _named_values(table: DatabaseTable, question: str) -> list[dict[str, Any]]:
    """Return a filter for each column with values in the question. A word names only one value."""
    rest, values = fold(question), dict[str, list[str]]()
    for column, option in sorted(table.all_options(), key=lambda pair: -len(pair[1])):
        letters = r"\s*".join(map(re.escape, "".join(fold(option).split())))
        # A Korean particle follows a word directly, and so does an English plural.
        pattern = rf"(?<!\w){letters}(?:e?s)?(?![a-z\d])"
        if len(option) > 1 and re.search(pattern, rest):
            rest = re.sub(pattern, " ", rest)
            values.setdefault(column, []).append(option)
    # A person may be called by a name that no cell has: 소라 님 for 윤소라.
    if any(column.type == "people" for column in table.database.properties):
        for mention in table.people.mentions(question):
            if mention.is_certain and len(mention.colleagues) == 1:
                for column, name in table.columns_naming(mention.colleagues[0])[:1]:
                    values.setdefault(column, [name])
    return [{"column": c, "value": v[0] if len(v) == 1 else v} for c, v in values.items()]
