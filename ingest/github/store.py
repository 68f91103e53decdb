"""One repository's state between syncs: its records, and cursors that say what has been read.

repository:ID        the repository, with what its documents' ids and rendering depend on
list:ID:LIST         how far one of its three lists has been read
item:ID:NUMBER       hashes of what one item held when it was read
"""

from collections.abc import Iterator

from pydantic import Field

from index.links import github_id, id_prefix
from ingest.github.bodies import shorten_hunk
from ingest.github.records import Discussion, Record, Repository
from ingest.source import Checkpoint
from ingest.source_state import SourceState


class KnownRepository(Record):
    """A repository as it was last seen."""

    repository: Repository
    # The name under which the settings list it, which may be an earlier one.
    listed_as: str
    # The part of its documents' ids that names it, from its name when it was first read.
    container: str
    # A hash of all that decided how its documents were rendered, apart from their records.
    rendering: str = ""


class ListState(Record):
    # The latest `updated_at` of its entries, and the tag of its first page.
    newest: int
    etag: str
    # When it was last read to its end.
    read_whole_at: int


class ItemState(Record):
    # The hash of its entry in the list of issues. Empty if it is due to be read again.
    digest: str = ""
    updated_at: int = 0
    is_pull: bool = False
    # Each comment's `updated_at` and hash, by its id.
    comments: dict[str, tuple[int, str]] = Field(default={})
    line_comments: dict[str, tuple[int, str]] = Field(default={})
    # The hash of its reviews, and when they were last read.
    reviews: str = ""
    read_at: float = 0


def known_repositories(state: SourceState) -> list[KnownRepository]:
    return [KnownRepository.model_validate(value) for _, value in state.cursors("repository:")]


class RepositoryStore:
    """Reads a repository's state. Records are written at once, and cursors as `Checkpoint`s."""

    def __init__(self, state: SourceState, source: str, known: KnownRepository) -> None:
        self._state, self._id, self._container = state, known.repository.id, known.container
        self._scope = f"{id_prefix('github')}{source}:{self._id}"
        self.items = {
            int(key.rpartition(":")[2]): ItemState.model_validate(value)
            for key, value in state.cursors(f"item:{self._id}:")
        }

    def set_repository(self, known: KnownRepository) -> Checkpoint:
        return Checkpoint(f"repository:{self._id}", known.model_dump())

    def list_state(self, name: str) -> ListState | None:
        value = self._state.cursor(f"list:{self._id}:{name}")
        return ListState.model_validate(value) if value else None

    def set_list(self, name: str, state: ListState) -> Checkpoint:
        return Checkpoint(f"list:{self._id}:{name}", state.model_dump())

    def set_item(self, number: int, state: ItemState | None) -> Checkpoint:
        """Return the checkpoint that stores an item's state, or with None deletes it."""
        if state:
            self.items[number] = state
        else:
            self.items.pop(number, None)
        return Checkpoint(f"item:{self._id}:{number}", state and state.model_dump())

    def mark_due(self, number: int) -> Checkpoint:
        """Return the checkpoint that has an item read again, by this sync or a later one."""
        state = self.items.get(number, ItemState())
        return self.set_item(number, state.model_copy(update={"digest": ""}))

    def keep(self, discussion: Discussion) -> Discussion:
        """Store a discussion, and return it as it was stored: with its secrets masked."""
        record = self._state.masked(discussion.model_dump())
        # Only after masking, since the end of a secret is not known for one.
        for comment in record["line_comments"]:
            comment["diff_hunk"] = shorten_hunk(comment["path"] or "", comment["diff_hunk"])
        self._state.keep(self._scope, {github_id(self._container, discussion.item.number): record})
        return Discussion.model_validate(record)

    def discussions(self) -> Iterator[Discussion]:
        """Yield every stored discussion that has not been forgotten."""
        records = (record for _, record in self._state.records.scan(self._scope))
        return map(Discussion.model_validate, filter(None, records))

    def delete_record(self, number: int) -> None:
        self._state.keep(self._scope, {github_id(self._container, number): None})

    def delete_all(self) -> Iterator[Checkpoint]:
        """Delete the records, and yield the checkpoints that delete the cursors."""
        self._state.records.delete_scope(self._scope)
        for prefix in (f"list:{self._id}:", f"item:{self._id}:"):
            yield from (Checkpoint(key, None) for key, _ in self._state.cursors(prefix))
        yield Checkpoint(f"repository:{self._id}", None)
