"""An OpenAI-compatible chat endpoint that gives scripted replies."""

from tests.standins.server import Loopback, Response


class Chat(Loopback):
    """A reply is text, a `Response`, or a function of the request's body that returns either.

    The last one repeats.
    """

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def prompt(self, number):
        return "\n".join(message["content"] for message in self.requests[number].json["messages"])

    def respond(self, request):
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return Response({"error": {"message": "no such route"}}, 404)
        self.requests.append(request)
        reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
        reply = reply(request.json) if callable(reply) else reply
        if isinstance(reply, Response):
            return reply
        message = {"role": "assistant", "content": reply}
        return Response(
            {
                "id": "chat",
                "object": "chat.completion",
                "created": 0,
                "model": request.json["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
            }
        )
