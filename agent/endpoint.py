"""A chat model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai
from llama_index.core.llms import ChatMessage
from llama_index.llms.openai_like import OpenAILike

from agent.models import STOP, Message, ModelDown, Reply, reply_tokens


class Endpoint:
    def __init__(self, base_url: str, model: str, key: str | None, context_window: int) -> None:
        self.context_window = context_window
        self._key = key
        self.host = urlsplit(base_url).netloc.rpartition("@")[2]
        self._llm = OpenAILike(
            model=model,
            api_base=base_url,
            # Without one the client would send OPENAI_API_KEY to whatever endpoint this is.
            api_key=key or "none",
            is_chat_model=True,
            context_window=context_window,
            max_retries=0,
        )
        self._options: dict[str, Any] = {
            "stop": [STOP],
            "temperature": 0,
            "max_tokens": reply_tokens(context_window),
        }

    def reply(self, messages: Sequence[Message], seconds: float) -> Reply:
        chat = [ChatMessage(role=m.role, content=m.content) for m in messages]
        try:
            response = self._llm.chat(chat, timeout=seconds, **self._options)
        except openai.APITimeoutError as error:
            raise ModelDown(f"The model at {self.host} did not answer in time.") from error
        except openai.APIConnectionError as error:
            message = f"The model at {self.host} cannot be reached; check that it is running."
            raise ModelDown(message, retry=True) from error
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except Exception as error:  # The client fails in many ways on a reply of another shape.
            message = f"{self.host} did not answer as a chat endpoint; check [llm] base_url."
            raise ModelDown(message) from error
        counts = response.additional_kwargs
        return Reply(
            response.message.content or "",
            counts.get("prompt_tokens") or 0,
            counts.get("completion_tokens") or 0,
        )

    def _refusal(self, error: openai.APIStatusError) -> ModelDown:
        status = error.status_code
        said = error.body.get("message", "") if isinstance(error.body, dict) else error.body
        said = " ".join(str(said or "").split())
        if status in (401, 403):
            return ModelDown(f"The model at {self.host} refused the key ({status}); check the key.")
        # Reasoning models refuse some options, and name the one that they mean.
        refused = [
            name
            for name, value in self._options.items()
            if value is not openai.omit and name in said
        ]
        retry = status in (408, 409, 429) or status >= 500
        if status in (400, 422) and refused:
            self._options |= dict.fromkeys(refused, openai.omit)
            retry = True
        said = said.replace(self._key, "…") if self._key else said
        return ModelDown(
            f"The model at {self.host} answered {status} ({said[:160]}); check [llm].", retry
        )
