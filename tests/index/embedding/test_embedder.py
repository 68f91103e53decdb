from threading import Event

import numpy as np
import onnx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from index.embedding.embedder import SentenceEmbedder
from index.embedding.engines import TorchEngine, shorten
from index.embedding.prepared import load_prepared
from index.embedding.quick_tokenizer import encode_quickly
from index.errors import SunbaeError
from index.settings import DEFAULT_RERANKER, EmbeddingSettings
from index.store.index import Index
from index.viewer import Viewer
from ingest.sync.engine import Sync
from tests.conftest import SMALL_MODEL
from tests.documents import Given, page
from tests.standins.embeddings import Embeddings
from tests.views import view

DEFAULT_MODELS = [(EmbeddingSettings().model, "embedding model"), (DEFAULT_RERANKER, "reranker")]
TEXTS = ["주차는 지하 3층에 하세요.", "Expenses are repaid monthly. " * 60, "x"]


def test_the_export_gives_the_models_own_vectors(embedder):
    prepared = load_prepared(embedder.settings.model)
    exact = shorten(TorchEngine(prepared).embed(TEXTS, ""), 384)
    assert (embedder.embed_passages(TEXTS) * exact).sum(axis=1).min() > 0.98


@pytest.mark.parametrize(("name", "role"), DEFAULT_MODELS)
def test_the_default_models_run_in_eight_bits(name, role):
    graph = onnx.load(load_prepared(name, role).graph, load_external_data=False).graph
    matrices = {weight.name: weight.data_type for weight in graph.initializer}
    used = [
        matrices[node.input[1]]
        for node in graph.node
        if node.op_type.startswith("MatMul") and node.input[1] in matrices
    ]
    assert set(used) == {onnx.TensorProto.INT8}


@pytest.mark.parametrize(("name", "role"), DEFAULT_MODELS)
def test_a_tokenizer_of_the_texts_own_pieces_gives_the_same_tokens(name, role):
    prepared = load_prepared(name, role)

    @given(st.lists(st.text() | st.text("주차장은 Docker ㅠ😀\n"), min_size=1, max_size=2))
    @example(["법카 영수증 언제까지 올림?", "Upload  receipts\twithin 30 days."])
    def check(texts):
        whole, quick = prepared.tokenizer.encode(*texts), encode_quickly(prepared.folder, (*texts,))
        assert quick in (None, (whole.ids, whole.type_ids, whole.offsets))

    check()
    assert encode_quickly(prepared.folder, ("주차는 어떻게 해?",)) is not None


@pytest.mark.parametrize(
    ("table", "dimensions"),
    [({}, 384), ({"model": SMALL_MODEL}, None), ({"model": SMALL_MODEL, "dimensions": 64}, 64)],
)
def test_only_the_default_model_is_shortened_unasked(table, dimensions):
    assert EmbeddingSettings(**table).dimensions == dimensions


def test_a_models_prompts_are_honoured_even_if_it_cannot_be_exported(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    prompts = {"query": "find: ", "document": "a text: "}
    # One layer, since the export is tried in full before it is given up.
    model = SentenceTransformer(
        SMALL_MODEL, prompts=prompts, config_kwargs={"num_hidden_layers": 1}
    )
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


def test_a_new_model_embeds_from_the_catalog_resumably_while_the_old_answers(index, sync):
    lockers = (page(f"Locker {n}") for n in range(40))
    sync(
        Given(page("Parking", "Park on level B3."), page("Leave", "Take a rest. " * 100), *lockers)
    )
    index.close()
    other, stop = Index(index.folder, SentenceEmbedder(SMALL_MODEL)), Event()
    stopped = Sync(index=other, sources={"test": Given}, stop=stop, progress=lambda *_: stop.set())
    assert "stopped" in stopped.run().sources[0].error
    assert other.embedder.name == index.embedder.name
    assert view(other, Viewer()).search("자동차는 어디에 세워요?")[0].title == "Parking"
    report = Sync(index=other, sources={"test": Given}).run().sources[0]
    # It reads 256 tokens, so the long page is cut anew.
    assert report.embedded + 32 == other.chroma.count() > 42
    assert view(other, Viewer()).search("where do cars go?")[0].title == "Parking"
    assert other.catalog.all("SELECT DISTINCT model FROM vectors") == [(SMALL_MODEL,)]
    other.close()


def test_vectors_can_come_from_an_endpoint(tmp_path, embedder):
    with Embeddings(embedder) as endpoint:
        settings = EmbeddingSettings(model="m", base_url=f"{endpoint.url}/v1", api_key_env="KEY")
        index = Index(tmp_path, settings, environ={"KEY": "k"})
        pages = page("Parking", "Park on level B3."), page("Leave", "Take a rest.")
        Sync(index=index, sources={"test": lambda: Given(*pages)}).run()
        assert view(index, Viewer()).search("where do cars go?")[0].title == "Parking"
        assert index.embedder.unrelated == pytest.approx(embedder.unrelated, abs=0.02)
        endpoint.status = 401
        assert "gave no vectors (401)" in view(index, Viewer()).search("holiday").notice
        assert {request.headers["Authorization"] for request in endpoint.requests} == {"Bearer k"}
    index.close()
