"""Converting between Sunbae's messages and replies, and an endpoint's JSON."""

import math
from collections.abc import Mapping

from openai.types.chat import ChatCompletion

from agent.llm.chat import FunctionCall, Json, ModelMessage, ModelReply
from agent.llm.endpoint.errors import EndpointError
from agent.llm.parser import without_reasoning


class ReplyWithheld(Exception):
    """The provider's filter, or the model itself, has refused to reply."""


def message_json(message: ModelMessage) -> Json:
    reference = {"tool_call_id": message.call_id} if message.role == "tool" else {}
    return message.original or {"role": message.role, "content": message.content, **reference}


def read_completion(completion: ChatCompletion, headers: Mapping[str, str]) -> ModelReply:
    """Return the reply. Raises `EndpointError` for an error inside it, or `ReplyWithheld`."""
    # Once its model has started, OpenRouter reports an error inside a 200, beside half an answer.
    if error := getattr(completion, "error", None):
        raise EndpointError.of(200, error, headers)
    choice, usage = completion.choices[0], completion.usage
    if (error := getattr(choice, "error", None)) or str(choice.finish_reason) == "error":
        raise EndpointError.of(200, error or "its reply broke off", headers)
    message = choice.message
    if choice.finish_reason == "content_filter" or message.refusal:
        raise ReplyWithheld
    calls = tuple(
        FunctionCall(call.id, call.function.name, call.function.arguments or "{}")
        for call in message.tool_calls or ()
        if call.type != "custom"
    )
    tokens = (choice.logprobs.content if choice.logprobs else None) or []
    prompt_details = usage.prompt_tokens_details if usage else None
    reply_details = usage.completion_tokens_details if usage else None
    content = (message.content or "").encode(errors="replace").decode()
    text = without_reasoning(content)
    return ModelReply(
        text,
        prompt_tokens=(usage.prompt_tokens if usage else 0) or 0,
        completion_tokens=(usage.completion_tokens if usage else 0) or 0,
        cut_off=choice.finish_reason == "length",
        has_reasoned=text != content
        or bool(reply_details and reply_details.reasoning_tokens)
        or any(getattr(message, name, None) for name in ("reasoning", "reasoning_content")),
        cached_tokens=(prompt_details.cached_tokens if prompt_details else 0) or 0,
        calls=calls,
        original=message.to_dict(mode="json", warnings=False) if calls else None,
        alternatives={
            alternative.token: math.exp(alternative.logprob)
            for token in tokens[:1]
            for alternative in token.top_logprobs or ()
        },
    )
