import numpy as np
import pytest

from index.access import Viewer
from index.embedding import SentenceEmbedder
from index.embedding.engines import TorchEngine
from index.embedding.prepared import load_prepared
from index.errors import SunbaeError
from index.reader import Index
from ingest.engine import Sync
from tests.documents import Given, page

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["주차는 지하 3층에 하세요.", "Expenses are repaid monthly. " * 60, "x"]


def test_the_export_gives_the_models_own_vectors(embedder):
    prepared = load_prepared(embedder.name)
    assert prepared.graph.exists()
    exact = TorchEngine(prepared).embed(TEXTS, "")
    assert (embedder.embed_passages(TEXTS) * exact).sum(axis=1).min() > 0.97


def test_a_models_prompts_are_honoured_even_if_it_cannot_be_exported(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(SMALL, prompts={"query": "find: ", "document": "a text: "})
    # Pooling that leaves the prompt out is more than an exported graph can know.
    model[1].include_prompt = False
    model.save(str(tmp_path / "model"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    embedder = SentenceEmbedder(str(tmp_path / "model"))
    assert embedder.embed_query("leave") @ model.encode_query("leave") > 0.999
    assert embedder.embed_passages(["leave"])[0] @ model.encode_document("leave") > 0.999
    assert not np.allclose(embedder.embed_query("leave"), embedder.embed_passages(["leave"])[0])


def test_a_model_that_cannot_be_loaded_gives_a_sentence(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(SunbaeError, match=r"cannot be loaded .* check \[embedding\] model"):
        SentenceEmbedder(str(tmp_path)).embed_query("x")


def test_a_new_model_embeds_again_from_the_catalog(index, sync):
    sync(Given(page("Parking", "Park on level B3."), page("Leave", "Take a rest. " * 100)))
    index.close()
    other = Index(index.folder, SentenceEmbedder(SMALL))
    with pytest.raises(SunbaeError, match="sunbae sync"):
        other.search("car", viewer=Viewer())
    report = Sync(index=other, sources={"test": Given}).run().sources[0]
    assert report.embedded > 2  # It reads 256 tokens, so the long page is cut anew.
    assert other.search("where do cars go?", viewer=Viewer())[0].title == "Parking"
    assert other.catalog.all("SELECT DISTINCT model FROM vectors") == [(SMALL,)]
    other.close()
