"""Taking a copy of the catalog back in time, to before some messages were written."""

from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from index.document import Document, Section, timestamp
from index.store.documents import from_json
from index.store.index import Index
from index.write.outbox import Outbox
from index.write.writer import DocumentWriter

# What people said at a known time. Pages and code have no history here, so they stay as they are.
_SAID_SINCE = """SELECT id, live FROM documents WHERE last_edited_time >= ?
    AND kind NOT IN ('page', 'database', 'code', 'person')
    AND (kind <> 'row' OR id LIKE 'github:%')
    AND (kind <> 'file' OR channel IS NOT NULL)"""


def rewind(copy: Index, moment: datetime) -> None:
    """Delete the messages, comments, shared files and verified answers from `moment` on, in a copy.

    Nothing is written to Chroma, so search reads the catalog's own vectors.
    """
    catalog, writer = copy.catalog, DocumentWriter(copy)
    with catalog.transaction() as db:
        db.execute("DELETE FROM verified_answers WHERE verified_at >= ?", (timestamp(moment),))
    shortened = []
    for id, live in catalog.all(_SAID_SINCE, timestamp(moment)):
        document = from_json(catalog.one("SELECT json FROM contents WHERE document = ?", id)[0])
        as_of = _github_item_as_of if document.kind == "row" else _messages_as_of
        if earlier := as_of(document, moment):
            writer.put(earlier, bool(live))
            shortened.append(id)
        else:
            with catalog.transaction() as db:
                db.execute("DELETE FROM documents WHERE id = ?", (id,))
    outbox = Outbox(copy)
    for id in shortened:
        chunks = [own for (own,) in catalog.all("SELECT id FROM chunks WHERE document = ?", id)]
        outbox.embed_missing(outbox.rows(chunks))


def _messages_as_of(document: Document, moment: datetime) -> Document | None:
    """Return a document with only its messages from before `moment`, or None if it had none."""
    kept = tuple(s for s in document.sections if s.time and s.time < moment)
    if not kept:
        return None
    return replace(
        document,
        sections=kept,
        authors=tuple(dict.fromkeys(s.author for s in kept if s.author)),
        last_edited_time=max(s.time for s in kept if s.time),
    )


def _github_item_as_of(item: Document, moment: datetime) -> Document | None:
    """Return a pull request or an issue without later comments, or None if it was opened later."""
    if not item.created_time or item.created_time >= moment:
        return None
    # A heading has no time, and goes with the first comment below it.
    kept = tuple(
        section
        for section, following in pairwise((*item.sections, Section("")))
        if (time := section.time or following.time) and time < moment
    )
    latest = max((s.time for s in kept if s.time), default=item.created_time)
    return replace(item, sections=kept, last_edited_time=latest)
