"""The two ways to run a prepared model: ONNX Runtime on the CPU, and PyTorch."""

import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from threading import Lock
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from index.embedding.model_cache import reading_model
from index.embedding.prepared import PreparedModel

Vectors = NDArray[np.float32]
_Result = TypeVar("_Result")


class EmbeddingEngine(Protocol):
    """Runs an embedding model."""

    def embed(self, texts: Sequence[str], prompt: str) -> Vectors:
        """Return one unit vector for each text, embedded with `prompt` before it."""


class OnnxEngine:
    """Runs the exported model on the CPU.

    Each core embeds one text at a time, so no text is padded and no core waits for another.
    """

    def __init__(self, prepared: PreparedModel) -> None:
        self._session = open_session(prepared)
        self._prepared = prepared

    def embed(self, texts: Sequence[str], prompt: str) -> Vectors:
        return np.stack(map_on_cores(self._embed_one, [prompt + text for text in texts]))

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._prepared.token_ids(text)], np.int64)
        vector: Vectors = shorten(self._session.run(None, {"ids": ids})[0], None)[0]
        return vector


class TorchEngine:
    """Runs the model with PyTorch: on a GPU, or where it could not be exported to ONNX."""

    def __init__(self, prepared: PreparedModel) -> None:
        from sentence_transformers import SentenceTransformer

        # Convert to float32: many models load as bfloat16, which most CPUs emulate at a fifth of
        # the speed.
        self._model = SentenceTransformer(prepared.name).float()
        self._lock = Lock()

    def embed(self, texts: Sequence[str], prompt: str) -> Vectors:
        with self._lock:
            vectors = self._model.encode(
                list(texts),
                prompt=prompt,
                batch_size=1 if self._model.device.type == "cpu" else 32,
                normalize_embeddings=True,
                show_progress_bar=False,
            )
        return np.asarray(vectors, np.float32)


def open_session(prepared: PreparedModel) -> Any:
    """Load a model's graph into ONNX Runtime, to run on one core for each caller."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    with reading_model(prepared.folder):
        return onnxruntime.InferenceSession(
            prepared.graph, options, providers=["CPUExecutionProvider"]
        )


def map_on_cores(run: Callable[[str], _Result], texts: Sequence[str]) -> list[_Result]:
    """Return `run`'s result for each text, running one text at a time on each core."""
    if len(texts) < 2:
        return list(map(run, texts))
    longest_first = sorted(set(texts), key=len, reverse=True)
    with ThreadPoolExecutor(_count_cores()) as pool:
        results = dict(zip(longest_first, pool.map(run, longest_first), strict=True))
    return [results[text] for text in texts]


def shorten(vectors: Vectors, dimensions: int | None) -> Vectors:
    """Return unit vectors of each row's first `dimensions` numbers, or with None of all of them."""
    kept = vectors[:, :dimensions]
    lengths = np.linalg.norm(kept, axis=1, keepdims=True)
    return np.asarray(kept / np.where(lengths, lengths, 1), np.float32)


def has_gpu() -> bool:
    """Whether PyTorch can use an NVIDIA GPU."""
    # The cheap checks come first, so that a machine with no GPU never imports PyTorch.
    if not shutil.which("nvidia-smi") or version("torch").endswith("+cpu"):
        return False
    import torch

    return bool(torch.cuda.is_available())


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
