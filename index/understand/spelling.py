"""Finding how the index spells a question's words: typos, loanwords and the wrong keyboard layout.

Spellings come from the index's own vocabulary. A word that no dictionary knows is replaced by the
nearest of them. A real word may resemble one by chance, so it is never replaced or taken for a
typo, and only gets an alias where every piece of the two is spelt in the usual way.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice, pairwise, product
from typing import Any, NamedTuple

from index.text.terms import Analyzer
from index.understand.keyboard import keystrokes, typed_in_korean
from index.understand.loanwords import Match, hangul_spellings, latin_spellings, letters
from index.understand.vocabulary import Vocabulary
from index.viewer import Viewer

# A word in Latin letters that is no part of an id, a path or a name in code.
_LATIN = re.compile(r"(?<![\w./@:-])[A-Za-z]{2,30}(?![A-Za-z\d_/@-]|\.\w)")
_HANGUL = re.compile(r"(?<![\w])[가-힣ㄱ-ㅣ]{2,30}(?![가-힣ㄱ-ㅣ])")
# A run of syllables that is too long to be one word with its endings.
_UNSPACED = re.compile("[가-힣]{8,}")
_LOOSE_LETTER = re.compile("[ㄱ-ㅣ]")
# A word of this many keystrokes may have one typo, and from the second figure two. Shorter words
# have too many neighbours. These are Meilisearch's defaults.
_TYPO_LENGTHS = (5, 9)
# The fewest keys that make a word, rather than a sound such as ㅋㅋ or ㄱㅊ.
_MIN_KEYS = 3
# The fewest letters of a loanword. Almost any Korean word sounds like some shorter one.
_MIN_LOANWORD = 4
# The most syllables of an abbreviation such as 법카.
_MAX_ABBREVIATION = 3
# The most words of a question that are looked up, and the most proposals tried for each.
_MAX_WORDS, _MAX_PROPOSALS = 24, 8
# Kiwi's tags for nouns, for the words that have a meaning of their own, and for grammar.
_NOUNS, _CONTENT, _GRAMMAR = ("NNG", "NNP"), ("N", "VV", "VA", "M"), ("J", "E")


class Spelling(NamedTuple):
    """A word of the question, and how the index writes it."""

    typed: str
    indexed: str


@dataclass(frozen=True, slots=True)
class SpelledQuery:
    """A question with its words corrected."""

    text: str
    # What was replaced in `text`, because the index does not hold the word as it was typed.
    corrections: tuple[Spelling, ...] = ()
    # Further spellings of the words that were kept.
    aliases: tuple[Spelling, ...] = ()


class _Proposal(NamedTuple):
    """A word of the vocabulary that `typed` may stand for. `is_real` says that it is a word too."""

    typed: str
    word: str
    cost: int
    is_real: bool

    def rank(self) -> tuple[int, bool, bool, bool]:
        """Return a key that is least for the proposal that explains the most at the least cost."""
        is_resized = len(self.typed) != len(self.word)
        return (self.cost - len(self.typed), " " in self.word, self.word.isascii(), is_resized)


@dataclass(frozen=True)
class Speller:
    """Corrects questions with the words that one viewer may read."""

    vocabulary: Vocabulary
    analyzer: Analyzer
    viewer: Viewer

    def correct(self, text: str) -> SpelledQuery:
        """Return a question with the index's spellings for the words that it does not know."""
        corrections, aliases = [], []
        for spelling, is_real in self._other_spellings(text):
            if is_real or self._holds(spelling.typed):
                aliases.append(spelling)
            else:
                corrections.append(spelling)
                text = _replace(text, spelling)
        return SpelledQuery(self._with_spaces(text), tuple(corrections), tuple(aliases))

    def undo_layout(self, text: str) -> SpelledQuery:
        """Return a question with the words that were typed in the wrong layout as meant."""
        found = [*self._meant_as_korean(text), *self._with_loose_letters(text)]
        for spelling in found:
            text = _replace(text, spelling)
        return SpelledQuery(text, tuple(found))

    def _meant_as_korean(self, text: str) -> list[Spelling]:
        """Return the Latin words that type Korean, if one at least can be nothing else."""
        typing = ((word, typed_in_korean(word)) for word in _words(_LATIN, text))
        found = [Spelling(word, korean) for word, korean in typing if korean and not word.isupper()]
        is_korean = any(
            len(korean) > 1
            and not (self._holds(word) or _is_english(word))
            and (self._holds(korean) or self._is_korean(korean))
            for word, korean in found
        )
        return found if is_korean else []

    def _with_loose_letters(self, text: str) -> Iterator[Spelling]:
        """Yield the words with Korean letters outside a syllable, as English or put together."""
        for word in filter(_LOOSE_LETTER.search, _words(_HANGUL, text)):
            keys = keystrokes(word)
            is_word = len(keys) >= _MIN_KEYS and len(set(keys)) > 1
            if is_word and (english := self._spelling_in(keys.lower())):
                yield Spelling(word, english)
            elif korean := typed_in_korean(keys):
                yield Spelling(word, korean)

    def _other_spellings(self, text: str) -> Iterator[tuple[Spelling, bool]]:
        """Yield a spelling for each word that has another, and whether it is a real word."""
        for word in filter(self.analyzer.stems_and_bigrams, _words(_LATIN, text)):
            yield from self._best(self._latin_proposals(word))
        tokens = self.analyzer.tokens(text)
        for run in islice(_HANGUL.finditer(text), _MAX_WORDS):
            own = [token for token in tokens if run.start() <= token.start < run.end()]
            if own and not _LOOSE_LETTER.search(run[0]):
                before = tokens[tokens.index(own[0]) - 1].tag if own[0] is not tokens[0] else ""
                yield from self._best(self._korean_proposals(run[0], own, before))

    def _best(self, proposals: Iterable[_Proposal]) -> Iterator[tuple[Spelling, bool]]:
        """Yield the best proposal that the viewer's documents hold, and of equals the commonest."""
        best_first = sorted(proposals, key=lambda p: (p.rank(), p.word))[:_MAX_PROPOSALS]
        for _, equals in groupby(best_first, _Proposal.rank):
            held = [(self._spellings_as_a_name(proposal.word), proposal) for proposal in equals]
            spellings, proposal = max(held, key=lambda pair: len(pair[0]))
            if spellings:
                yield Spelling(proposal.typed, spellings[0]), proposal.is_real
                return

    def _spellings_as_a_name(self, words: str) -> list[str]:
        # "on-call" is one word, but "on call" may be any two, since "on" is a stop word.
        found = self.vocabulary.spellings_in(words, self.viewer)
        return [
            spelt for spelt in found if all(map(self.analyzer.stems_and_bigrams, spelt.split()))
        ]

    def _latin_proposals(self, word: str) -> Iterator[_Proposal]:
        known, lower = self.vocabulary.starting_with, word.lower()
        is_real = self._holds(word) or self._holds_stem(word) or _is_english(word)
        for cost, hangul in hangul_spellings(lower, known) if len(word) >= _MIN_LOANWORD else ():
            if len(hangul) > 1 and cost <= _allowed_cost(hangul, is_real):
                yield _Proposal(word, hangul, cost, is_real)
        if not (is_real or word.isupper()):
            for typos, near in _neighbours(lower, known(lower[0]), _allowed_typos(lower)):
                yield _Proposal(word, near, typos, is_real)

    def _korean_proposals(
        self, word: str, tokens: list[Any], tag_before: str
    ) -> Iterator[_Proposal]:
        """Yield the other spellings of each start of a word that could be a noun."""
        # No word starts with a particle or an ending, and an auxiliary verb follows another verb.
        # Where Kiwi says otherwise, it has misread a name that it does not know.
        is_stray_verb = tokens[0].tag.startswith("VX") and tag_before != "EC"
        is_misread = is_stray_verb or tokens[0].tag.startswith(("J", "E", "XS"))
        is_noun = is_misread or tokens[0].tag.startswith(("NN", "XPN")) or tokens[0].oov
        known = self.vocabulary.starting_with
        latin = latin_spellings(word, known)
        # Kiwi reads some names as verbs, such as 모질라. Only a long match is no accident there.
        for count in range(2 if is_noun else 3, len(word) + 1):
            start = word[:count]
            own = [token for token in tokens if token.start - tokens[0].start < count]
            is_unknown = is_misread or any(token.oov for token in own)
            ends_a_noun = own[-1].end - tokens[0].start == count and own[-1].tag.startswith(
                ("N", "XSN")
            )
            if not (
                self._can_follow_a_noun(word[count:]) if is_unknown or not is_noun else ends_a_noun
            ):
                continue
            is_name = is_unknown or (is_noun and (len(own) > 1 or own[0].tag == "NNP"))
            for cost, other in (*latin.get(count, ()), *self._two_latin_words(start, latin)):
                if len(other) >= _MIN_LOANWORD and cost <= _allowed_cost(start, not is_name):
                    yield _Proposal(start, other, cost, not is_name)
            if (is_unknown or all(t.len == 1 and t.tag in _NOUNS for t in own)) and not self._holds(
                start
            ):
                yield from (_Proposal(start, other, 0, False) for other in self._full_forms(start))
                yield from self._korean_typos(start) if is_unknown else ()

    def _two_latin_words(self, word: str, starts: dict[int, list[Match]]) -> Iterator[Match]:
        """Yield the pairs of words that sound like one in Hangul: 스택오버플로, Stack Overflow."""
        for cut in filter(len(word).__gt__, starts):
            ends = latin_spellings(word[cut:], self.vocabulary.starting_with)
            for first, second in product(starts[cut], ends.get(len(word) - cut, ())):
                if min(len(first.word), len(second.word)) > 1:
                    yield Match(first.cost + second.cost, f"{first.word} {second.word}")

    def _full_forms(self, word: str) -> list[str]:
        is_short = len(word) <= _MAX_ABBREVIATION
        return self.vocabulary.compounds_abbreviated(word, self.viewer) if is_short else []

    def _korean_typos(self, word: str) -> Iterator[_Proposal]:
        """Yield the neighbours of a word, and of the second half of a compound."""
        allowed = _allowed_typos(keystrokes(word))
        for cut in (0, *range(2, len(word) - 1)):
            head, rest = word[:cut], word[cut:]
            if allowed and (not head or self._holds(head)):
                known = self.vocabulary.starting_with(letters(rest)[0])
                composed = [unicodedata.normalize("NFC", other) for other in known]
                for typos, near in _neighbours(rest, composed, allowed):
                    # Less than a loanword's cost, as the word in Hangul is the likelier one.
                    yield _Proposal(word, head + near, typos - 1, False)

    def _with_spaces(self, text: str) -> str:
        """Put spaces between the words of a Korean phrase that was typed without any."""
        tokens = self.analyzer.tokens(text)
        for run in reversed(list(_UNSPACED.finditer(text))):
            own = [token for token in tokens if run.start() <= token.start < run.end()]
            if any(token.tag.startswith(_GRAMMAR) for token in own):
                starts = {
                    token.start
                    for before, token in pairwise(own)
                    # A noun of one syllable after another noun is a suffix, as in 약정서.
                    if token.tag.startswith(_CONTENT)
                    and not (token.len == 1 and token.tag in _NOUNS and before.tag in _NOUNS)
                }
                for start in sorted(starts, reverse=True):
                    text = f"{text[:start]} {text[start:]}"
        return text

    def _can_follow_a_noun(self, rest: str) -> bool:
        """Whether the rest of a word is empty, a particle, a suffix or a noun of its own."""
        first = next((t for t in self.analyzer.tokens(f"Q{rest}") if t.start), None)
        if first is None:
            return not rest
        is_noun = first.tag in _NOUNS and first.len > 1 and not first.oov
        return is_noun or bool(first.tag.startswith(("J", "XS", "VCP")) or first.form == "하")

    def _is_korean(self, word: str) -> bool:
        """Whether a word starts with a noun of two syllables or more from Kiwi's dictionary."""
        first = self.analyzer.tokens(word)[0]
        return bool(first.tag in _NOUNS and first.len > 1 and not first.oov)

    def _holds(self, word: str) -> bool:
        return self._spelling_in(word) is not None

    def _holds_stem(self, word: str) -> bool:
        return any(map(self._holds, self.analyzer.stems_and_bigrams(word)))

    def _spelling_in(self, words: str) -> str | None:
        return self.vocabulary.spelling_in(words, self.viewer)


def _words(pattern: re.Pattern[str], text: str) -> list[str]:
    return list(dict.fromkeys(pattern.findall(text)))[:_MAX_WORDS]


def _replace(text: str, spelling: Spelling) -> str:
    end = "(?![A-Za-z])" if spelling.typed.isascii() else ""
    return re.sub(rf"(?<!\w){spelling.typed}{end}", lambda _: spelling.indexed, text)


def _allowed_cost(hangul: str, is_real: bool) -> int:
    """Return how many unusual pieces a loanword may have. Longer ones match by chance less."""
    return 0 if is_real else len(hangul) // 2


def _allowed_typos(keys: str) -> int:
    return sum(len(keys) >= length for length in _TYPO_LENGTHS)


def _neighbours(word: str, known: Iterable[str], allowed: int) -> list[Match]:
    """Return the known words that are at most `allowed` wrong keystrokes away."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    distance: Any = OSA.distance
    near = process.extract(
        word, known, scorer=distance, processor=keystrokes, score_cutoff=allowed, limit=None
    )
    return [Match(int(typos), other) for other, typos, _ in near]


def _is_english(word: str) -> bool:
    return word.lower() in _english_dictionary()


@cache
def _english_dictionary() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker(language="en")
