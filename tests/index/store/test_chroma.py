import platform
import shutil
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from threading import Event

import chromadb
import httpx
import numpy as np
import pytest

from index.settings import ChromaSettings
from index.store.chroma import Chroma, ChromaPoint
from index.store.index import Index
from index.viewer import Viewer
from index.write.audit import audit_index, repair_index
from index.write.outbox import Outbox
from ingest.source import Removed
from ingest.sync.engine import Sync
from tests.documents import Given, page
from tests.standins.server import Loopback, Response
from tests.views import view

PARKING = page("Parking", "Park on level B3.")
LEAVE = page("Leave", "You get 15 days a year.")

WRITER = """
import sys, pathlib, numpy as np
from index.store.chroma import Chroma, ChromaPoint
from index.settings import ChromaSettings
chroma, first = Chroma(pathlib.Path(sys.argv[1]), ChromaSettings()), int(sys.argv[2])
vectors = np.random.default_rng(0).standard_normal((2400, 16), np.float32)
for start in range(first, first + 1200, 150):
    ids = range(start, start + 150)
    chroma.write([ChromaPoint(n, vectors[n], "t", {"a": "b"}) for n in ids], [])
"""

# Prints whether freed text is seen in new memory, without the guard and then with it.
REUSE_MEMORY = """
import ctypes
from contextlib import nullcontext
from index.store.zero_memory import zeroed_allocations
libc = ctypes.CDLL("libc.so.6")
libc.malloc.restype, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
def reused(guard):
    old = libc.malloc(5000)
    ctypes.memmove(old, b"an-old-secret" * 300, 3900)
    libc.free(old)
    with guard:
        new = libc.malloc(5000)
    held = ctypes.string_at(new, 5000)
    libc.free(new)
    return b"an-old-secret" in held
for guard in (nullcontext, zeroed_allocations):
    print(any(reused(guard()) for _ in range(20)))
"""

REBUILDER = """
import sys, pathlib, numpy as np
from index.store.chroma import Chroma, ChromaPoint
from index.settings import ChromaSettings
chroma = Chroma(pathlib.Path(sys.argv[1]), ChromaSettings.model_validate_json(sys.argv[2]))
chroma.clear()
chroma.write([ChromaPoint(2, np.ones(4, np.float32), "t", {"a": "b"})], [])
"""


@pytest.fixture
def settings(chroma):
    return chroma()


@pytest.fixture
def index(tmp_path, embedder, analyzer, settings):
    opened = Index(tmp_path, embedder, settings, analyzer=analyzer)
    yield opened
    opened.close()


@pytest.fixture
def client(index, settings):
    """Opens a plain client, while Sunbae's own is closed."""

    def opened():
        index.chroma.close()
        if settings.url:
            return closing(chromadb.HttpClient(settings.url))
        return closing(chromadb.PersistentClient(index.folder / "chroma"))

    return opened


@pytest.fixture
def stored(client, settings):
    def read():
        with client() as plain:
            return plain.get_collection(settings.collection).get()

    return read


def test_a_plain_client_finds_the_promised_metadata(stored, sync):
    sync(Given(PARKING))
    (metadata,) = stored()["metadatas"]
    assert metadata["page_id"] == PARKING.id.removeprefix("notion:")
    assert metadata["last_edited_time"] == "2026-03-01T00:00:00Z"
    assert metadata["permalink"] == PARKING.sections[0].url
    assert (metadata["source"], metadata["kind"]) == ("test", "page")


def test_chroma_follows_edits_and_removals(stored, sync):
    sync(Given(PARKING, LEAVE))
    sync(Given(page("Parking", "Park on level B4."), Removed(LEAVE.id)))
    assert stored()["documents"] == ["Parking\nPark on level B4."]


def test_two_writers_and_a_reader_in_other_processes_lose_nothing(tmp_path):
    folder = tmp_path / "chroma"
    vectors = np.random.default_rng(0).standard_normal((2400, 16), np.float32)
    reader = Chroma(folder, ChromaSettings())
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, folder, n]) for n in ("0", "1200")]
    while any(writer.poll() is None for writer in writers):
        reader.nearest(vectors[0], 3)
        time.sleep(0.05)
    assert [writer.returncode for writer in writers] == [0, 0]
    assert [reader.nearest(vectors[n], 1) for n in range(0, 2400, 7)] == [
        [n] for n in range(0, 2400, 7)
    ]
    reader.close()


@pytest.mark.parametrize("harm", ["deleted", "damaged"])
def test_a_lost_chroma_is_done_without_and_then_rebuilt_without_embedding(
    index, sync, settings, client, stored, harm
):
    sync(Given(PARKING, LEAVE))
    index.chroma.close()
    if settings.url:
        with client() as plain:
            if harm == "deleted":
                plain.delete_collection(settings.collection)
            else:
                plain.get_collection(settings.collection).delete(stored()["ids"][:1])
    elif harm == "deleted":
        shutil.rmtree(index.folder / "chroma")
    else:
        (index.folder / "chroma" / "chroma.sqlite3").write_bytes(b"rubbish" * 999)
    assert view(index, Viewer()).search("holiday")[0].id == LEAVE.id
    assert sync(Given()).embedded == 0
    assert len(stored()["ids"]) == 2


def test_a_reader_goes_on_after_another_has_rebuilt_the_collection(tmp_path, settings):
    reader, vector = Chroma(tmp_path / "chroma", settings), np.ones(4, np.float32)
    reader.write([ChromaPoint(1, vector, "t", {"a": "b"})], [])
    assert reader.nearest(vector, 5) == [1]
    subprocess.run(
        [sys.executable, "-c", REBUILDER, tmp_path / "chroma", settings.model_dump_json()],
        check=True,
    )
    assert reader.nearest(vector, 5) == [2]
    reader.close()


def test_an_audit_finds_what_differs_and_mending_ends_it(index, sync):
    sync(Given(PARKING, LEAVE))
    wrong = [ChromaPoint(n, np.ones(384, np.float32), "other", {"a": "b"}) for n in (1, 99)]
    index.chroma.write(wrong, [2])
    differences = list(audit_index(index))
    assert {(d.what, d.title) for d in differences} == {
        ("stale", "Parking"),
        ("missing", "Leave"),
        ("orphaned", ""),
    }
    repair_index(index, differences)
    assert sync(Given()).embedded == 0 and list(audit_index(index)) == []


def test_a_stop_ends_a_delivery_that_needs_no_embedding(index, sync):
    sync(Given(PARKING, LEAVE))
    outbox, stop = Outbox(index), Event()
    outbox.rebuild()
    stop.set()
    assert not outbox.deliver(stop) and outbox.pending() == 2


def test_a_server_is_given_its_tenant_database_and_key_and_its_limits_are_kept(
    tmp_path, embedder, chroma_url
):
    admin = f"{chroma_url}/api/v2/tenants"
    httpx.post(admin, json={"name": "acme"}).raise_for_status()
    httpx.post(f"{admin}/acme/databases", json={"name": "handbook"}).raise_for_status()
    seen = []

    class Watch(Loopback):
        def respond(self, request):
            seen.append(request)
            kind = {"Content-Type": "application/json"}
            passed = httpx.request(
                request.method, chroma_url + request.path, content=request.body, headers=kind
            )
            return Response(passed.content, passed.status_code)

    with Watch() as watch:
        settings = ChromaSettings(
            url=watch.url, tenant="acme", database="handbook", api_key_env="KEY"
        )
        index = Index(tmp_path, embedder, settings, environ={"KEY": "the-key"})
        pages = [page(f"Locker {n}") for n in range(320)]
        Sync(index=index, sources={"test": lambda: Given(*pages)}).run()
        assert len(view(index, Viewer()).search("locker", k=320)) == 320
        assert list(audit_index(index)) == []
    assert not (tmp_path / "chroma").exists()
    assert {request.headers["X-Chroma-Token"] for request in seen} == {"the-key"}
    assert all("/acme/databases/handbook/" in r.path for r in seen if "collections" in r.path)
    sizes = [
        r.json.get("n_results") or r.json.get("limit") or len(r.json.get("ids") or ()) for r in seen
    ]
    assert max(sizes) == 300


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_memory_that_chroma_allocates_holds_nothing_old():
    # In a process of its own: which block malloc reuses depends on all that ran before.
    found = subprocess.check_output([sys.executable, "-c", REUSE_MEMORY], text=True)
    assert found.split() == ["True", "False"]


def test_a_plain_client_reads_and_filters_the_compact_files(tmp_path):
    import chromadb

    chroma = Chroma(tmp_path / "chroma", ChromaSettings())
    rng = np.random.default_rng(0)
    texts = {n: f"text {n} " + rng.bytes(600).hex() for n in range(600)}
    points = [ChromaPoint(n, rng.random(4, np.float32), t, {"a": "b"}) for n, t in texts.items()]
    chroma.write(points, [])
    chroma.write([replace(points[1], text="주차는 지하 3층")], [2])
    chroma.close()
    with chromadb.PersistentClient(tmp_path / "chroma") as client:
        plain = client.get_collection("sunbae")
        assert plain.get(["0"])["documents"] == [texts[0]]
        assert plain.get(["0"], where={"a": "b"})["metadatas"] == [{"a": "b"}]
        for text, ids in {
            "지하 3층": ["1"],
            "text 1 ": [],
            "text 2 ": [],
            "text 3 ": ["3"],
        }.items():
            assert plain.get(where_document={"$contains": text})["ids"] == ids
        assert plain.get(where_document={"$regex": "지하 ."})["ids"] == ["1"]
    # Chroma's own layout takes over ten times the texts' size.
    size = (tmp_path / "chroma" / "chroma.sqlite3").stat().st_size
    assert size < 6 * sum(map(len, texts.values()))
