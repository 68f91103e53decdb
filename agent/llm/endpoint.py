"""A chat model behind an OpenAI-compatible endpoint."""

import asyncio
import math
import re
import weakref
from collections.abc import Coroutine
from threading import Event, Thread
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion

from agent.llm.chat import (
    ALTERNATIVES,
    STOP,
    FunctionCall,
    Json,
    ModelError,
    ModelMessage,
    ModelReply,
    ModelRequest,
    ToolsRefused,
)
from agent.settings import ModelSize
from index.deadline import CallStopped, DeadlineExceeded, call_within

T = TypeVar("T")

# A model with fewer parameters than this is small.
_SMALL_PARAMETERS = 5e9
# Billions of parameters in a model's name, as in "qwen3:1.7b". "a3b" counts only the active ones.
_PARAMETERS_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z\d])", re.IGNORECASE)
_LISTING_SECONDS = 3
_OUTAGES = (openai.APIConnectionError, openai.InternalServerError, DeadlineExceeded)


class EndpointModel:
    """A `ChatModel` that calls an endpoint, and stops sending options that it rejects."""

    is_local = False

    def __init__(
        self,
        base_url: str,
        name: str,
        key: str | None,
        *,
        context_window: int,
        reasoning_effort: str | None = None,
        calls_functions: bool = False,
        size: ModelSize | None = None,
    ) -> None:
        self.name, self.context_window, self.calls_functions = name, context_window, calls_functions
        self._key, self._reasoning_effort, self._size = key, reasoning_effort, size
        self.host = urlsplit(base_url).netloc.rpartition("@")[2]
        # Without a key, the client would send OPENAI_API_KEY to this endpoint.
        self._client = openai.AsyncOpenAI(
            base_url=base_url, api_key=key or "none", max_retries=0, timeout=None
        )
        # Requests run on an event loop, because only there can one be cancelled. That closes its
        # connection, so the endpoint stops writing a reply that nobody waits for.
        self._loop = asyncio.new_event_loop()
        Thread(target=_run_until_stopped, args=(self._loop,), daemon=True).start()
        weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop)
        # Options that this endpoint has rejected, which later requests leave out.
        self._rejected_options: set[str] = set()

    @property
    def is_small(self) -> bool:
        return self._size == "small"

    def load(self) -> None:
        """Find out the model's size, if the settings do not give it. An unknown one is large."""
        if self._size:
            return
        try:
            parameters = self._count_parameters()
        except _OUTAGES:
            return  # The server is down or still starting, so the next question asks again.
        self._size = "small" if 0 < parameters < _SMALL_PARAMETERS else "large"

    def reply(self, request: ModelRequest, seconds: float, stop: Event | None = None) -> ModelReply:
        options = self._optional_parameters(request)
        sent = {name: options[name] for name in options if name not in self._rejected_options}
        if request.functions:
            sent["tools"] = [{"type": "function", "function": f} for f in request.functions]
        messages: Any = list(map(_to_json, request.messages))
        try:
            asking = self._client.chat.completions.create(
                model=self.name, messages=messages, **sent
            )
            return _read_completion(self._wait(asking, seconds, stop))
        except (DeadlineExceeded, CallStopped) as error:
            raise ModelError(f"The model at {self.host} did not answer in time.") from error
        except openai.APIConnectionError as error:
            message = f"The model at {self.host} cannot be reached; check that it is running."
            raise ModelError(message, retry=True) from error
        except openai.APIStatusError as error:
            if request.functions and _refuses_tools(error, request):
                self.calls_functions = False
                raise ToolsRefused(f"The model at {self.host} takes no tools.") from None
            raise self._to_model_error(error, options.keys() - self._rejected_options) from None
        except Exception as error:  # The client fails in many ways on a reply of another shape.
            message = f"{self.host} did not answer as a chat endpoint; check [llm] base_url."
            raise ModelError(message) from error

    def _wait(self, call: Coroutine[Any, Any, T], seconds: float, stop: Event | None = None) -> T:
        """Return a request's result. It is cancelled after `seconds`, or on `stop`."""
        running = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return call_within(seconds, running.result, stop)
        finally:
            running.cancel()

    async def _list_models(self) -> list[Any]:
        return list((await self._client.models.list()).data)

    def _count_parameters(self) -> float:
        """Return the count that the name gives, or else llama.cpp's list of models, or else 0."""
        if named := _PARAMETERS_IN_NAME.search(self.name):
            return float(named[1]) * 1e9
        try:
            listed = self._wait(self._list_models(), _LISTING_SECONDS)
            # llama.cpp serves its one model under any name.
            own = next((model for model in listed if model.id == self.name), listed[0])
            return float((own.model_extra or {})["meta"]["n_params"])
        except _OUTAGES:
            raise
        except Exception:  # Other servers have no such list, or give it in another shape.
            return 0

    def _optional_parameters(self, request: ModelRequest) -> dict[str, Any]:
        """Return the request's options, any of which can be dropped if the endpoint rejects it."""
        options: dict[str, Any] = {"temperature": request.temperature}
        if request.stop:
            options["stop"] = [STOP]
        if self._reasoning_effort:
            options["reasoning_effort"] = self._reasoning_effort
        # With reasoning, send no `max_tokens`: it counts towards them, and could use all of them.
        if self._reasoning_effort in (None, "none"):
            options["max_tokens"] = request.reply_limit(self.context_window)
        if request.schema:
            schema = {"name": "reply", "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.one_token:
            options |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        return options

    def _to_model_error(self, error: openai.APIStatusError, options: set[str]) -> ModelError:
        """Convert an HTTP error. If it names any `options`, drop them and allow a retry."""
        status = error.status_code
        detail = error.body.get("message", "") if isinstance(error.body, dict) else error.body
        detail = " ".join(str(detail or "").split())
        if status in (401, 403):
            return ModelError(
                f"The model at {self.host} refused the key ({status}); check the key."
            )
        # Reasoning models reject some options, and name them in the error message.
        rejected = {
            name for name in options if name in detail.replace("json_schema", "response_format")
        }
        retry = status in (408, 409, 429) or status >= 500
        if status in (400, 422) and rejected:
            self._rejected_options |= rejected
            retry = True
        detail = detail.replace(self._key, "…") if self._key else detail
        return ModelError(
            f"The model at {self.host} answered {status} ({detail[:160]}); check [llm].", retry
        )


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def _refuses_tools(error: openai.APIStatusError, request: ModelRequest) -> bool:
    """Whether the error is about the tools on offer, and not about a call that was made."""
    has_called = any(message.role == "tool" for message in request.messages)
    return error.status_code in (400, 404, 422) and "tool" in str(error.body) and not has_called


def _to_json(message: ModelMessage) -> Json:
    reference = {"tool_call_id": message.call_id} if message.role == "tool" else {}
    return message.original or {"role": message.role, "content": message.content, **reference}


def _read_completion(completion: ChatCompletion) -> ModelReply:
    choice, usage = completion.choices[0], completion.usage
    calls = tuple(
        FunctionCall(call.id, call.function.name, call.function.arguments or "{}")
        for call in choice.message.tool_calls or ()
        if call.type != "custom"
    )
    tokens = (choice.logprobs.content if choice.logprobs else None) or []
    details = usage.prompt_tokens_details if usage else None
    return ModelReply(
        (choice.message.content or "").encode(errors="replace").decode(),
        prompt_tokens=(usage.prompt_tokens if usage else 0) or 0,
        completion_tokens=(usage.completion_tokens if usage else 0) or 0,
        cut_off=choice.finish_reason == "length",
        cached_tokens=(details.cached_tokens if details else 0) or 0,
        calls=calls,
        original=choice.message.to_dict(mode="json", warnings=False) if calls else None,
        alternatives={
            alternative.token: math.exp(alternative.logprob)
            for token in tokens[:1]
            for alternative in token.top_logprobs or ()
        },
    )
