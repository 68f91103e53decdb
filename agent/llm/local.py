"""A small Hugging Face chat model in this process."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

import psutil

from agent.llm.chat import STOP, ModelError, ModelReply, ModelRequest

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# The free memory that `LOCAL_MODEL` needs. It peaks a little over 11 GB in float32, which is used
# because most processors run bfloat16 far too slowly.
_NEEDED_BYTES = 12 * 10**9
# The limit of a reply without a schema. A small model that writes more is repeating itself.
_ANSWER_TOKENS = 256

log = logging.getLogger(__name__)


def available_memory() -> int:
    """Return the free memory in bytes, capped by the container's limit if there is one."""
    limits = [int(psutil.virtual_memory().available)]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


class LocalModel:
    """A `ChatModel` that is loaded on first use, and serves one request at a time."""

    calls_functions = False

    def __init__(
        self, name: str, context_window: int, memory: Callable[[], int] = available_memory
    ) -> None:
        self.context_window = context_window
        self.name = name
        self._memory = memory
        self._lock = Lock()
        self._loaded: tuple[Any, Any] | None = None

    def reply(self, request: ModelRequest, seconds: float) -> ModelReply:
        limit = request.reply_limit(self.context_window) if request.schema else _ANSWER_TOKENS
        with self._lock:
            self._loaded = self._loaded or self._load()
            tokenizer, model = self._loaded
            prompt = tokenizer.apply_chat_template(
                [{"role": m.role, "content": m.content} for m in request.messages],
                add_generation_prompt=True,
                return_tensors="pt",
                return_dict=True,
            ).to(model.device)
            length = prompt["input_ids"].shape[1]
            written = model.generate(
                **prompt,
                max_new_tokens=limit,
                max_time=seconds,
                do_sample=request.temperature > 0,
                temperature=request.temperature or None,
                stop_strings=[STOP],
                tokenizer=tokenizer,
            )[0, length:]
            text = tokenizer.decode(written, skip_special_tokens=True)
        is_finished = int(written[-1]) in tokenizer.all_special_ids or STOP in text
        return ModelReply(text, length, len(written), cut_off=not is_finished)

    def check_memory(self) -> None:
        """Raise `ModelError` if this is the default model and too little memory is free for it."""
        free = self._memory()
        if self.name == LOCAL_MODEL and free < _NEEDED_BYTES:
            raise ModelError(
                f"The local model needs {_NEEDED_BYTES / 1e9:.0f} GB of memory and only "
                f"{free / 1e9:.1f} GB is free; free some, or set [llm] to an endpoint."
            )

    def _load(self) -> tuple[Any, Any]:
        self.check_memory()
        log.info("Loading %s; its first use downloads it.", self.name)
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.name)
            model = transformers.AutoModelForCausalLM.from_pretrained(
                self.name, dtype=torch.float32
            )
        except Exception as error:  # The hub, the disk and the model's code raise different types.
            raise ModelError(
                f"{self.name} cannot be loaded ({type(error).__name__}); check its name and "
                "the connection to huggingface.co."
            ) from error
        if not tokenizer.chat_template:
            raise ModelError(f"{self.name} is not a chat model; choose an instruction-tuned one.")
        return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu")
