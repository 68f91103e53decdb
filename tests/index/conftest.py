import uuid

import pytest

from index.settings import ChromaSettings
from tests.standins.chroma import ChromaServer


@pytest.fixture(scope="session")
def chroma_url(tmp_path_factory):
    with ChromaServer(tmp_path_factory.mktemp("chroma")) as server:
        yield server.url


@pytest.fixture(scope="module", params=["embedded", "server"])
def chroma(request):
    """Gives the settings of a new collection, inside the process and then on a server."""
    url = request.getfixturevalue("chroma_url") if request.param == "server" else None
    return lambda: ChromaSettings(url=url, collection=f"test-{uuid.uuid4().hex}")
