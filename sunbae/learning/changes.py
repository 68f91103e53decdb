"""Telling whether a document still says what an answer took from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from agent.check.figures import known_figures
from agent.check.verdict import Judge, JudgeInput, Statement
from agent.evidence import Evidence
from agent.journal.corrections import SourceChange
from agent.journal.record import Reliance
from index.curation.sentences import Sentence, sentences_of
from index.curation.vectors import sentence_vectors, similarities
from index.document import Document
from index.search.hit import Hit
from index.store.index import Index

# From this similarity a new sentence is taken for an edit of the old one, and not for another.
_SAME_SUBJECT = 0.5
# The most new sentences that are compared with an old one: those that are spelt most like it.
_MAX_COMPARED = 30


@dataclass(frozen=True, slots=True)
class ChangeFinder:
    """Compares answers' sentences with a document as it is now."""

    index: Index
    document: Document

    def find(self, reliance: Reliance, judge: Judge | None) -> SourceChange | None:
        """Return the change that outdates an answer, if any. Raises `ModelError` for the judge.

        A changed figure or a removal is one. Any other edit is one only if the judge says so.
        """
        sentences = sentences_of(self.document)
        present = {sentence.digest for sentence in sentences}
        new = [sentence for sentence in sentences if sentence.digest not in reliance.digests]
        changed: dict[str, Sentence | None] = {}
        for was in map(Sentence, reliance.sentences):
            if was.digest not in present:
                nearest, edited = self._nearest(was, new)
                if self._is_outdated(was, edited, nearest, judge):
                    changed[was.text] = edited
        if not changed:
            return None
        now = list(dict.fromkeys(filter(None, changed.values())))
        url = now[0].url if now else reliance.url
        return SourceChange(url, " ".join(changed), " ".join(sentence.text for sentence in now))

    def _nearest(
        self, was: Sentence, new: Sequence[Sentence]
    ) -> tuple[list[Sentence], Sentence | None]:
        """Return the new sentences that may have replaced one, and its edited form, if any."""
        texts = [sentence.text for sentence in new]
        alike = process.extract(was.text, texts, scorer=fuzz.token_set_ratio, limit=_MAX_COMPARED)
        near = [new[position] for position in sorted(position for _, _, position in alike)]
        if not near:
            return [], None
        vectors = sentence_vectors(self.index, [was.text, *(sentence.text for sentence in near)])
        nearness = similarities(self.index, vectors[1:], vectors[0])
        return near, near[int(np.argmax(nearness))] if nearness.max() >= _SAME_SUBJECT else None

    def _is_outdated(
        self, was: Sentence, edited: Sentence | None, near: Sequence[Sentence], judge: Judge | None
    ) -> bool:
        if not near:
            return True
        passage = "\n".join(sentence.text for sentence in near)
        if edited and _has_other_figure(was.text, edited.text):
            return True
        if judge:
            evidence = Evidence("E1", Hit.of(self.document, passage), searched=False)
            given = JudgeInput([Statement(was.text, (evidence,))], [evidence], "")
            return judge(given)[0].finding in ("contradicted", "unsupported")
        # A sentence may have been split in two, or joined to another.
        is_kept = edited is not None or was.letters in Sentence(passage).letters
        return not is_kept or _lacks_figure(was.text, passage)


def _lacks_figure(text: str, other: str) -> bool:
    """Whether a figure or a date of one text stands nowhere in the other, in any form."""
    own, known = known_figures(text), known_figures(other)
    exact_days = {day for day in own.days if day not in known.days and day[::-1] not in known.days}
    return bool(exact_days) or not all(map(known.holds, own.written))


def _has_other_figure(was: str, now: str) -> bool:
    return _lacks_figure(was, now) and _lacks_figure(now, was)
