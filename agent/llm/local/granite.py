"""The model of `--model local`: Granite 3.3 2B at 4 bits, which writes Korean and English."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event, Lock
from typing import Any

import numpy as np
import psutil

from agent.llm.chat import (
    ALTERNATIVES,
    LOCAL_ANSWER_TOKENS,
    STOP,
    ModelError,
    ModelMessage,
    ModelReply,
    ModelRequest,
)
from agent.llm.local.prepared import prepared_folder
from agent.llm.local.turns import wait_for_turn
from index.embedding.model_cache import reading_model
from index.errors import SunbaeError

LOCAL_MODEL = "ibm-granite/granite-3.3-2b-instruct"
# The free memory that the model needs, beside what the process holds already.
_NEEDED_BYTES = 3.5e9
# A prompt is read in pieces of this many tokens, which bounds the memory that reading takes.
_PIECE_TOKENS = 256
_START_OF_ROLE, _END_OF_ROLE, _END_OF_TEXT = (
    "<|start_of_role|>",
    "<|end_of_role|>",
    "<|end_of_text|>",
)


def available_memory() -> int:
    """Return the free memory in bytes, capped by the container's limit if there is one."""
    limits = [int(psutil.virtual_memory().available)]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


class GraniteModel:
    """A `ChatModel` that is loaded on first use, and serves one request at a time."""

    name = LOCAL_MODEL
    calls_functions = False
    is_local = True

    def __init__(
        self,
        context_window: int,
        is_small: bool = True,
        memory: Callable[[], int] = available_memory,
    ) -> None:
        self.context_window, self.is_small, self._memory = context_window, is_small, memory
        self._lock = Lock()
        self._session: GraniteSession | None = None

    def check_memory(self) -> None:
        """Raise `ModelError` if too little memory is free to load the model."""
        free = self._memory()
        if free < _NEEDED_BYTES:
            raise ModelError(
                f"The local model needs {_NEEDED_BYTES / 1e9} GB of memory and only "
                f"{free / 1e9:.1f} GB is free; free some, or set [llm] to an endpoint."
            )

    def load(self) -> None:
        # A reply in progress holds the lock, so do not wait for it once the model is loaded.
        if self._session:
            return
        with self._lock:
            if self._session is None:
                self.check_memory()
                try:
                    folder = prepared_folder(self.name)
                    with reading_model(folder):
                        self._session = GraniteSession(folder, self.context_window)
                except SunbaeError as error:
                    raise ModelError(str(error)) from error

    def reply(self, request: ModelRequest, seconds: float, stop: Event | None = None) -> ModelReply:
        self.load()
        is_over = wait_for_turn(self._lock, seconds, stop)
        try:
            assert self._session
            return self._session.reply(request, is_over)
        finally:
            self._lock.release()


class GraniteSession:
    """A loaded model, which rereads only the part of a prompt that differs from the last one."""

    def __init__(self, folder: Path, context_window: int) -> None:
        import onnxruntime_genai as genai
        from tokenizers import Tokenizer

        genai.disable_telemetry_events()
        self._window = context_window
        self._tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # A page that holds "<|end_of_text|>" must not be able to end its message.
        self._tokenizer.encode_special_tokens = True
        self._model = genai.Model(str(folder))
        parameters = genai.GeneratorParams(self._model)
        parameters.set_search_options(max_length=context_window)
        self._generator = genai.Generator(self._model, parameters)
        # The tokens that the generator has read.
        self._read: list[int] = []
        self._random = np.random.default_rng()

    def reply(self, request: ModelRequest, is_over: Callable[[], bool]) -> ModelReply:
        """Answer a request, for as long as `is_over` is false."""
        prompt = self._encode(request.messages)
        limit = min(request.reply_limit(self._window), self._window - len(prompt) - 1)
        if limit < 1:
            raise ModelError("The prompt is too long for the local model; raise context_window.")
        cached = self._read_prompt(prompt, is_over)
        if request.one_token:
            chances = _softmax(self._logits())
            likeliest = np.argsort(-chances)[:ALTERNATIVES].tolist()
            alternatives = {self._tokenizer.decode([id]): float(chances[id]) for id in likeliest}
            text = self._tokenizer.decode(likeliest[:1])
            return ModelReply(text, len(prompt), 1, cached_tokens=cached, alternatives=alternatives)
        written: list[int] = []
        text, is_finished = "", False
        limit = limit if request.schema else min(limit, LOCAL_ANSWER_TOKENS)
        while not is_finished and len(written) < limit and not is_over():
            written.append(self._choose_token(request.temperature))
            text = self._tokenizer.decode(written)
            is_finished = written[-1] == self._id(_END_OF_TEXT) or (request.stop and STOP in text)
            if not is_finished:
                self._append(written[-1:])
        return ModelReply(text, len(prompt), len(written), not is_finished, cached)

    def _encode(self, messages: Sequence[ModelMessage]) -> list[int]:
        """Return the tokens of Granite's chat format, ending where the assistant's text starts."""

        def text(content: str) -> list[int]:
            ids: list[int] = self._tokenizer.encode(content, add_special_tokens=False).ids
            return ids

        def role(name: str) -> list[int]:
            return [self._id(_START_OF_ROLE), *text(name), self._id(_END_OF_ROLE)]

        ending = [self._id(_END_OF_TEXT), *text("\n")]
        turns = (role(m.role) + text(m.content) + ending for m in messages)
        return [token for turn in turns for token in turn] + role("assistant")

    def _read_prompt(self, prompt: list[int], is_over: Callable[[], bool]) -> int:
        """Bring the generator to the end of the prompt. Return how many tokens it had already."""
        # The last token is always read again, because its logits are needed.
        pairs = enumerate(zip(self._read, prompt[:-1], strict=False))
        shared = next(
            (n for n, (old, new) in pairs if old != new), min(len(self._read), len(prompt) - 1)
        )
        if shared < len(self._read):
            self._generator.rewind_to(shared)
            del self._read[shared:]
        for start in range(shared, len(prompt), _PIECE_TOKENS):
            if is_over():
                raise ModelError("The local model did not answer in time.")
            self._append(prompt[start : start + _PIECE_TOKENS])
        return shared

    def _choose_token(self, temperature: float) -> int:
        logits = self._logits()
        if not temperature:
            return int(logits.argmax())
        return int(self._random.choice(len(logits), p=_softmax(logits / temperature)))

    def _append(self, tokens: list[int]) -> None:
        self._generator.append_tokens(np.array(tokens, np.int32))
        self._read += tokens

    def _logits(self) -> Any:
        return self._generator.get_logits().reshape(-1).astype(np.float64)

    def _id(self, special_token: str) -> int:
        return int(self._tokenizer.token_to_id(special_token))


def _softmax(logits: Any) -> Any:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()
