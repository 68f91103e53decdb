import os
import signal
import time
from contextlib import closing
from threading import Event, Timer

import psutil
import pytest

from ingest.files import UnreadableFile
from ingest.files.worker import Worker, WorkerStopped

SWELL = "import time; blocks = b'x' * 400_000_000; time.sleep(60)"


@pytest.fixture
def stop():
    return Event()


@pytest.fixture
def worker(stop):
    with closing(Worker(stop, max_memory=200 * 2**20)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("seconds", "job", "reason"),
    [
        (60, (signal.raise_signal, signal.SIGKILL), "crashed"),
        (1, (time.sleep, 60), "more than 1 seconds"),
        (60, (exec, SWELL), "more than 200 MB"),
    ],
    ids=["crash", "hang", "swell"],
)
def test_a_reader_that_fails_costs_only_its_file(worker, seconds, job, reason):
    with pytest.raises(UnreadableFile, match=reason):
        worker.run(seconds, *job)
    assert worker.run(60, len, b"next") == 4


def test_one_child_serves_many_files_has_no_token_and_ends_with_the_worker(worker, monkeypatch):
    monkeypatch.setenv("NOTION_TOKEN", "secret")
    child = worker.run(60, os.getpid)
    assert worker.run(60, os.getenv, "NOTION_TOKEN") is None
    assert worker.run(60, os.getpid) == child != os.getpid()
    worker.close()
    assert not psutil.pid_exists(child)


def test_a_stopped_sync_does_not_wait_for_the_reader_or_blame_the_file(worker, stop):
    child = worker.run(60, os.getpid)
    Timer(0.1, lambda: (os.kill(child, signal.SIGTERM), time.sleep(0.2), stop.set())).start()
    with pytest.raises(WorkerStopped):
        worker.run(60, time.sleep, 50)
