"""Searching and reading pages, rows and files."""

from dataclasses import replace
from datetime import date

from agent.tools.observations import Observation, ReadObservation
from agent.tools.tool import Count, Length, Page, Tool, ToolContext
from index.document import Document
from index.errors import SunbaeError
from index.filters import Filters, parse_filters
from index.search.hit import Hit

DOCUMENTS = Filters(kinds=("page", "row", "database", "file", "answer"))
# A document is shown to the model in pages of about this length.
_PAGE_CHARACTERS = 4000


def search_document(context: ToolContext) -> Tool:
    def run(
        query: str,
        k: Count = 5,
        preview_length: Length | None = None,
        after: date | None = None,
        before: date | None = None,
    ) -> Observation:
        """Search pages, database rows, files, pull requests and issues, and get the passages that
        match. The last three arguments are optional: a length shortens the passages, and dates, as
        YYYY-MM-DD, bound the last edit."""
        period = parse_filters(timezone=context.timezone, after=after, before=before)
        filters = replace(period, kinds=DOCUMENTS.kinds)
        return context.search("search_document", query, k, preview_length, filters)

    return Tool("search_document", run, DOCUMENTS)


def read_document(context: ToolContext) -> Tool:
    def run(page_id: str, page: Page = 1) -> Observation:
        """Read a whole document, by its page id, evidence key, link or a number such as #123."""
        document = context.view.current_version(require_document(context, page_id))
        return read_page(context, "read_document", document, page)

    return Tool("read_document", run, DOCUMENTS)


def require_document(context: ToolContext, reference: str) -> Document:
    """Return the document with this evidence key, id or link, or raise `SunbaeError`."""
    document = context.document(reference)
    if document is None and (sharing := context.view.documents_at(reference)):
        links = ", ".join(document.url for document in sharing)
        raise SunbaeError(f"Several repositories have that number; use one of: {links}.")
    if document is None:
        # A forbidden document gets the same message as a missing one, to hide that it exists.
        raise SunbaeError("Nothing in the index has that id or link; take one from a search.")
    return document


def require_page(page: int, pages: int) -> None:
    """Raise `SunbaeError` if the page is past the last one."""
    if page > pages:
        raise SunbaeError(f"There is no page {page}; the last is {pages}.")


def read_page(context: ToolContext, tool: str, document: Document, page: int) -> ReadObservation:
    """Return one page of a document, counting from 1, and add it as evidence."""
    pages = _split_into_pages(document)
    require_page(page, len(pages))
    url, text = pages[page - 1]
    part = context.evidence_set.add(Hit.of(document, text, url if page > 1 else document.url))
    return ReadObservation(tool=tool, part=part, page=page, pages=len(pages))


def _split_into_pages(document: Document) -> list[tuple[str, str]]:
    """Return each page's link and text. Pages break between sections, or else between lines."""
    pages = [(document.url, "")]
    for section in document.content:
        text, start = section.text, 0
        while start < len(text):
            end = start + _PAGE_CHARACTERS
            if end < len(text):
                end = text.rfind("\n", start + _PAGE_CHARACTERS // 2, end) + 1 or end
            piece, start = text[start:end], end
            url, filled = pages[-1]
            if filled and len(filled) + len(piece) > _PAGE_CHARACTERS:
                pages.append((section.url, piece))
            else:
                pages[-1] = (url, f"{filled}\n\n{piece}" if filled else piece)
    return pages
