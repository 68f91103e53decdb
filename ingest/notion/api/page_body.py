"""Fetching a page's body: its blocks, comments, long properties and files."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from ingest.files.reader import FileReader
from ingest.notion.api.attachments import PageAttachments
from ingest.notion.api.client import (
    NotionApi,
    NotionApiError,
    NotionRequestError,
    NotionUnavailable,
    is_incomplete,
)
from ingest.notion.records import parse_blocks, parse_pages
from ingest.notion.records.types import (
    FILES,
    MEETINGS,
    Block,
    Body,
    Cell,
    Comment,
    Entry,
    Gap,
    Json,
    Span,
    walk,
)
from ingest.parallel import OncePerKey

# Blocks that are nested deeper than this are not fetched, and are reported as a gap.
MAX_DEPTH = 40


@dataclass(frozen=True, slots=True)
class PageFetch:
    """The result of fetching a page: its body, or the error that prevented it."""

    entry: Entry
    previous: Body
    body: Body | None = None
    error: NotionApiError | None = None
    requests: int = 0


@dataclass(slots=True)
class FetchContext:
    """The state that all page fetches of one sync share."""

    api: NotionApi
    files: FileReader
    # The `comments` setting: "none", "page" or "inline".
    comments: str
    # Whether the integration may read comments. None until a request for comments has shown it.
    may_comment: bool | None = None
    # The children of blocks in synced content, cached by block id.
    synced: OncePerKey[list[Json]] = field(default_factory=OncePerKey)


def fetch_page(
    context: FetchContext, entry: Entry, previous: Body, settled_before: float
) -> Iterator[PageFetch]:
    """Fetch one page's body and yield one result. It is a generator for `run_parallel`.

    Unchanged files that were last edited before `settled_before` keep their text from `previous`.
    """
    fetcher = _BodyFetcher(context, entry, previous, settled_before)
    try:
        yield PageFetch(entry, previous, fetcher.fetch_body(), requests=fetcher.requests)
    except NotionApiError as error:
        yield PageFetch(entry, previous, error=error)
    except parse_blocks.MALFORMED as error:
        cause = NotionApiError(f"an unexpected answer, {type(error).__name__}")
        yield PageFetch(entry, previous, error=cause)


class _BodyFetcher:
    """Fetches one page's body.

    A part that cannot be fetched is recorded as a `Gap`. If the failure may be temporary, the part
    keeps its content from `previous`.
    """

    def __init__(
        self, context: FetchContext, entry: Entry, previous: Body, settled_before: float
    ) -> None:
        self._context, self._api = context, context.api
        self._entry, self._previous = entry, previous
        self._previous_children = {block.id: block.children for block in walk(previous.blocks)}
        self._files = PageAttachments(
            context.api, context.files, entry, previous.attachments, settled_before
        )
        self._gaps: list[Gap] = []
        self.requests = 0

    def fetch_body(self) -> Body:
        blocks = self._previous.blocks
        try:
            blocks = self._fetch_children(self._entry.id, (), synced=False)
        except NotionRequestError as refusal:
            if refusal.status != 400:
                raise
            self._add_gap("The page's content", refusal)
        cells = tuple(self._fetch_whole_cell(cell) for cell in self._entry.cells if cell.cut)
        self._files.add_properties()
        comments = self._fetch_comments("")
        if self._context.comments == "inline":
            for block in walk(blocks, copies=False):
                if not block.type.startswith("child_"):
                    comments += self._fetch_comments(block.id)
        comments = list({comment.id: comment for comment in comments}.values())
        gaps = (*self._gaps, *self._files.gaps)
        return Body(blocks, tuple(comments), self._files.attachments(blocks, comments), cells, gaps)

    def _fetch_children(
        self, id: str, ancestors: tuple[str, ...], synced: bool
    ) -> tuple[Block, ...]:
        """Fetch the blocks under `id`, at any depth. `synced` says they are in a synced block."""
        fetch = partial(self._list, f"blocks/{id}/children")
        # The original of a synced block and all its copies share one request.
        listed = self._context.synced.get(id, fetch) if synced else fetch()
        return tuple(self._fetch_block(raw, (*ancestors, id), synced) for raw in listed)

    def _fetch_block(self, raw: Json, ancestors: tuple[str, ...], synced: bool) -> Block:
        """Parse a block, and fetch its file and its children. Subpages are not entered."""
        if "type" not in raw:
            raw = self._get(f"blocks/{raw['id']}")
        block = parse_blocks.block(raw)
        if block.type in FILES or block.type == "image":
            self._files.add_block(block, raw)
        if block.type.startswith("child_"):
            return block
        children: tuple[Block, ...] = ()
        if block.type == "synced_block" and (block.target != block.id or raw.get("has_children")):
            children = self._fetch_nested(block.id, block.target, ancestors, synced=True)
        elif raw.get("has_children"):
            children = self._fetch_nested(block.id, block.id, ancestors, synced)
        if block.type in MEETINGS:
            children = self._fetch_meeting(raw, children, (*ancestors, block.id), synced)
        return replace(block, children=children)

    def _fetch_nested(
        self, id: str, content_id: str, ancestors: tuple[str, ...], synced: bool
    ) -> tuple[Block, ...]:
        """Fetch the children of block `id`, recording a gap if that fails.

        Notion lists them under `content_id`: the original for a synced copy, and otherwise `id`.
        """
        # Stop at a synced block that contains a copy of itself.
        if content_id in ancestors:
            return ()
        if len(ancestors) > MAX_DEPTH:
            reason = f"Blocks nested more than {MAX_DEPTH} deep are not read; move them up."
            self._gaps.append(Gap(reason, id))
            return ()
        try:
            return self._fetch_children(content_id, ancestors, synced)
        except NotionApiError as error:
            if error.not_found and content_id != id:
                # The original is not shared with the integration, but Notion may still list the
                # content under the copy.
                with suppress(NotionApiError):
                    if shown := self._fetch_children(id, (*ancestors, content_id), synced):
                        return shown
            self._add_gap(
                "The content of a block" if content_id == id else "A synced original", error, id
            )
            return () if error.not_found else self._previous_children.get(id, ())

    def _fetch_meeting(
        self, raw: Json, listed: tuple[Block, ...], ancestors: tuple[str, ...], synced: bool
    ) -> tuple[Block, ...]:
        """Return a meeting's summary, notes and transcript, fetching those that `listed` lacks."""
        parts = {block.id: block for block in listed}
        for key, uuid in (parse_blocks.payload(raw).get("children") or {}).items():
            if not uuid:
                continue
            id = parse_blocks.bare_id(uuid)
            if not (part := parts.get(id)):
                part = Block(
                    id, "paragraph", children=self._fetch_nested(id, id, ancestors, synced)
                )
            label = Span(key.removesuffix("_block_id").capitalize(), marks=("bold",))
            parts[id] = replace(part, text=part.text or (label,) * bool(part.children))
        return tuple(parts.values())

    def _fetch_whole_cell(self, cell: Cell) -> Cell:
        """Fetch the full value of a truncated property, recording a gap if that fails."""
        try:
            path = f"pages/{self._entry.id}/properties/{cell.id}"
            return parse_pages.whole_cell(cell, list(self._paginate(path)))
        except NotionApiError as error:
            self._add_gap(f"The property {cell.name} past its 25th reference", error)
            earlier = (old for old in self._previous.cells if old.id == cell.id)
            return next(earlier, cell) if isinstance(error, NotionUnavailable) else cell

    def _fetch_comments(self, block: str) -> list[Comment]:
        """Fetch the comments on a block, or on the page itself if `block` is empty."""
        context = self._context
        if context.comments == "none" or context.may_comment is False:
            return []
        try:
            listed = self._list("comments", {"block_id": block or self._entry.id})
        except NotionRequestError as refusal:
            # A 403 before any comments were read means that the integration lacks the capability,
            # so stop asking for the rest of the sync.
            if refusal.status == 403 and not context.may_comment:
                context.may_comment = False
            else:
                self._add_gap("The comments", refusal, block)
            return []
        except NotionUnavailable as error:
            self._add_gap("The comments", error, block)
            return [comment for comment in self._previous.comments if comment.block == block]
        context.may_comment = True
        whole = [
            raw if "rich_text" in raw else self._get(f"comments/{raw['id']}") for raw in listed
        ]
        for raw in whole:
            self._files.add_comment(raw, block)
        return [parse_blocks.comment(raw, block) for raw in whole]

    def _add_gap(self, what: str, error: NotionApiError, block: str = "") -> None:
        failed = isinstance(error, NotionUnavailable)
        remedy = "the next sync asks again" if failed else "Notion keeps it from the integration"
        self._gaps.append(Gap(f"{what} could not be read ({error}); {remedy}.", block, failed))

    def _get(self, path: str) -> Json:
        self.requests += 1
        return self._api.get(path)

    def _list(self, path: str, parameters: Json | None = None) -> list[Json]:
        """Return every result of a paginated endpoint, except those in the trash."""
        results = (
            raw for response in self._paginate(path, parameters) for raw in response["results"]
        )
        return [raw for raw in results if not parse_pages.in_trash(raw)]

    def _paginate(self, path: str, parameters: Json | None = None) -> Iterator[Json]:
        """Yield each response of an endpoint, counting requests and recording an early end."""
        for response in self._api.paginate("GET", path, parameters):
            self.requests += 1
            if is_incomplete(response):
                self._add_gap(
                    "The end of a long list", NotionApiError("Notion marked it incomplete")
                )
            yield response
