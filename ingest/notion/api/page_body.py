"""Fetching a page's body: its blocks, comments, long properties and files."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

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

MAX_DEPTH = 40


@dataclass(frozen=True, slots=True)
class PageFetch:
    """A page's body, or the reason why there is none."""

    entry: Entry
    previous: Body
    body: Body | None = None
    error: NotionApiError | None = None
    requests: int = 0


@dataclass(slots=True)
class FetchContext:
    """What the readers of one sync have in common."""

    api: NotionApi
    comments: str
    # Whether the integration may read comments. None until Notion has said.
    may_comment: bool | None = None
    synced: OncePerKey[list[Json]] = field(default_factory=OncePerKey)


def fetch_page(
    shared: FetchContext, entry: Entry, previous: Body, settled: float
) -> Iterator[PageFetch]:
    """Read one page. Files last edited before `settled` keep their text from `previous`."""
    reader = _BodyFetcher(shared, entry, previous, settled)
    try:
        yield PageFetch(entry, previous, reader.body(), requests=reader.requests)
    except NotionApiError as error:
        yield PageFetch(entry, previous, error=error)
    except parse_blocks.MALFORMED as error:
        cause = NotionApiError(f"an unexpected answer, {type(error).__name__}")
        yield PageFetch(entry, previous, error=cause)


class _BodyFetcher:
    def __init__(self, shared: FetchContext, entry: Entry, previous: Body, settled: float) -> None:
        self._shared, self._api = shared, shared.api
        self._entry, self._previous = entry, previous
        self._earlier = {block.id: block.children for block in walk(previous.blocks)}
        self._files = PageAttachments(shared.api, entry, previous.attachments, settled)
        self._gaps: list[Gap] = []
        self.requests = 0

    def body(self) -> Body:
        blocks = self._previous.blocks
        try:
            blocks = self._children(self._entry.id, (), synced=False)
        except NotionRequestError as refusal:
            if refusal.status != 400:
                raise
            self._gap("The page's content", refusal)
        cells = tuple(self._whole(cell) for cell in self._entry.cells if cell.cut)
        self._files.add_properties()
        comments = self._comments("")
        if self._shared.comments == "inline":
            for block in walk(blocks, copies=False):
                if not block.type.startswith("child_"):
                    comments += self._comments(block.id)
        comments = list({comment.id: comment for comment in comments}.values())
        gaps = (*self._gaps, *self._files.gaps)
        return Body(blocks, tuple(comments), self._files.attachments(blocks, comments), cells, gaps)

    def _children(self, id: str, above: tuple[str, ...], synced: bool) -> tuple[Block, ...]:
        fetch = partial(self._list, f"blocks/{id}/children")
        # The original of a synced block and all its copies share one request.
        listed = self._shared.synced.get(id, fetch) if synced else fetch()
        return tuple(self._block(raw, (*above, id), synced) for raw in listed)

    def _block(self, raw: Json, above: tuple[str, ...], synced: bool) -> Block:
        if "type" not in raw:
            raw = self._get(f"blocks/{raw['id']}")
        block = parse_blocks.block(raw)
        if block.type in FILES:
            self._files.add_block(block, raw)
        if block.type.startswith("child_"):
            return block
        children: tuple[Block, ...] = ()
        if block.type == "synced_block" and (block.target != block.id or raw.get("has_children")):
            children = self._nested(block.id, block.target, above, synced=True)
        elif raw.get("has_children"):
            children = self._nested(block.id, block.id, above, synced)
        if block.type in MEETINGS:
            children = self._meeting(raw, children, (*above, block.id), synced)
        return replace(block, children=children)

    def _nested(self, id: str, at: str, above: tuple[str, ...], synced: bool) -> tuple[Block, ...]:
        """The children of block `id`, which are listed under `at`."""
        if at in above:
            return ()
        if len(above) > MAX_DEPTH:
            reason = f"Blocks nested more than {MAX_DEPTH} deep are not read; move them up."
            self._gaps.append(Gap(reason, id))
            return ()
        try:
            return self._children(at, above, synced)
        except NotionApiError as error:
            if error.not_found and at != id:
                # A copy may show what its unshared original does not.
                with suppress(NotionApiError):
                    if shown := self._children(id, (*above, at), synced):
                        return shown
            self._gap("The content of a block" if at == id else "A synced original", error, id)
            return () if error.not_found else self._earlier.get(id, ())

    def _meeting(
        self, raw: Json, listed: tuple[Block, ...], above: tuple[str, ...], synced: bool
    ) -> tuple[Block, ...]:
        """A meeting's summary, notes and transcript, which its listing may or may not include."""
        parts = {block.id: block for block in listed}
        for key, uuid in (parse_blocks.payload(raw).get("children") or {}).items():
            if not uuid:
                continue
            id = parse_blocks.bare(uuid)
            if not (part := parts.get(id)):
                part = Block(id, "paragraph", children=self._nested(id, id, above, synced))
            label = Span(key.removesuffix("_block_id").capitalize(), marks=("bold",))
            parts[id] = replace(part, text=part.text or (label,) * bool(part.children))
        return tuple(parts.values())

    def _whole(self, cell: Cell) -> Cell:
        try:
            path = f"pages/{self._entry.id}/properties/{cell.id}"
            return parse_pages.whole_cell(cell, list(self._answers(path)))
        except NotionApiError as error:
            self._gap(f"The property {cell.name} past its 25th reference", error)
            earlier = (old for old in self._previous.cells if old.id == cell.id)
            return next(earlier, cell) if isinstance(error, NotionUnavailable) else cell

    def _comments(self, block: str) -> list[Comment]:
        shared = self._shared
        if shared.comments == "none" or shared.may_comment is False:
            return []
        try:
            listed = self._list("comments", {"block_id": block or self._entry.id})
        except NotionRequestError as refusal:
            if refusal.status == 403 and not shared.may_comment:
                shared.may_comment = False
            else:
                self._gap("The comments", refusal, block)
            return []
        except NotionUnavailable as error:
            self._gap("The comments", error, block)
            return [comment for comment in self._previous.comments if comment.block == block]
        shared.may_comment = True
        whole = [
            raw if "rich_text" in raw else self._get(f"comments/{raw['id']}") for raw in listed
        ]
        for raw in whole:
            self._files.add_comment(raw, block)
        return [parse_blocks.comment(raw, block) for raw in whole]

    def _gap(self, what: str, error: NotionApiError, block: str = "") -> None:
        failed = isinstance(error, NotionUnavailable)
        remedy = "the next sync asks again" if failed else "Notion keeps it from the integration"
        self._gaps.append(Gap(f"{what} could not be read ({error}); {remedy}.", block, failed))

    def _get(self, path: str) -> Json:
        self.requests += 1
        return self._api.get(path)

    def _list(self, path: str, parameters: Json | None = None) -> list[Json]:
        results = (raw for answer in self._answers(path, parameters) for raw in answer["results"])
        return [raw for raw in results if not parse_pages.in_trash(raw)]

    def _answers(self, path: str, parameters: Json | None = None) -> Iterator[Json]:
        for answer in self._api.pages("GET", path, parameters):
            self.requests += 1
            if is_incomplete(answer):
                self._gap("The end of a long list", NotionApiError("Notion marked it incomplete"))
            yield answer
