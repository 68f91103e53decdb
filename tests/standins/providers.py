"""Replies for `Chat` that behave as particular providers and models do."""

from tests.standins.server import Response


def api_error(status, message, headers=None, **fields):
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
    return Response({"error": error | fields}, status, headers or {})


def luna(reply):
    """OpenAI's gpt-6-luna, which names one refused option in each error."""

    def respond(body):
        reasons = body.get("reasoning_effort") != "none"
        for option in ("max_tokens", "stop", *["temperature"] * reasons):
            if option in body:
                return api_error(400, f"Unsupported parameter: '{option}'.", param=option)
        if reasons and "tools" in body:
            message = "Function tools with reasoning_effort are not supported; set it to 'none'."
            return api_error(400, message, param="reasoning_effort")
        return reply(body) if callable(reply) else reply

    return respond


def reasoning(reply, tokens=1500, inline=False):
    """A model that reasons first, in a field of its own or `inline`, within the reply's limit."""

    def respond(body):
        limit = body.get("max_tokens") or body.get("max_completion_tokens") or 10**6
        if body.get("reasoning_effort") == "none":
            return reply
        if limit <= tokens:
            cut = {"content": "<think>Hmm"} if inline else {"content": None, "reasoning": "Hmm"}
            return cut | {"finish_reason": "length"}
        return f"Hmm, 99 days?</think>{reply}" if inline else {"content": reply, "reasoning": "Hmm"}

    return respond


def gemini(call, reply):
    """Gemini, which signs its function call and wants the signature back."""
    signature = {"google": {"thought_signature": "signed"}}

    def respond(body):
        made = [c for message in body["messages"] for c in message.get("tool_calls") or ()]
        if not made:
            return call | {"tool_calls": [call["tool_calls"][0] | {"extra_content": signature}]}
        if made[0].get("extra_content") != signature:
            return Response([{"error": {"code": 400, "message": "No thought_signature."}}], 400)
        return reply

    return respond
