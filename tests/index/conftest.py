import socket
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import pytest

from index.settings import ChromaSettings


@pytest.fixture(scope="session")
def chroma_url(tmp_path_factory):
    """A real Chroma server."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program, folder = Path(sys.executable).with_name("chroma"), tmp_path_factory.mktemp("chroma")
    command = [program, "run", "--path", folder, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            httpx.Client(transport=httpx.HTTPTransport(retries=8)).get(f"{url}/api/v2/heartbeat")
            yield url
        finally:
            server.terminate()


@pytest.fixture(scope="module", params=["embedded", "server"])
def chroma(request):
    """Gives the settings of a new collection, inside the process and then on a server."""
    url = request.getfixturevalue("chroma_url") if request.param == "server" else None
    return lambda: ChromaSettings(url=url, collection=f"test-{uuid.uuid4().hex}")
