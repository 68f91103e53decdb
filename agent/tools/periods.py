"""What happened in a period: a channel's messages, and the documents that changed."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from agent.evidence import Evidence
from agent.tools.documents import DOCUMENTS, require_page
from agent.tools.observations import Observation, link
from agent.tools.slack import SLACK, require_channel
from agent.tools.tool import Page, Tool, ToolContext
from index.document import Document
from index.filters import Filters, parse_filters
from index.search.hit import Hit

_MESSAGES = replace(SLACK, kinds=("thread", "conversation"))
# A page of messages ends once it has this many characters.
_PAGE_CHARACTERS = 4000
_DOCUMENTS_PER_PAGE = 15
# How much of a changed document's start is shown.
_OPENING_CHARACTERS = 200


class PeriodObservation(Observation):
    """One page of what a period holds."""

    # The count and the period, as evidence. None if the period holds nothing.
    summary: Evidence | None = None
    parts: tuple[Evidence, ...] = ()
    page: int = 1
    pages: int = 1

    def render(self) -> str:
        if self.summary is None:
            return f"{self.label}: Found 0 results in that period."
        more = f" There is more: ask for page {self.page + 1}." if self.page < self.pages else ""
        heading = f"{self.summary.hit.passage} [{self.summary.key}]"
        parts = (f"\n[{e.key}] {link(e.hit)}\n{e.hit.local_passage}" for e in self.parts)
        return "\n".join(
            (f"{self.label}: {heading} Page {self.page} of {self.pages}.{more}", *parts)
        )


class _Message(NamedTuple):
    """Where to find one message. These sort by thread, and the threads by their first message."""

    thread_time: datetime
    document: str
    section: int
    length: int


def browse_slack(context: ToolContext) -> Tool:
    def run(
        channel: str | None = None,
        after: date | None = None,
        before: date | None = None,
        page: Page = 1,
    ) -> Observation:
        """Read a period's messages in order of time, with no query, in one channel or in all. Use
        it for "what happened last week?". The period includes the day `after` and ends before the
        day `before`; dates are YYYY-MM-DD."""
        asked = parse_filters(
            timezone=context.timezone, channel=channel, after=after, before=before
        )
        if asked.channel:
            require_channel(context, asked.channel)
        filters = replace(asked, services=_MESSAGES.services, kinds=_MESSAGES.kinds)
        messages = sorted(m for d in context.view.documents(filters) for m in _within(d, filters))
        if not messages:
            return PeriodObservation(tool="browse_slack", status="empty")
        pages = _paginate(messages)
        require_page(page, len(pages))
        hits = []
        for id, group in groupby(pages[page - 1], key=lambda message: message.document):
            if document := context.view.document(id):
                hits.append(_thread_part(document, [message.section for message in group]))
        place = f" in #{asked.channel.lstrip('#')}" if asked.channel else ""
        summary = f"Found {len(messages)} messages{place}{_describe(after, before)}."
        return _observation(context, "browse_slack", summary, hits, page, len(pages))

    return Tool("browse_slack", run, _MESSAGES)


def list_changed_documents(context: ToolContext) -> Tool:
    def run(after: date | None = None, before: date | None = None, page: Page = 1) -> Observation:
        """List the pages, rows and files last edited in a period, newest first, with no query.
        Earlier versions are not kept. Dates are as YYYY-MM-DD, and `before` is not included."""
        asked = parse_filters(timezone=context.timezone, after=after, before=before)
        filters = replace(asked, kinds=DOCUMENTS.kinds)
        count = context.view.count(filters)
        if not count:
            return PeriodObservation(tool="list_changed_documents", status="empty")
        pages = -(-count // _DOCUMENTS_PER_PAGE)
        require_page(page, pages)
        newest = context.view.newest(filters, page * _DOCUMENTS_PER_PAGE)
        hits = [_change(context, d) for d in newest[(page - 1) * _DOCUMENTS_PER_PAGE :]]
        summary = f"Found {count} documents last edited{_describe(after, before)}."
        return _observation(context, "list_changed_documents", summary, hits, page, pages)

    return Tool("list_changed_documents", run, DOCUMENTS)


def _observation(
    context: ToolContext, tool: str, summary: str, hits: list[Hit], page: int, pages: int
) -> PeriodObservation:
    parts = tuple(map(context.evidence_set.add, hits))
    counted = context.evidence_set.add(replace(hits[0], passage=summary)) if hits else None
    return PeriodObservation(tool=tool, summary=counted, parts=parts, page=page, pages=pages)


def _within(document: Document, filters: Filters) -> list[_Message]:
    """Return the document's messages that were written in the filters' period."""
    times = {n: s.time or document.last_edited_time for n, s in enumerate(document.sections)}
    inside = [n for n, time in times.items() if filters.includes(time)]
    return [
        _Message(times[inside[0]], document.id, n, len(document.sections[n].text)) for n in inside
    ]


def _paginate(messages: list[_Message]) -> list[list[_Message]]:
    pages: list[list[_Message]] = [[]]
    filled = 0
    for message in messages:
        if filled and filled + message.length > _PAGE_CHARACTERS:
            pages.append([])
            filled = 0
        pages[-1].append(message)
        filled += message.length
    return pages


def _thread_part(document: Document, numbers: list[int]) -> Hit:
    """Return a hit with these messages of a thread. Its title tells what the thread is about."""
    sections = document.sections[numbers[0] : numbers[-1] + 1]
    text = "\n\n".join(section.text[:_PAGE_CHARACTERS] for section in sections)
    return Hit.of(document, text, sections[0].url if sections else "")


def _change(context: ToolContext, document: Document) -> Hit:
    hit = Hit.of(document, document.body[:_PAGE_CHARACTERS]).in_timezone(context.timezone)
    authors = ", ".join(author.name for author in document.authors)
    about = f"Last edited: {hit.shown_edit_time}{authors and '. Authors: '}{authors}"
    return replace(hit, passage=f"{about}\nIt begins: {hit.excerpt(_OPENING_CHARACTERS)}")


def _describe(after: date | None, before: date | None) -> str:
    last = before and max(before, date(1, 1, 2)) - timedelta(days=1)
    return (f" from {after}" if after else "") + (f" up to {last}" if last else "")
