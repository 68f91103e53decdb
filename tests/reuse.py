"""Slow things that the tests of one run do only once. The models that run are the real ones."""

import hashlib
import pickle
import sqlite3
import ssl
from functools import cache
from threading import Lock

from index.embedding.engines import open_session
from index.embedding.prepared import PreparedModel


class Outputs:
    """What the models have computed, in a file that the run's workers share."""

    def __init__(self, file):
        self._db = sqlite3.connect(file, timeout=60, isolation_level=None, check_same_thread=False)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")
        self._lock = Lock()

    def get(self, given, compute):
        key = hashlib.sha256(repr(given).encode()).digest()
        with self._lock:
            row = self._db.execute("SELECT value FROM outputs WHERE key = ?", (key,)).fetchone()
        if row:
            return pickle.loads(row[0])
        value = compute()
        with self._lock:
            self._db.execute("REPLACE INTO outputs VALUES (?, ?)", (key, pickle.dumps(value)))
        return value


class RememberingSession:
    """A model in ONNX Runtime, which runs each input only once."""

    def __init__(self, prepared, outputs):
        self._session, self._graph, self._outputs = open_session(prepared), prepared.graph, outputs
        self.get_inputs = self._session.get_inputs

    def run(self, names, feed):
        given = (self._graph, names, [(name, array.tolist()) for name, array in feed.items()])
        return self._outputs.get(given, lambda: self._session.run(names, feed))


def reuse_models(patch, folder):
    """Load each model and tokenizer once, unless a test has its own copy in the run's `folder`."""
    outputs = Outputs(folder / "model-outputs.sqlite")
    shared_model = cache(PreparedModel)
    shared_session = cache(lambda prepared: RememberingSession(prepared, outputs))

    def model(name, place):
        return (PreparedModel if place.is_relative_to(folder) else shared_model)(name, place)

    def session(prepared):
        return (open_session if prepared.folder.is_relative_to(folder) else shared_session)(
            prepared
        )

    patch.setattr("index.embedding.prepared.PreparedModel", model)
    patch.setattr("index.embedding.engines.open_session", session)
    patch.setattr("index.embedding.cross_encoder.open_session", session)


def reuse_certificates(patch):
    """Read the trusted certificates once. Each new HTTP client would, though no test uses TLS."""
    patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
