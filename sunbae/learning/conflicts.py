"""Finding pages that say the same thing with different figures.

Two sentences conflict if their figures differ, and one follows from the other once they are made
to agree. Code finds and swaps the figures, and the entailment model judges the rest.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from agent.check import numbers
from agent.check.figures import known_figures
from agent.check.units import WrittenQuantity, quantities
from index.curation.marks import read_search_marks
from index.curation.sentences import sentences_of
from index.curation.vectors import sentence_vectors, similarities
from index.document import timestamp
from index.filters import Filters
from index.search.searcher import Searcher
from index.store.documents import read_documents
from index.store.index import Index
from index.text.language import passage_language
from index.text.markup import after_property_lines
from index.viewer import Viewer
from index.write.curation import cache_vectors

# Rows, messages and code differ in their figures as a matter of course.
_PAGES = Filters(kinds=("page", "file", "answer"))
_MIN_CHARACTERS, _MAX_CHARACTERS = 12, 400
# Figures that are part of a name, and no amount: a year, a version, an id, an address or a phone.
_NAME = re.compile(
    r"(?<![\d,$€₩])(?:19|20)\d\d(?![\d,]|\s?원)|[\w.-]*[A-Za-z][-_./#]?\d[\w./-]*"
    r"|\d+(?:[-.) ]+\d{3,4}){2,}|\d+(?:\.\d+){2,}",
    re.ASCII,
)
_COUNTED = re.compile(" [a-z]{2,}|[가-힣]")
# Sentences that differ in more figures than this are about different things.
_MAX_DIFFERING = 2
# How many of a sentence's nearest are looked at, and how many sentences are compared at once.
_NEIGHBOURS, _BATCH = 5, 512
# The least similarity of a pair in one language, and in two. These and the next three were set with
# `python -m benchmarks.conflicts`.
_MIN_SIMILARITY, _MIN_TRANSLATED_SIMILARITY = 0.7, 0.4
# Two sentences that are less similar than this must each follow from the other.
_ONE_WAY_FROM = 0.5
# The least log-odds that one follows from the other with agreeing figures, and the least by which
# that must exceed the log-odds with their own. The second shows that the figures are the matter.
_FOLLOWS_FROM, _MIN_GAIN = -0.5, 3.5


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence that states an amount."""

    document: str
    title: str
    url: str
    text: str
    last_edited_time: str


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two sentences that disagree, the more recently edited first."""

    passages: tuple[Passage, Passage]
    log_odds: float

    def to_json(self) -> dict[str, object]:
        fields = ("url", "text", "title", "last_edited_time")
        return {"passages": [{name: getattr(p, name) for name in fields} for p in self.passages]}


def find_conflicts(
    searcher: Searcher, viewer: Viewer, advance: Callable[[int, int], None] = lambda done, of: None
) -> list[Conflict]:
    """Return the conflicts between the pages that the viewer may read, the surest first.

    A sentence is embedded the first time that it is seen, and `advance` is told that progress.
    """
    passages = list(_passages(searcher.index, viewer))
    cache_vectors(searcher.index, [passage.text for passage in passages], advance)
    conflicts, entailments = [], searcher.matcher.entailments
    for one, other, similarity in _near_pairs(searcher.index, passages):
        if agreeing := _with_figures_of(other.text, one.text):
            odds = (max if similarity >= _ONE_WAY_FROM else min)(entailments(one.text, agreeing))
            if odds >= _FOLLOWS_FROM and odds - max(entailments(one.text, other.text)) >= _MIN_GAIN:
                newer, older = sorted((one, other), key=lambda p: p.last_edited_time, reverse=True)
                conflicts.append(Conflict((newer, older), odds))
    return sorted(conflicts, key=lambda conflict: -conflict.log_odds)


def _passages(index: Index, viewer: Viewer) -> Iterator[Passage]:
    """Yield the sentences with an amount, except those of pages that a curator has lowered."""
    marks = read_search_marks(index.catalog)
    for page in read_documents(index.catalog, viewer, _PAGES):
        edited = timestamp(page.last_edited_time)
        sentences = {} if marks.lowers(page.id) else {s.letters: s for s in sentences_of(page)}
        # The lines that a page opens with, such as the time of its last edit, are about the page.
        opening = page.body[: after_property_lines(page.body)].splitlines()
        for sentence in sentences.values():
            text = unicodedata.normalize("NFKC", sentence.text)
            if (
                _MIN_CHARACTERS <= len(text) <= _MAX_CHARACTERS
                and text not in opening
                and _amounts(text)
            ):
                yield Passage(page.id, page.title, sentence.url, text, edited)


def _amounts(text: str) -> list[WrittenQuantity]:
    """Return a text's figures that measure or count something, without dates and names."""
    blanked = _NAME.sub(lambda name: " " * len(name[0]), numbers.without_dates(text))
    found = (figure for figure in quantities(blanked) if figure.words.lower() != "one")
    return [figure for figure in found if _units(text, figure)]


def _units(text: str, figure: WrittenQuantity) -> frozenset[str]:
    """Return a figure's units, or else the word that it counts, as in "2 reviewers" or 3명."""
    counted = _COUNTED.match(text, figure.end)
    if figure.quantity.units or not counted:
        return figure.quantity.units - {"date"}
    return frozenset({counted[0].removesuffix("s")})


def _near_pairs(
    index: Index, passages: Sequence[Passage]
) -> Iterator[tuple[Passage, Passage, float]]:
    """Yield each pair of similar sentences from two pages once, with their similarity."""
    if not passages:
        return
    vectors = sentence_vectors(index, [passage.text for passage in passages])
    _, pages = np.unique([passage.document for passage in passages], return_inverse=True)
    _, languages = np.unique([passage_language(p.text) for p in passages], return_inverse=True)
    pairs = set()
    for start in range(0, len(passages), _BATCH):
        own = slice(start, start + _BATCH)
        is_translated = languages[own, None] != languages
        margins = similarities(index, vectors[own], vectors)
        margins -= np.where(is_translated, _MIN_TRANSLATED_SIMILARITY, _MIN_SIMILARITY)
        margins[pages[own, None] == pages] = -1
        for number, row in enumerate(margins, start):
            near = np.flatnonzero(row >= 0)
            for other in near[np.argsort(-row[near])[:_NEIGHBOURS]].tolist():
                pairs.add((min(number, other), max(number, other)))
    for one, other in sorted(pairs):
        yield (
            passages[one],
            passages[other],
            float(similarities(index, vectors[one], vectors[other])),
        )


def _with_figures_of(text: str, other: str) -> str | None:
    """Return a text with the other's figures in place of its own, or None if none disagree."""

    def missing_from(one: str, known: str) -> list[WrittenQuantity]:
        return [f for f in _amounts(one) if not known_figures(known).holds(f.quantity)]

    own, theirs = missing_from(text, other), missing_from(other, text)
    if min(len(own), len(theirs)) > _MAX_DIFFERING:
        return None
    swaps = []
    for figure in own:
        if rival := next((f for f in theirs if _units(other, f) & _units(text, figure)), None):
            theirs.remove(rival)
            swaps.append((figure, rival))
    for figure, rival in reversed(swaps):
        # Only the number is replaced. Its unit stays, in the text's own language.
        _, start, end = next(numbers.figures(figure.words))
        before, after = text[: figure.start + start], text[figure.start + end :]
        text = f"{before}{rival.quantity.value.normalize():,f}{after}"
    return text if swaps else None
