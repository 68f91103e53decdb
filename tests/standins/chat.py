"""An OpenAI-compatible chat endpoint that gives scripted replies."""

import copy
import json
import math
import re
from itertools import takewhile

from openai.lib._pydantic import _ensure_strict_json_schema
from openai.types import Model
from openai.types.chat import (
    ChatCompletion,
    ChatCompletionMessageParam,
    ChatCompletionToolUnionParam,
)
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter, ValidationError

from tests.standins.server import Loopback, Response

KEY = r"\[E\d+\]"
_MESSAGES = TypeAdapter(list[ChatCompletionMessageParam])
_TOOLS = TypeAdapter(list[ChatCompletionToolUnionParam])


class Chat(Loopback):
    """A reply is text, a message's fields, a `Response`, or a function that returns one.

    The function gets the request's body. The last reply repeats. With `parameters` it lists its
    model as llama.cpp does, with `shutdown_date` as OpenAI does, and with `window` as Ollama does.
    Requests and replies are held to the SDK's own types.
    """

    def __init__(self, *replies, parameters=None, shutdown_date=None, window=None):
        self.replies, self.parameters = list(replies), parameters
        self.shutdown_date, self.window, self.prompt_tokens = shutdown_date, window, 100
        self.requests = []

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def prompt(self, number):
        return "\n".join(
            message["content"] or "" for message in self.requests[number].json["messages"]
        )

    def shared_prefix(self, first, second):
        """Return the text with which two requests both begin."""
        pairs = zip(self.prompt(first), self.prompt(second), strict=False)
        return "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    def respond(self, request):
        if request.path == "/v1/models" and (self.parameters or self.shutdown_date):
            model = {"id": "m", "object": "model", "created": 0, "owned_by": "us"}
            model |= {"meta": {"n_params": self.parameters}, "shutdown_date": self.shutdown_date}
            Model.model_validate(model)
            return Response({"object": "list", "data": [model]})
        if request.path == "/api/ps" and self.window:
            return Response({"models": [{"name": "m:latest", "context_length": self.window}]})
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return Response({"error": {"message": "no such route"}}, 404)
        self.requests.append(request)
        if refusal := _malformed(request.json) or _unanswered_call(request.json["messages"]):
            return Response({"error": {"message": refusal}}, 400)
        reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
        reply = reply(request.json) if callable(reply) else reply
        if isinstance(reply, Response):
            return reply
        finish_reason, limit = "stop", request.json.get("max_tokens")
        if isinstance(reply, str) and limit and len(reply) > 4 * limit:
            finish_reason, reply = "length", reply[: 4 * limit]
        message = {"role": "assistant"} | (reply if isinstance(reply, dict) else {"content": reply})
        choice = {"index": 0, "message": message}
        choice["finish_reason"] = message.pop("finish_reason", finish_reason)
        choice |= {"error": message.pop("error")} if "error" in message else {}
        if (chances := message.pop("chances", None)) and request.json.get("logprobs"):
            top = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
            choice["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        usage = {"prompt_tokens": self.prompt_tokens, "completion_tokens": 10}
        completion = {
            "id": "chat",
            "object": "chat.completion",
            "created": 0,
            "model": request.json["model"],
            "choices": [choice],
            "usage": usage | {"total_tokens": sum(usage.values())},
        }
        # OpenRouter's finish reason for a failure is not among OpenAI's.
        if choice["finish_reason"] != "error":
            ChatCompletion.model_validate(completion)
        return Response(completion)


def _malformed(body):
    """Return what the SDK's own types, and its rules for strict schemas, find wrong."""
    if unknown := body.keys() - CompletionCreateParamsNonStreaming.__annotations__.keys():
        return f"Unrecognized request arguments: {sorted(unknown)}"
    try:
        TypeAdapter(str).validate_python(body["model"])
        _MESSAGES.validate_python(body["messages"])
        _TOOLS.validate_python(body.get("tools", []))
    except ValidationError as error:
        return str(error)
    named = body.get("response_format", {}).get("json_schema", {})
    schema = copy.deepcopy(named.get("schema"))
    if named.get("strict") and (
        _ensure_strict_json_schema(schema, path=(), root=schema) != named["schema"]
        or '"default":' in json.dumps(schema)
    ):
        return "Invalid schema for response_format."
    return None


def _unanswered_call(messages):
    """Return OpenAI's complaint if a function call is not followed by its result."""
    waiting = set()
    for message in (*messages, {"role": "end"}):
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        elif waiting:
            return f"These tool_call_ids did not have response messages: {waiting}"
        waiting |= {call["id"] for call in message.get("tool_calls", ())}
    return None


def function_call(name, **args):
    return function_calls((name, args))


def function_calls(*calls):
    """`calls` are pairs of a tool and its arguments, which are sent as they are if a string."""
    made = [
        {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)}
        for name, args in calls
    ]
    listed = [{"id": f"c{n}", "type": "function", "function": f} for n, f in enumerate(made)]
    return {"content": None, "tool_calls": listed}


def verdicts(*findings):
    """A strong judge's reply. A finding is a verdict, or a pair of a key and supporting words."""
    entries = (
        {"verdict": finding, "reason": "It is not so."}
        if isinstance(finding, str)
        else {"verdict": "supported", "quotes": [{"key": finding[0], "words": finding[1]}]}
        for finding in findings
    )
    return json.dumps({"verdicts": [{"claim": n} | e for n, e in enumerate(entries, start=1)]})


def chance_of(word, chance, other="No"):
    """A small judge's reply of one token."""
    return {"content": word, "chances": {word: chance, other: 1 - chance}}


def action(tool, **args):
    return f"Thought: I need more.\nAction: {tool}\nAction Input: {json.dumps(args)}"


def plan(*steps):
    """`steps` are pairs of a tool and a goal."""
    return json.dumps({"steps": [{"goal": goal, "tool": tool} for tool, goal in steps]})


def citing(answer, words):
    """A model that ends its answer with the key of the passage in which it was shown the words."""

    def reply(body):
        shown, found, _ = body["messages"][-1]["content"].partition(words)
        return f"{answer} {re.findall(KEY, shown)[-1]}" if found else "NOT FOUND"

    return reply
