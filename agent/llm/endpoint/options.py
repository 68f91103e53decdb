"""The options of a chat request, adapted to what the endpoint has shown that it takes.

Lists of model names go stale, so an option is sent until the endpoint refuses it.
"""

from collections.abc import Collection
from typing import Any

from agent.llm.chat import ALTERNATIVES, STOP, Json, ModelRequest
from agent.llm.endpoint.errors import EndpointError


class RequestOptions:
    """Chooses each request's options for one model, and learns from the replies."""

    def __init__(self, effort: str | None, is_openrouter: bool, refused: Collection[str]) -> None:
        """`effort` is the reasoning effort, and `refused` the options known not to be taken."""
        self._effort = effort
        self._is_openrouter = is_openrouter
        self.refused = set(refused)
        # Whether the model reasons, which counts towards a reply's limit and could use all of it.
        self._reasons = effort not in (None, "none")

    def for_request(self, request: ModelRequest, window: int, is_small: bool) -> dict[str, Any]:
        """Return the options to send."""
        options: dict[str, Any] = {"temperature": request.temperature}
        if request.stop:
            options["stop"] = [STOP]
        if self._effort and self._is_openrouter:
            options["reasoning"] = {"effort": self._effort}
        elif self._effort:
            options["reasoning_effort"] = self._effort
        if not self._reasons:
            # Ollama reads only the older name, and OpenAI's reasoning models only the newer.
            name = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
            options[name] = request.reply_limit(window)
        if request.schema:
            # A small model's server holds to any schema, and it writes a shorter one better.
            is_strict = not is_small and "strict" not in self.refused
            schema = strict_schema(request.schema) if is_strict else request.schema
            named = {"name": "reply", "schema": schema} | ({"strict": True} if is_strict else {})
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        if request.one_token:
            options |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        return {name: value for name, value in options.items() if name not in self.refused}

    def learn_refusal(self, error: EndpointError, sent: Json) -> bool:
        """Stop sending what an error refuses. Return whether the request will now differ."""
        named = {name for name in sent if error.names(name)}
        is_strict = "strict" in sent.get("response_format", {}).get("json_schema", {})
        if is_strict and ("response_format" in named or error.names("strict")):
            named = {"strict"}
        self.refused |= named
        return bool(named)

    def learn_tools_need_no_reasoning(self, error: EndpointError) -> bool:
        """Turn reasoning off if an error about tools asks for that. Return whether it did."""
        return "reasoning_effort" in f"{error.param} {error.message}" and self._turn_reasoning_off()

    def make_room(self, sent: Json) -> bool:
        """Allow for reasoning that has used up a reply. Return False if there is no way left."""
        if sent.keys() & {"max_tokens", "max_completion_tokens"}:
            self._reasons = True
            return True
        return self._turn_reasoning_off()

    def _turn_reasoning_off(self) -> bool:
        if self._effort is not None:
            return False
        self._effort = "none"
        return True


def strict_schema(schema: Any) -> Any:
    """Return a JSON Schema as `strict` needs it: no defaults, and every property required.

    A property that was optional becomes nullable.
    """
    if isinstance(schema, list):
        return list(map(strict_schema, schema))
    if not isinstance(schema, dict):
        return schema
    strict = {
        key: {name: strict_schema(part) for name, part in value.items()}
        if key in ("properties", "$defs")
        else strict_schema(value)
        for key, value in schema.items()
        if key != "default"
    }
    if schema.get("type") == "object":
        properties, null = strict.setdefault("properties", {}), {"type": "null"}
        for name in properties.keys() - set(schema.get("required", ())):
            choices = properties[name].get("anyOf", [properties[name]])
            properties[name] = {"anyOf": choices if null in choices else [*choices, null]}
        strict |= {"required": list(properties), "additionalProperties": False}
    return strict
