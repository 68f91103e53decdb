"""A chat model behind an OpenAI-compatible endpoint."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

import openai
from llama_index.core.llms import ChatMessage
from llama_index.llms.openai_like import OpenAILike

from agent.llm.chat import STOP, ModelError, ModelMessage, ModelReply, ModelRequest, ToolCall


class EndpointModel:
    """A `ChatModel` that calls an endpoint, and stops sending options that it rejects."""

    def __init__(
        self,
        base_url: str,
        name: str,
        key: str | None,
        context_window: int,
        reasoning_effort: str | None = None,
        calls_functions: bool = False,
    ) -> None:
        self.name, self.context_window, self.calls_functions = name, context_window, calls_functions
        self._key, self._reasoning_effort = key, reasoning_effort
        self.host = urlsplit(base_url).netloc.rpartition("@")[2]
        self._llm = OpenAILike(
            model=name,
            api_base=base_url,
            # Without a key, the client would send OPENAI_API_KEY to this endpoint.
            api_key=key or "none",
            is_chat_model=True,
            context_window=context_window,
            max_retries=0,
        )
        # Options that this endpoint has rejected, which later requests leave out.
        self._rejected_options: set[str] = set()

    def reply(self, request: ModelRequest, seconds: float) -> ModelReply:
        options = self._optional_parameters(request)
        sent = options | dict.fromkeys(self._rejected_options, openai.omit)
        if request.functions:
            sent["tools"] = [{"type": "function", "function": f} for f in request.functions]
        try:
            response = self._llm.chat(
                list(_to_chat_messages(request.messages)), timeout=seconds, **sent
            )
            text = response.message.content or ""
            cut_off = response.raw.choices[0].finish_reason == "length"
            for call in response.message.additional_kwargs.get("tool_calls", ())[:1]:
                action = ToolCall(call.function.name, call.function.arguments or "{}")
                text = f"Thought: {' '.join(text.split())}\n{action.text}"
        except openai.APITimeoutError as error:
            raise ModelError(f"The model at {self.host} did not answer in time.") from error
        except openai.APIConnectionError as error:
            message = f"The model at {self.host} cannot be reached; check that it is running."
            raise ModelError(message, retry=True) from error
        except openai.APIStatusError as error:
            raise self._to_model_error(error, options.keys() - self._rejected_options) from None
        except Exception as error:  # The client fails in many ways on a reply of another shape.
            message = f"{self.host} did not answer as a chat endpoint; check [llm] base_url."
            raise ModelError(message) from error
        counts = response.additional_kwargs
        return ModelReply(
            text.encode(errors="replace").decode(),
            counts.get("prompt_tokens") or 0,
            counts.get("completion_tokens") or 0,
            cut_off,
        )

    def _optional_parameters(self, request: ModelRequest) -> dict[str, Any]:
        """Return the request's options, any of which can be dropped if the endpoint rejects it."""
        options: dict[str, Any] = {"stop": [STOP], "temperature": request.temperature}
        if self._reasoning_effort:
            # Send no `max_tokens`: reasoning counts towards it, and could use all of it.
            options["reasoning_effort"] = self._reasoning_effort
        else:
            options["max_tokens"] = request.reply_limit(self.context_window)
        if request.schema:
            schema = {"name": "reply", "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.functions:
            options["parallel_tool_calls"] = False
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


def _to_chat_messages(messages: Sequence[ModelMessage]) -> Iterator[ChatMessage]:
    """Yield LlamaIndex's messages, linking each function call to its result by an id."""
    for number, message in enumerate(messages):
        if call := message.call:
            function = {"name": call.tool, "arguments": call.arguments}
            calls = [{"id": f"call{number:05}", "type": "function", "function": function}]
            yield ChatMessage(
                role="assistant", content=message.content, additional_kwargs={"tool_calls": calls}
            )
        elif number and messages[number - 1].call:
            call_reference = {"tool_call_id": f"call{number - 1:05}"}
            yield ChatMessage(
                role="tool", content=message.content, additional_kwargs=call_reference
            )
        else:
            yield ChatMessage(role=message.role, content=message.content)
