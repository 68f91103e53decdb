"""The vectors of questions and sentences, from the catalog's cache where it has them."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from index.embedding.engines import Vectors
from index.store.index import Index
from index.store.vectors import unpack_vectors


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def cached_vectors(index: Index, texts: Sequence[str]) -> dict[str, bytes]:
    """Return the packed vector of each text that the cache has."""
    by_hash = {text_hash(text): text for text in texts}
    rows = index.catalog.all(
        "SELECT hash, vector FROM sentence_vectors "
        "WHERE hash IN (SELECT value FROM json_each(?)) AND model = ?",
        *(json.dumps(list(by_hash)), index.embedder.name),
    )
    return {by_hash[hash]: vector for hash, vector in rows}


def sentence_vectors(index: Index, texts: Sequence[str]) -> Vectors:
    """Return a vector for each of at least one text. Those that the cache lacks are embedded."""
    cached, embed = cached_vectors(index, texts), index.embedder.embed_query
    return np.stack([unpack_vectors([cached[t]])[0] if t in cached else embed(t) for t in texts])


def similarities(index: Index, vectors: Vectors, other: Vectors) -> Vectors:
    """Return cosines on a scale where unrelated texts have 0, whatever the model, and equals 1."""
    unrelated = index.embedder.unrelated
    return np.asarray((vectors @ other.T - unrelated) / (1 - unrelated), np.float32)
