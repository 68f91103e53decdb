"""The two ways to run a prepared model: ONNX Runtime on the CPU, and PyTorch."""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from threading import Lock
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from index.embedding.prepared import PreparedModel

Vectors = NDArray[np.float32]


class EmbeddingEngine(Protocol):
    """Runs an embedding model."""

    def embed(self, texts: Sequence[str], prompt: str) -> Vectors:
        """Return one unit vector for each text, embedded with `prompt` before it."""


class OnnxEngine:
    """Runs the exported model on the CPU.

    Each core embeds one text at a time, so no text is padded and no core waits for another.
    """

    def __init__(self, prepared: PreparedModel) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            prepared.graph, options, providers=["CPUExecutionProvider"]
        )
        self._prepared = prepared

    def embed(self, texts: Sequence[str], prompt: str) -> Vectors:
        if len(texts) == 1:
            return self._embed_one(prompt + texts[0])[None]
        longest_first = sorted(set(texts), key=len, reverse=True)
        with ThreadPoolExecutor(_count_cores()) as pool:
            made = pool.map(self._embed_one, (prompt + text for text in longest_first))
            vectors = dict(zip(longest_first, made, strict=True))
        return np.stack([vectors[text] for text in texts])

    def _embed_one(self, text: str) -> Vectors:
        ids = np.array([self._prepared.token_ids(text)], np.int64)
        vector = self._session.run(None, {"ids": ids})[0][0]
        return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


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


def has_gpu() -> bool:
    """Whether PyTorch can use an NVIDIA GPU."""
    # The cheap checks come first, so that a machine with no GPU never imports PyTorch.
    if not shutil.which("nvidia-smi") or version("torch").endswith("+cpu"):
        return False
    import torch

    return bool(torch.cuda.is_available())


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
