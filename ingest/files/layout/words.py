"""Words with their positions, and the lines and columns that they form.

Positions grow to the right and downwards.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

# Distances are in font sizes. Words whose baselines are closer than this are on one line.
_SAME_LINE = 0.6
# Lines that are farther apart than this are in different paragraphs.
_PARAGRAPH_GAP = 2.0
# A wider gap between words separates columns. Spaces are a third of it, or more if justified.
_COLUMN_GAP = 0.9
# A column of running text has at least this many lines, and this many words on a usual line.
_MIN_PROSE_LINES = _MIN_PROSE_WORDS = 3

# The left and right edge of a column.
Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Word:
    """A word, or a phrase: the words of a line that no wide gap separates."""

    text: str
    left: float
    right: float
    baseline: float
    size: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.baseline - self.size / 3

    def is_level_with(self, other: "Word") -> bool:
        return abs(self.baseline - other.baseline) < _SAME_LINE * max(self.size, other.size)


# A line's phrases, from left to right.
Line = list[Word]


def written_lines(words: Iterable[Word]) -> list[Line]:
    """Return the lines that words form in the order given."""
    lines: list[list[Word]] = []
    for word in words:
        if lines and word.is_level_with(lines[-1][0]):
            lines[-1].append(word)
        else:
            lines.append([word])
    return list(map(_phrases, lines))


def visual_lines(words: Iterable[Word]) -> list[Line]:
    """Return the lines that words form on the page, from the top down."""
    return written_lines(sorted(words, key=lambda word: word.baseline))


def text_of(lines: Sequence[Line]) -> str:
    """Return lines as text, with an empty line between paragraphs."""
    pieces = []
    for above, line in pairwise([[], *lines]):
        if above:
            pieces.append("\n\n" if is_new_paragraph(above, line) else "\n")
        pieces.append(" ".join(phrase.text for phrase in line))
    return "".join(pieces)


def is_new_paragraph(above: Line, line: Line) -> bool:
    size = max(line[0].size, above[0].size)
    return abs(line[0].baseline - above[0].baseline) >= _PARAGRAPH_GAP * size


def find_columns(lines: Iterable[Line], known: Iterable[Span] = ()) -> list[Span]:
    """Return the columns that the lines leave empty space between, joined with `known` ones."""
    spans = [(phrase.left, phrase.right) for line in lines for phrase in line]
    columns: list[Span] = []
    for left, right in sorted([*spans, *known]):
        if columns and left <= columns[-1][1]:
            columns[-1] = columns[-1][0], max(right, columns[-1][1])
        else:
            columns.append((left, right))
    return columns


def in_column(line: Line, column: Span) -> Line:
    """Return the phrases of a line that reach into a column."""
    return [phrase for phrase in line if phrase.left <= column[1] and column[0] <= phrase.right]


def is_prose(lines: Sequence[Line], columns: Sequence[Span]) -> bool:
    """Whether each column holds running text, as a newspaper's do and a table's do not.

    In running text, most lines end because the next word would not fit.
    """
    for left, right in columns:
        own = [found for line in lines if (found := in_column(line, (left, right)))]
        counts = [sum(len(phrase.text.split()) for phrase in line) for line in own]
        if len(own) < _MIN_PROSE_LINES or median(counts) < _MIN_PROSE_WORDS:
            return False
        wrapped = sum(a[-1].right + _first_word_width(b[0]) > right for a, b in pairwise(own))
        if wrapped * 2 < len(own):
            return False
    widths = [right - left for left, right in columns]
    return min(widths) * 2 > max(widths)


def _first_word_width(phrase: Word) -> float:
    """Estimate the width of a phrase's first word and a space."""
    first = phrase.text.partition(" ")[0]
    return (phrase.right - phrase.left) * (len(first) + 1) / len(phrase.text)


def _phrases(words: list[Word]) -> Line:
    groups: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.left):
        if groups and word.left - groups[-1][-1].right < _COLUMN_GAP * word.size:
            groups[-1].append(word)
        else:
            groups.append([word])
    return [
        replace(
            group[0],
            text=" ".join(word.text for word in group),
            right=max(word.right for word in group),
        )
        for group in groups
    ]
