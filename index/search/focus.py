"""Finding the part of a chunk that matches a query best."""

import re
from bisect import bisect_right
from itertools import accumulate, pairwise

from index.search.keywords import KeywordScorer
from index.text.code_terms import CODE_PREFIX
from index.text.markup import after_property_lines, without_link_targets
from index.text.terms import Analyzer
from index.understand.query import ParsedQuery

# A sentence with more characters than this does not fit in a preview.
_LONG_SENTENCE = 200
# In such a sentence, the preview starts up to this many characters before the best word.
_LEAD_IN = 50
_SENTENCE = re.compile(r"\S.*?(?:[.!?。](?=\s)|$)", re.MULTILINE)


class FocusFinder:
    """Weighs a text's sentences by one query's terms."""

    def __init__(self, question: ParsedQuery, keywords: KeywordScorer, analyzer: Analyzer) -> None:
        self._question, self._analyzer = question, analyzer
        words = keywords.words
        aliases = {other: words.weights[term] for other, term in words.aliases.items()}
        prefixed = keywords.grams.weights | words.weights | aliases
        self._weights = {term.lstrip(CODE_PREFIX): weight for term, weight in prefixed.items()}

    def window(self, text: str, size: int) -> str:
        """Return the `size` bytes of a text that hold the most of the query, from a sentence on."""
        encoded = text.encode()
        if len(encoded) <= size:
            return text
        starts = [sentence.start() for sentence in _SENTENCE.finditer(text)] or [0]
        sentences = [text[start:end] for start, end in pairwise((*starts, len(text)))]
        offsets = [0, *accumulate(len(sentence.encode()) for sentence in sentences)]
        terms = [self._analyzer.stems_and_bigrams(s) & self._weights.keys() for s in sentences]

        def weight(first: int) -> tuple[float, float]:
            last = max(bisect_right(offsets, offsets[first] + size) - 1, first + 1)
            held = (set().union(*terms[first:last]), terms[first])
            whole, own = (sum(self._weights[term] for term in sorted(some)) for some in held)
            # Of equal windows take the one that starts at the match, since an answer follows it.
            return whole, own

        start = min(offsets[max(range(len(sentences)), key=weight)], len(encoded) - size)
        return encoded[start : start + size].decode(errors="ignore")

    def offset(self, text: str, title: str) -> int:
        """Return the offset in `text` of the sentence that best matches the query.

        The whole text is about the title's words, so the query's other words decide first.
        """
        in_title, opening = self._analyzer.stems_and_bigrams(title), after_property_lines(text)

        def weight(sentence: re.Match[str]) -> tuple[float, ...]:
            terms = self._analyzer.stems_and_bigrams(without_link_targets(sentence[0]))
            other, every = (
                sum(self._weights.get(term, 0) for term in sorted(some))
                for some in (terms - in_title, terms)
            )
            return self._question.phrase_score(sentence[0]), other, every

        best = max(
            _SENTENCE.finditer(text), key=lambda s: (weight(s), s.start() >= opening), default=None
        )
        if best is None:
            return 0
        # In a sentence longer than a preview, move on to just before its rarest matching word.
        words = list(re.finditer(r"\S+", best[0])) if len(best[0]) > _LONG_SENTENCE else []
        # Stemming each word is slow, and only one that begins like a term can match.
        starts = {term[:2] for term in self._weights}
        likely = [
            w
            for w in words
            if not w[0].isalpha() or not w[0].isascii() or w[0][:2].lower() in starts
        ]
        word = max([*words[:1], *likely], key=weight, default=None)
        if word is None or word.start() < _LONG_SENTENCE // 2:
            return best.start()
        return best.start() + next(w.start() for w in words if w.start() >= word.start() - _LEAD_IN)
