"""Models in the user's cache: a tokenizer, a card and, if the export worked, an ONNX graph."""

import hashlib
import json
import logging
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from index.embedding.model_cache import PREPARATION_SECONDS, cached_model, reading_model
from index.embedding.quick_tokenizer import Tokens, encode_quickly
from index.errors import SunbaeError

# Part of the cache key. Increase it when the export changes, so that models are prepared again.
_EXPORT_VERSION = 5
# The whole tokenizer is loaded once a process has encoded this much, which a few searches do not.
_QUICK_CHARACTERS = 100_000

Role = Literal["embedding model", "reranker", "entailment model"]
_SETTINGS: dict[Role, str] = {
    "embedding model": "[embedding] model",
    "reranker": "[search] reranker",
    "entailment model": "[search] entailment",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ModelCard:
    """What must be known about a model to use it, saved so that it need not be loaded to ask."""

    max_tokens: int
    query_prompt: str
    passage_prompt: str
    # The cosine of texts that have nothing in common: near 0 for some models, 0.75 for others.
    unrelated: float

    def write(self, folder: Path) -> None:
        (folder / "card.json").write_text(json.dumps(asdict(self)))


class PreparedModel:
    """One model's folder in the cache. `graph` exists only if the ONNX export worked."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self.graph = folder / "model.onnx"
        with reading_model(folder):
            self.card = ModelCard(**json.loads((folder / "card.json").read_text()))
        self._encoded = 0

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        with reading_model(self.folder):
            tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    def everyday_file(self, language: str) -> Path:
        """Return the file with an embedding model's vectors of the everyday questions."""
        return self.folder / f"everyday-{language}.npy"

    def encode(self, *texts: str) -> Tokens:
        """Return the tokens of a text or of a pair, however many they are."""
        self._encoded += sum(map(len, texts))
        is_quick = "tokenizer" not in vars(self) and self._encoded < _QUICK_CHARACTERS
        with reading_model(self.folder):
            if is_quick and (tokens := encode_quickly(self.folder, texts)):
                return tokens
        # The batch call releases the GIL, and the single-text call does not.
        encoded = self.tokenizer.encode_batch([texts if len(texts) > 1 else texts[0]])[0]
        return Tokens(encoded.ids, encoded.type_ids, encoded.offsets)

    def count_tokens(self, text: str) -> int:
        return len(self.tokenizer.encode_batch_fast([text])[0])

    def token_ids(self, text: str) -> list[int]:
        return self.clip(self.encode(text).ids)

    def clip(self, tokens: list[int], limit: int | None = None) -> list[int]:
        """Truncate tokens to `limit` and the model's own, keeping the last, which ends the text."""
        limit = min(limit or self.card.max_tokens, self.card.max_tokens)
        return tokens if len(tokens) <= limit else [*tokens[: limit - 1], tokens[-1]]


def has_vnni() -> bool:
    """Whether the CPU has the VNNI instructions for 8-bit arithmetic. False outside Linux."""
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and "vnni" in cpu.read_text()


def load_prepared(name: str, role: Role = "embedding model") -> PreparedModel:
    """Return a model from the cache, after downloading and preparing it on its first use."""
    key = hashlib.sha256(f"{role} {name} {_EXPORT_VERSION} {has_vnni()}".encode()).hexdigest()[:12]
    folder = cached_model(f"{Path(name).name}-{key}", partial(_prepare, name, role))
    return PreparedModel(name, folder)


def _prepare(name: str, role: Role, folder: Path) -> None:
    """Fill an empty folder, by running the export in a subprocess."""
    log.info("Downloading and preparing %s. This happens once and takes a minute or two.", name)
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "index.embedding.export", role, name, str(folder)],
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PREPARATION_SECONDS,
        )
    except subprocess.TimeoutExpired:
        cause = "its preparation took too long"
    else:
        log.debug("%s", done.stderr)
        if not done.returncode:
            return
        errors = [line for line in done.stderr.splitlines() if "Error: " in line]
        cause = errors[-1].partition("Error: ")[2][:160] if errors else "its preparation was killed"
    raise SunbaeError(
        f"The {role} {name} cannot be loaded ({cause.rstrip('.')}); check "
        f"{_SETTINGS[role]} and the connection to huggingface.co."
    )
