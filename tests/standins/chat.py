"""An OpenAI-compatible chat endpoint that gives scripted replies."""

import json

from tests.standins.server import Loopback, Response


class Chat(Loopback):
    """A reply is text, a message's fields, a `Response`, or a function that returns one.

    The function gets the request's body. The last reply repeats.
    """

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def prompt(self, number):
        return "\n".join(
            message["content"] or "" for message in self.requests[number].json["messages"]
        )

    def respond(self, request):
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return Response({"error": {"message": "no such route"}}, 404)
        self.requests.append(request)
        reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
        reply = reply(request.json) if callable(reply) else reply
        if isinstance(reply, Response):
            return reply
        finish_reason, limit = "stop", request.json.get("max_tokens")
        if isinstance(reply, str) and limit and len(reply) > 4 * limit:
            finish_reason, reply = "length", reply[: 4 * limit]
        message = {"role": "assistant"} | (reply if isinstance(reply, dict) else {"content": reply})
        return Response(
            {
                "id": "chat",
                "object": "chat.completion",
                "created": 0,
                "model": request.json["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
            }
        )


def function_call(name, **args):
    function = {"name": name, "arguments": json.dumps(args)}
    return {"content": None, "tool_calls": [{"id": "c1", "type": "function", "function": function}]}


def action(tool, **args):
    return f"Thought: I need more.\nAction: {tool}\nAction Input: {json.dumps(args)}"


def plan(*steps):
    """`steps` are pairs of a tool and a goal."""
    return json.dumps({"steps": [{"goal": goal, "tool": tool} for tool, goal in steps]})
