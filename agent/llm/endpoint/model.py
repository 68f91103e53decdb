"""`EndpointModel`: one request, from waiting out a rate limit to a reply that can be used."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from threading import Event
from time import monotonic
from typing import Any

import openai

from agent.llm.chat import Json, ModelError, ModelReply, ModelRequest, ToolsRefused
from agent.llm.endpoint.completion import ReplyWithheld, message_json, read_completion
from agent.llm.endpoint.connection import OUTAGES, EndpointConnection
from agent.llm.endpoint.errors import EndpointError
from agent.llm.endpoint.options import RequestOptions
from agent.settings import ModelSize
from index.deadline import CallStopped, DeadlineExceeded

# A model with fewer parameters than this is small.
_SMALL_PARAMETERS = 5e9
# Billions of parameters in a model's name, as in "qwen3:1.7b". "a3b" counts only the active ones.
_PARAMETERS_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z\d])", re.IGNORECASE)
# No server's window is smaller than this, so a shorter prompt is never cut.
_SMALLEST_WINDOW = 2048
# Prose in any tokenizer takes fewer bytes a token than this.
_MAX_BYTES_A_TOKEN = 8
# A lower count is a placeholder, since Sunbae's system prompt alone is longer.
_MIN_REAL_COUNT = 256


class EndpointModel:
    """A `ChatModel` that calls an endpoint. `table` is where the settings choose it."""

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
        table: str = "[llm]",
        refused_options: Collection[str] = (),
    ) -> None:
        self.name, self.context_window, self.calls_functions = name, context_window, calls_functions
        self.table, self._key, self._size = table, key, size
        self._connection = EndpointConnection(base_url, key)
        self.host = self._connection.host
        self.options = RequestOptions(
            reasoning_effort, self.host == "openrouter.ai", refused_options
        )
        # Until this time of `monotonic`, the endpoint has asked to be sent nothing.
        self._held_until = 0.0
        # Only a server of one's own, without TLS or on a port of its own, can be Ollama.
        self._may_be_ollama = base_url.startswith("http:") or ":" in self.host

    @property
    def is_small(self) -> bool:
        return self._size == "small"

    def load(self) -> None:
        """Find out the model's size, if the settings do not give it. An unknown one is large."""
        # If the server is down or still starting, the next question asks again.
        with suppress(*OUTAGES):
            if not self._size:
                self._size = (
                    "small" if 0 < self._count_parameters() < _SMALL_PARAMETERS else "large"
                )

    def shutdown_date(self) -> str | None:
        """Return the day on which the provider says that it will retire the model, if any."""
        with suppress(*OUTAGES):
            listed = self._connection.listed_model(self.name)
            if day := listed.get("shutdown_date") or listed.get("expiration_date"):
                return str(day)[:10]
        return None

    def check_window(self) -> str | None:
        """Take on Ollama's window if it is smaller than ours, and return a sentence that says so.

        Ollama gives it only once it has loaded the model, so call this after a reply.
        """
        window = self._connection.ollama_window(self.name)
        self._may_be_ollama = False
        if window is None or window >= self.context_window:
            return None
        wanted, self.context_window = self.context_window, window
        return (
            f"Ollama gives {self.name} a window of only {window:,} tokens, and silently cuts "
            f"longer prompts; start it with OLLAMA_CONTEXT_LENGTH={wanted}, or lower {self.table} "
            "context_window."
        )

    def reply(self, request: ModelRequest, seconds: float, stop: Event | None = None) -> ModelReply:
        deadline, wasted = monotonic() + seconds, ModelReply("")
        # Each further turn sends other options than the one before, and those are few.
        while True:
            self._wait_out_hold(deadline, stop or Event())
            options = self.options.for_request(request, self.context_window, self.is_small)
            try:
                reply = self._send(request, options, deadline - monotonic(), stop)
            except EndpointError as error:
                self._learn_or_raise(error, request, options)
                continue
            warning = self._shortening(request, reply)
            is_empty = not (reply.text.strip() or reply.calls)
            if reply.cut_off and (is_empty or reply.has_reasoned):
                if self.options.make_room(options):
                    wasted = reply.with_usage_of(wasted)
                    continue
                if is_empty:
                    raise ModelError(
                        f"The model at {self.host} used its whole reply for reasoning; lower "
                        f"{self.table} reasoning_effort."
                    )
            return replace(reply.with_usage_of(wasted), warning=warning)

    def _wait_out_hold(self, deadline: float, stop: Event) -> None:
        while (seconds := self._held_until - monotonic()) > 0:
            if self._held_until >= deadline or stop.wait(seconds):
                raise ModelError(
                    f"The model at {self.host} is rate-limited or overloaded, and asks for a wait "
                    f"of {seconds:.0f} s; ask again then.",
                    summary="a long Retry-After",
                )

    def _send(
        self, request: ModelRequest, options: Json, seconds: float, stop: Event | None
    ) -> ModelReply:
        body: dict[str, Any] = {"model": self.name, "extra_body": options}
        body["messages"] = list(map(message_json, request.messages))
        if request.functions:
            body["tools"] = [{"type": "function", "function": f} for f in request.functions]
        try:
            response = self._connection.complete(body, seconds, stop)
            return read_completion(response.parse(), response.headers)
        except EndpointError:
            raise
        except openai.APIStatusError as error:
            raise EndpointError.of(error.status_code, error.body, error.response.headers) from None
        except ReplyWithheld:
            said, summary = "withheld its reply; word the question otherwise", "a withheld reply"
        except (DeadlineExceeded, CallStopped):
            said, summary = "did not answer in time", "no reply in time"
        except openai.APIConnectionError as error:
            message = f"The model at {self.host} cannot be reached; check that it is running."
            raise ModelError(message, True, "no connection") from error
        except Exception as error:  # The client fails in many ways on a reply of another shape.
            message = f"{self.host} did not answer as a chat endpoint; check {self.table} base_url."
            raise ModelError(message, summary="a reply of another shape") from error
        raise ModelError(f"The model at {self.host} {said}.", summary=summary)

    def _learn_or_raise(self, error: EndpointError, request: ModelRequest, sent: Json) -> None:
        """Return if the request can be sent again with other options. Raises `ModelError`."""
        if _refuses_tools(error, request):
            if self.options.learn_tools_need_no_reasoning(error):
                return
            self.calls_functions = False
            raise ToolsRefused(f"The model at {self.host} takes no tools.", summary="no tools")
        if self.options.learn_refusal(error, sent):
            return
        if error.is_temporary and error.retry_after:
            self._held_until = monotonic() + error.retry_after
        raise error.explain(self.host, self.name, self.table, self._key) from None

    def _shortening(self, request: ModelRequest, reply: ModelReply) -> str | None:
        """Return a sentence if the endpoint shortens prompts without an error."""
        if request.tokens <= _SMALLEST_WINDOW:
            return None
        if self._may_be_ollama and (found := self.check_window()):
            return found
        fewest = sum(len(m.content.encode()) for m in request.messages) // _MAX_BYTES_A_TOKEN
        if _MIN_REAL_COUNT <= reply.prompt_tokens < fewest:
            return (
                f"The model at {self.host} read only {reply.prompt_tokens:,} tokens of a longer "
                f"prompt; raise its window (OLLAMA_CONTEXT_LENGTH for Ollama), or lower "
                f"{self.table} context_window."
            )
        return None

    def _count_parameters(self) -> float:
        """Return the count that the name gives, or else llama.cpp's list of models, or else 0."""
        if named := _PARAMETERS_IN_NAME.search(self.name):
            return float(named[1]) * 1e9
        with suppress(KeyError, TypeError, ValueError):
            return float(self._connection.listed_model(self.name)["meta"]["n_params"])
        return 0


def _refuses_tools(error: EndpointError, request: ModelRequest) -> bool:
    """Whether the error is about the tools on offer, and not about a call that was made."""
    has_called = any(message.role == "tool" for message in request.messages)
    is_about_tools = "tool" in f"{error.param} {error.message}".lower()
    return bool(request.functions) and error.is_refusal and is_about_tools and not has_called
