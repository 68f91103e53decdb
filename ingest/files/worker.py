"""A child process in which readers run, so that a crash, hang or leak costs only one file."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

import psutil

from index.errors import SunbaeError
from ingest.files.contents import UnreadableFile

T = TypeVar("T")

MAX_MEMORY_BYTES = 2 * 2**30
_POLL_SECONDS = 0.05
_START_SECONDS = 60
# The child gets no other variable, and so no token.
_INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LD_LIBRARY_PATH")


class WorkerStopped(Exception):
    """The worker was told to stop before its job ended."""


class Worker:
    """Runs one function at a time in a child process, which it starts when first needed."""

    def __init__(self, stop: threading.Event, max_memory: int = MAX_MEMORY_BYTES) -> None:
        self._stop, self._max_memory = stop, max_memory
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._lock = threading.Lock()
        self._is_closed = False

    def run(self, seconds: int, function: Callable[..., T], *arguments: object) -> T:
        """Return a module-level function's result, or raise its error.

        Raises `UnreadableFile` if it crashes, takes longer than `seconds` or uses too much memory.
        """
        with self._lock:
            try:
                result, error = self._call(seconds, function, arguments)
            except BaseException:
                self._end_child()
                raise
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def close(self) -> None:
        self._is_closed = True
        with self._lock:
            self._end_child()

    def _call(self, seconds: int, function: Callable[..., Any], arguments: object) -> Any:
        self._check_stop()
        process, connection = self._child = self._child or _start_child()
        try:
            connection.send((seconds, function, arguments))
            while not connection.poll(_POLL_SECONDS):
                self._check_stop()
                if _memory_of(process) > self._max_memory:
                    raise UnreadableFile(
                        f"Reading the file took more than {self._max_memory >> 20:,} MB of "
                        "memory; split it, or save it in another format."
                    )
            reply = connection.recv()
            # Memory that a large file left in use would count against the next.
            if _memory_of(process) > self._max_memory // 4:
                self._end_child()
        except (EOFError, OSError, psutil.Error) as error:
            process.kill()
            raise _explain_exit(process.wait(), seconds) from error
        return reply

    def _check_stop(self) -> None:
        if self._is_closed or self._stop.is_set():
            raise WorkerStopped

    def _end_child(self) -> None:
        if self._child:
            process, connection = self._child
            self._child = None
            connection.close()
            process.kill()
            process.wait()


def _memory_of(process: subprocess.Popen[bytes]) -> int:
    return int(psutil.Process(process.pid).memory_info().rss)


def _explain_exit(status: int, seconds: int) -> UnreadableFile:
    if status == -signal.SIGALRM:
        return UnreadableFile(
            f"Reading the file took more than {seconds:,} seconds; split it, or save it in "
            "another format."
        )
    return UnreadableFile("The file's reader crashed; open the file and save it again.")


def _start_child() -> tuple[subprocess.Popen[bytes], Connection]:
    ours, theirs = Pipe()
    environ = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # One thread, so that OCR leaves the other cores to questions.
    environ |= {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}
    environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
            env=environ,
            pass_fds=[theirs.fileno()],
            # Libraries print warnings, which may quote the file.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            # Ctrl-C must stop the sync, and not look like a crash of the reader.
            start_new_session=True,
        )
    with suppress(EOFError, OSError):
        if ours.poll(_START_SECONDS):
            ours.recv()
            return process, ours
    ours.close()
    process.kill()
    process.wait()
    raise SunbaeError("The process that reads files did not start; install Sunbae again.")


def serve(descriptor: int) -> None:
    """Run the jobs that arrive, until the parent closes the connection or dies."""
    # A service manager signals every process at once. Only the parent may end this one, or its
    # file would be reported as having crashed the reader.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    connection = Connection(descriptor)
    connection.send(None)
    reply: tuple[object, Exception | None]
    while True:
        seconds, function, arguments = connection.recv()
        # The alarm ends the process even inside native code, and even if the parent has died.
        signal.alarm(seconds)
        try:
            reply = function(*arguments), None
        except Exception as error:
            reply = None, error
        signal.alarm(0)
        connection.send(reply)
