"""Finding the sentences of some documents that a typed answer rests on."""

from collections.abc import Sequence

import numpy as np

from agent.answer import strip_citations
from agent.check.figures import known_figures
from index.curation.sentences import Sentence, letters_of, sentences_of, split_sentences
from index.curation.vectors import sentence_vectors
from index.document import Document
from index.store.index import Index
from index.store.vectors import unpack_vectors

# Of a longer document, only the sentences of the few nearest chunks are embedded.
_MAX_SENTENCES, _NEAREST_CHUNKS = 40, 3


def find_support(
    index: Index, question: str, answer: str, documents: Sequence[Document]
) -> list[set[str]]:
    """Return, for each document, the digests of its sentences that support the answer.

    Each of the answer's sentences rests on the same sentence if a document has it. Otherwise it
    rests on the nearest in meaning, and on the nearest that has each of its figures. A document
    that none rests on gives its nearest sentence.
    """
    claims = split_sentences(strip_citations(answer)) or [answer]
    wanted = sentence_vectors(index, [f"{question} {claim}" for claim in claims])
    copied = set(map(letters_of, claims))
    pool = [
        (number, sentence)
        for number, document in enumerate(documents)
        for sentence in _candidates(index, document, wanted.mean(axis=0), copied)
    ]
    found: list[set[str]] = [set() for _ in documents]
    if not pool:
        return found
    nearness = wanted @ sentence_vectors(index, [sentence.text for _, sentence in pool]).T
    for claim, row in zip(claims, nearness, strict=True):
        ordered = [pool[n] for n in np.argsort(-row)]
        chosen = [pair for pair in ordered if pair[1].letters == letters_of(claim)][:1]
        if not chosen:
            holders = (
                [pair for pair in ordered if known_figures(pair[1].text).holds(figure)][:1]
                for figure in known_figures(claim).written
            )
            chosen = [ordered[0], *(pair for first in holders for pair in first)]
        for number, sentence in chosen:
            found[number].add(sentence.digest)
    for n in np.argsort(-nearness.max(axis=0)):
        number, sentence = pool[n]
        found[number] = found[number] or {sentence.digest}
    return found


def _candidates(
    index: Index, document: Document, wanted: np.ndarray, copied: set[str]
) -> list[Sentence]:
    """Return the sentences of a document that are worth comparing with the answer."""
    sentences = list({s.letters: s for s in sentences_of(document)}.values())
    if len(sentences) <= _MAX_SENTENCES:
        return sentences
    chunks = index.catalog.all(
        "SELECT text, vector FROM chunks JOIN vectors USING (hash) "
        "WHERE document = ? AND model = ?",
        *(document.id, index.embedder.name),
    )
    if not chunks:
        return sentences
    order = np.argsort(-(unpack_vectors([vector for _, vector in chunks]) @ wanted))
    texts = "\n\n".join(chunks[n][0] for n in order[:_NEAREST_CHUNKS])
    near = letters_of("\n".join(split_sentences(texts, document.kind == "code")))
    return [s for s in sentences if s.letters in near or s.letters in copied]
