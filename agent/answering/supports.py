"""Finding the sentences of its sources that an answer rests on."""

from collections.abc import Sequence
from dataclasses import replace

from agent.answer import Answer, Support, strip_citations
from agent.check.figures import known_figures
from agent.journal.record import Reliance
from agent.tools.tool import ToolContext
from index.curation.sentences import Sentence, letters_of, sentences_of, split_sentences
from index.search.hit import Hit
from index.search.view import IndexView

# A shorter sentence may stand in an answer's text by chance, as part of another.
_MIN_QUOTED_LETTERS = 8
# Splitting a longer document into sentences would delay its answer.
_MAX_CHARACTERS = 200_000


def with_supports(context: ToolContext, answer: Answer, judged: Sequence[str] = ()) -> Answer:
    """Return the answer with its supporting sentences. `judged` are the words that a judge named.

    Without any from a source, its sentences that the answer repeats count, and in a model's text
    those that have one of its figures. Failing that, it is the sentence that matched the search.
    """
    said = strip_citations(answer.answer)
    said_letters, figures = letters_of("\n".join(split_sentences(said))), known_figures(said)
    named = [letters_of(part) for words in judged for part in split_sentences(words)]

    def is_said(sentence: Sentence) -> bool:
        if len(sentence.letters) >= _MIN_QUOTED_LETTERS and sentence.letters in said_letters:
            return True
        written = known_figures(sentence.text).written if answer.mode != "quotes" else ()
        return any(figures.holds(quantity) for quantity in written)

    supports: dict[tuple[str, str], Support] = {}
    for number, hit in enumerate(answer.sources, start=1):
        shown = _shown_sentences(context, hit, whole=answer.mode == "quotes")
        found = (
            [s for s in shown if any(words in s.letters for words in named)]
            or list(filter(is_said, shown))
            or _matched_sentence(hit, shown)
        )
        for sentence in found:
            supports.setdefault((hit.id, sentence.letters), Support(number, sentence.text))
    return replace(answer, supports=tuple(supports.values()))


def relied_on(view: IndexView, answer: Answer) -> tuple[Reliance, ...]:
    """Return what the journal needs in order to tell later whether the answer is outdated."""
    reliances = []
    for hit in {hit.id: hit for hit in reversed(answer.sources)}.values():
        own = (s.text for s in answer.supports if answer.sources[s.source - 1].id == hit.id)
        digests = frozenset(sentence.digest for sentence in _sentences(view, hit, hit.passage))
        reliances.append(Reliance(hit.id, hit.url, tuple(own), digests))
    return tuple(reliances)


def _shown_sentences(context: ToolContext, hit: Hit, whole: bool) -> list[Sentence]:
    """Return the sentences of a hit's document that the model was shown, or else the `whole`."""
    passages = "\n\n".join(e.shown.passage for e in context.evidence_set if e.hit.id == hit.id)
    sentences = _sentences(context.view, hit, passages)
    if whole:
        return sentences
    shown = letters_of("\n".join(split_sentences(passages, hit.kind == "code")))
    return [sentence for sentence in sentences if sentence.letters in shown]


def _sentences(view: IndexView, hit: Hit, passages: str) -> list[Sentence]:
    """Return the sentences of a hit's document, or of the passages if that is very long."""
    if not (document := view.document(hit.id)):
        return []
    if len(document.body) <= _MAX_CHARACTERS:
        return sentences_of(document)
    # A passage may start or end inside a sentence.
    return [Sentence(text) for text in split_sentences(passages, hit.kind == "code")[1:-1]]


def _matched_sentence(hit: Hit, sentences: Sequence[Sentence]) -> list[Sentence]:
    first = split_sentences(hit.passage[hit.focus :], hit.kind == "code")[:1]
    return [s for s in sentences if first and letters_of(first[0]) in s.letters][:1]
