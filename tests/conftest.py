import gc
import os
from pathlib import Path
from threading import Event

import pytest
from hypothesis import settings

from index.embedding.embedder import SentenceEmbedder
from index.settings import EmbeddingSettings
from index.store.index import Index
from index.text.terms import Analyzer
from ingest.sync.engine import Sync
from tests.reuse import reuse_certificates, reuse_models

ROOT = Path(__file__).parent.parent
# An English embedding model that is many times quicker than the default.
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# The libraries hold millions of objects, which each full collection visits. Collect less often.
gc.set_threshold(20_000, 20, 20)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def reused(tmp_path_factory):
    """Models are loaded once and run each input once, and certificates are read once."""
    own = tmp_path_factory.getbasetemp()
    # Each worker's folder lies in that of the whole run.
    folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with pytest.MonkeyPatch.context() as patch:
        reuse_models(patch, folder)
        reuse_certificates(patch)
        yield


@pytest.fixture(scope="session")
def embedder():
    settings = EmbeddingSettings()
    return SentenceEmbedder(settings.model, settings.dimensions)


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
