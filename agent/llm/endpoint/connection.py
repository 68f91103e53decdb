"""Requests to an endpoint that end at a deadline, and what the endpoint says of its models."""

import asyncio
import weakref
from collections.abc import Coroutine
from contextlib import suppress
from threading import Event, Thread
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from agent.llm.chat import Json
from index.deadline import DeadlineExceeded, call_within

T = TypeVar("T")

# The deadline of a request for facts about a model.
_LISTING_SECONDS = 3
# What such a request raises while the server is down or still starting.
OUTAGES = (openai.APIConnectionError, openai.InternalServerError, DeadlineExceeded)


class EndpointConnection:
    """A client for one endpoint. Any thread may use it."""

    def __init__(self, base_url: str, key: str | None) -> None:
        self._base_url = base_url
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

    def complete(self, body: Json, seconds: float, stop: Event | None) -> Any:
        """Send a chat request, and return the reply with its headers, to be parsed."""
        create: Any = self._client.chat.completions.with_raw_response.create
        return self._wait(create(**body), seconds, stop)

    def listed_model(self, name: str) -> Json:
        """Return a model's entry in the endpoint's list, or {}. Raises one of `OUTAGES`."""
        listed = self._get_list("models", "data")
        # llama.cpp serves its one model under any name.
        only = listed[0] if len(listed) == 1 else {}
        return next((model for model in listed if model.get("id") == name), only)

    def ollama_window(self, name: str) -> int | None:
        """Return the window with which Ollama has loaded a model. None for other servers."""
        with suppress(*OUTAGES):
            url = self._base_url.rstrip("/").removesuffix("/v1") + "/api/ps"
            for model in self._get_list(url, "models"):
                is_own = not {model.get("name"), model.get("model")}.isdisjoint(
                    (name, f"{name}:latest")
                )
                if is_own and isinstance(window := model.get("context_length"), int):
                    return window
        return None

    def _get_list(self, url: str, key: str) -> list[Json]:
        try:
            reply: Any = self._wait(self._client.get(url, cast_to=object), _LISTING_SECONDS)
            return [entry for entry in reply[key] if isinstance(entry, dict)]
        except OUTAGES:
            raise
        except Exception:  # Other servers have no such list, or give it in another shape.
            return []

    def _wait(self, call: Coroutine[Any, Any, T], seconds: float, stop: Event | None = None) -> T:
        """Return a request's result. It is cancelled after `seconds`, or on `stop`."""
        running = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return call_within(seconds, running.result, stop)
        finally:
            running.cancel()


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()
