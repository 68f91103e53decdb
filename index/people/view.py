"""`PeopleView`: the company's people as one viewer may know them."""

from collections.abc import Collection
from functools import cached_property

from index.errors import UsageError
from index.people.directory import Colleague, Directory
from index.people.mentions import Mention, find_mentions, find_named
from index.people.name_index import NameIndex
from index.text.terms import Analyzer, fold
from index.viewer import Viewer

FIRST_PERSON = ("me", "myself", "i", "나", "저")


class PeopleView:
    """Look-ups of people for one question or request. It reads nothing until it is used."""

    def __init__(self, names: NameIndex, viewer: Viewer, analyzer: Analyzer) -> None:
        self._names, self._viewer, self._analyzer = names, viewer, analyzer

    @cached_property
    def directory(self) -> Directory:
        return self._names.directory(self._viewer)

    def find(self, name: str) -> list[Colleague]:
        """Return everyone whom a name, handle, id, mention or "me" fits."""
        if fold(name).strip() in FIRST_PERSON:
            if self._viewer.user is None:
                raise UsageError("It is not known who asks; on the command line, pass --as.")
            name = self._viewer.user
        return find_named(name, self.directory, self._analyzer)

    def mentions(self, text: str) -> list[Mention]:
        """Return where a text names colleagues."""
        return find_mentions(text, self.directory, self._analyzer)

    def author_keys(self, name: str | None) -> tuple[str, ...]:
        """Return `Filters.authors` for everyone whom a name fits, and for the name as it is."""
        if not name:
            return ()
        return (name, *(key for colleague in self.find(name) for key in colleague.author_keys))

    def documents_naming(self, names: Collection[str]) -> list[str]:
        """Return the ids of the pages and rows that give these names a role, newest first."""
        return self._names.documents_naming(self._viewer, names)

    def documents_titled(self, words: Collection[str]) -> list[str]:
        """Return the ids of the pages and rows that have a role and these words in their title."""
        return self._names.documents_titled(self._viewer, words)
