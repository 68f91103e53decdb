from functools import cache
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from hypothesis import settings

from index.embedding.cross_encoder import open_cross_encoder, open_entailment
from index.embedding.embedder import SentenceEmbedder
from index.settings import EmbeddingSettings
from index.store.index import Index
from index.text.terms import Analyzer
from ingest.sync.engine import Sync

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


class RememberingEmbedder(SentenceEmbedder):
    """The real model, which embeds a passage only once however many tests index it."""

    def __init__(self, settings):
        super().__init__(settings.model, settings.dimensions)
        self._vectors = {}

    def embed_passages(self, texts):
        if new := [text for text in texts if text not in self._vectors]:
            self._vectors.update(zip(new, super().embed_passages(new), strict=True))
        return np.stack([self._vectors[text] for text in texts])


@pytest.fixture(scope="session")
def embedder():
    return RememberingEmbedder(EmbeddingSettings())


@pytest.fixture(scope="session", autouse=True)
def loaded_rerankers():
    """Every searcher uses the real reranker that is already loaded."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("index.search.reranking.open_cross_encoder", cache(open_cross_encoder))
        patch.setattr("index.curation.matching.open_entailment", cache(open_entailment))
        yield


@pytest.fixture(scope="session")
def analyzer():
    return Analyzer()


@pytest.fixture
def index(tmp_path_factory, embedder, analyzer):
    opened = Index(tmp_path_factory.mktemp("index"), embedder, analyzer=analyzer)
    yield opened
    opened.close()


def _sync_of(index, source, name, full, only, stop):
    sources = {name: lambda: source}
    return Sync(index=index, sources=sources, full=full, only=only, stop=stop or Event())


@pytest.fixture
def sync(index):
    """Runs the whole engine on one source."""

    def run(source, name="test", full=False, only=None, stop=None):
        return _sync_of(index, source, name, full, only, stop).run().sources[0]

    return run


@pytest.fixture
def crawl(index):
    """Stores one source in the catalog without embedding it."""

    def run(source, name="test", full=False, only=None, stop=None):
        return _sync_of(index, source, name, full, only, stop).read(name)[1]

    return run
