"""The words that an index holds, from which a question's other spellings are chosen."""

import re
from collections.abc import Sequence

from index.store.catalog import Catalog
from index.text.terms import Analyzer, fold
from index.understand.loanwords import letters
from index.viewer import Viewer

# How many chunks are read to see whether a spelling stands in them as it is proposed.
_CHUNKS_READ = 20
# The syllables that start with one consonant lie together in Unicode, this many of them.
_SYLLABLES_PER_INITIAL = 588
_FIRST_INITIAL = ord(letters("가")[0])


class Vocabulary:
    """All of an index's words, whoever may read them. Build it once: it caches them.

    Only the results of the methods that take a viewer may be shown to that viewer.
    """

    def __init__(self, catalog: Catalog, analyzer: Analyzer) -> None:
        self._catalog, self._analyzer = catalog, analyzer
        self._state: object = None
        self._by_letter: dict[str, list[str]] = {}

    def refresh(self) -> None:
        """Drop the cached words if a sync has changed the index."""
        state = self._catalog.one("SELECT seq FROM sqlite_sequence WHERE name = 'outbox'")
        if state != self._state:
            self._state, self._by_letter = state, {}

    def starting_with(self, letter: str) -> Sequence[str]:
        """Return the sorted words with a first letter. Korean ones are as `letters` gives them."""
        cache = self._by_letter
        if letter not in cache:
            if letter.isascii():
                sql, first, count = "SELECT term FROM latin_vocabulary WHERE", ord(letter), 1
            else:
                sql, count = (
                    "SELECT term FROM vocabulary WHERE col = 'words' AND",
                    _SYLLABLES_PER_INITIAL,
                )
                first = ord("가") + (ord(letter) - _FIRST_INITIAL) * count
            rows = self._catalog.all(
                f"{sql} term >= ? AND term < ?", chr(first), chr(first + count)
            )
            cache[letter] = sorted(letters(term) for (term,) in rows)
        return cache[letter]

    def spelling_in(self, words: str, viewer: Viewer) -> str | None:
        """Return a word or two as a chunk that the viewer may read spells them, or None."""
        return next(iter(self.spellings_in(words, viewer)), None)

    def spellings_in(self, words: str, viewer: Viewer) -> list[str]:
        """Return the spelling in each of the first few readable chunks that hold the words."""
        if words.isascii():
            table, match = "latin_words", " AND ".join(f'"{word}"' for word in words.split())
            pattern = rf"(?<![a-z]){'[ -]?'.join(words.split())}(?![a-z])"
        else:
            pairs = self._analyzer.stems_and_bigrams(words)
            table, match = "keywords", " AND ".join(f'grams:"{pair}"' for pair in pairs)
            pattern = words
        visible, parameters = viewer.condition()
        rows = self._catalog.all(
            f"SELECT chunks.header, chunks.text FROM {table} "
            f"CROSS JOIN chunks ON chunks.id = {table}.rowid "
            "CROSS JOIN documents ON documents.id = chunks.document "
            f"WHERE {table} MATCH ? AND {visible} LIMIT ?",
            *(match, *parameters, _CHUNKS_READ),
        )
        found = (re.search(pattern, "\n".join(row), re.IGNORECASE | re.ASCII) for row in rows)
        return [spelt[0] for spelt in found if spelt]

    def compounds_abbreviated(self, short: str, viewer: Viewer) -> list[str]:
        """Return the runs of words whose first syllables make `short`: 법인카드 for 법카."""
        starts = " + ".join(f'"{syllable}" *' for syllable in short)
        visible, parameters = viewer.condition()
        rows = self._catalog.all(
            "SELECT keywords.words FROM keywords CROSS JOIN chunks ON chunks.id = keywords.rowid "
            "CROSS JOIN documents ON documents.id = chunks.document "
            f"WHERE keywords MATCH ? AND {visible} LIMIT ?",
            *(f"words: ({starts})", *parameters, _CHUNKS_READ),
        )
        pattern = r"(?<!\S)" + " ".join(rf"{syllable}\S+" for syllable in fold(short))
        runs = (run for (words,) in rows for run in re.findall(pattern, words))
        return list(dict.fromkeys(run.replace(" ", "") for run in runs))
