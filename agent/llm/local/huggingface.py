"""Any Hugging Face chat model, run unquantised with transformers: `--model local:NAME`."""

import logging
from threading import Event, Lock
from typing import Any

from agent.llm.chat import (
    ALTERNATIVES,
    LOCAL_ANSWER_TOKENS,
    STOP,
    ModelError,
    ModelReply,
    ModelRequest,
)
from agent.llm.local.turns import wait_for_turn

log = logging.getLogger(__name__)


class HuggingFaceModel:
    """A `ChatModel` that is loaded on first use, and serves one request at a time."""

    calls_functions = False
    is_local = True

    def __init__(self, name: str, context_window: int, is_small: bool = True) -> None:
        self.name, self.context_window, self.is_small = name, context_window, is_small
        self._lock = Lock()
        self._tokenizer: Any = None
        self._model: Any = None

    def load(self) -> None:
        if self._model is not None:
            return
        with self._lock:
            if self._model is None:
                self._tokenizer, self._model = self._read()

    def reply(self, request: ModelRequest, seconds: float, stop: Event | None = None) -> ModelReply:
        self.load()
        tokenizer, model = self._tokenizer, self._model
        limit = request.reply_limit(self.context_window)
        is_over = wait_for_turn(self._lock, seconds, stop)
        try:
            prompt = tokenizer.apply_chat_template(
                [{"role": m.role, "content": m.content} for m in request.messages],
                add_generation_prompt=True,
                return_tensors="pt",
                return_dict=True,
            ).to(model.device)
            length = prompt["input_ids"].shape[1]
            output = model.generate(
                **prompt,
                max_new_tokens=limit if request.schema else min(limit, LOCAL_ANSWER_TOKENS),
                stopping_criteria=[lambda *_, **__: is_over()],
                do_sample=request.temperature > 0,
                temperature=request.temperature or None,
                stop_strings=[STOP] if request.stop else None,
                tokenizer=tokenizer,
                return_dict_in_generate=True,
                output_logits=request.one_token,
            )
            written = output.sequences[0, length:]
            text = tokenizer.decode(written, skip_special_tokens=True)
            alternatives = self._likeliest(output.logits[0][0]) if request.one_token else {}
        finally:
            self._lock.release()
        is_finished = int(written[-1]) in tokenizer.all_special_ids or STOP in text
        return ModelReply(text, length, len(written), not is_finished, alternatives=alternatives)

    def _likeliest(self, logits: Any) -> dict[str, float]:
        chances, ids = logits.softmax(-1).topk(ALTERNATIVES)
        return {self._tokenizer.decode([id]): float(p) for id, p in zip(ids, chances, strict=True)}

    def _read(self) -> tuple[Any, Any]:
        log.info("Loading %s; its first use downloads it.", self.name)
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.name)
            # In float32, because most processors run bfloat16 far too slowly.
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
