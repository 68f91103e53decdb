"""LlamaIndex's ReActAgent, run with our prompt, parser, tools and budget."""

import json
from collections.abc import Sequence
from typing import Any

from llama_index.core.agent.react.formatter import ReActChatFormatter
from llama_index.core.agent.react.output_parser import ReActOutputParser
from llama_index.core.agent.react.types import (
    ActionReasoningStep,
    BaseReasoningStep,
    ResponseReasoningStep,
)
from llama_index.core.agent.workflow import ReActAgent
from llama_index.core.async_utils import asyncio_run
from llama_index.core.llms import ChatMessage, ChatResponse, CustomLLM, LLMMetadata
from llama_index.core.tools import AsyncBaseTool, BaseTool, ToolMetadata, ToolOutput
from pydantic import InstanceOf

from agent.budget import Budget
from agent.inquiry import Inquiry
from agent.models import Message
from agent.parser import Action, parse_reply
from agent.prompt import Prompt

# A model that cannot keep the format this many times running will not learn it by more tries.
_MAX_MALFORMED = 2


class _MustAnswer(Exception):
    """Exploring is over, and the answer has to come from the evidence so far."""


def explore(inquiry: Inquiry, prompt: Prompt, budget: Budget) -> str | None:
    """Let the model use tools until it answers. None if it had to be stopped before that."""
    parser = _Parser(inquiry)
    agent = ReActAgent(
        tools=[_Tool(inquiry, name) for name in inquiry.tools],
        llm=_Llm(inquiry=inquiry, budget=budget, parser=parser),
        formatter=_Formatter(prompt=prompt, parser=parser),
        output_parser=parser,
        streaming=False,
    )

    async def run() -> None:
        # The budget ends the loop. LlamaIndex's own limit would discard a valid last answer.
        await agent.run(user_msg="question", max_iterations=10**6)

    try:
        asyncio_run(run())
    except _MustAnswer:
        return None
    return parser.answer


class _Parser(ReActOutputParser):
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self.answer: str | None = None
        # The replies since the last good one, each with what was wrong with it.
        self.mistakes: list[tuple[str, str]] = []

    def parse(self, output: str, is_streaming: bool = False) -> BaseReasoningStep:
        try:
            reply = parse_reply(output)
            if isinstance(reply, Action) and reply.tool not in self._inquiry.tools:
                raise ValueError(self._inquiry.call(reply.tool, reply.args).render())
        except ValueError as error:
            self.mistakes.append((output, str(error)))
            raise
        self.mistakes.clear()
        if isinstance(reply, Action):
            return ActionReasoningStep(
                thought=reply.thought, action=reply.tool, action_input={"args": reply.args}
            )
        self.answer = reply
        return ResponseReasoningStep(thought="", response=reply)


class _Formatter(ReActChatFormatter):
    prompt: InstanceOf[Prompt]
    parser: InstanceOf[_Parser]

    def format(
        self,
        tools: Sequence[BaseTool],
        chat_history: list[ChatMessage],
        current_reasoning: list[BaseReasoningStep] | None = None,
    ) -> list[ChatMessage]:
        # LlamaIndex's history puts a correction before earlier observations, so it goes unused.
        turns = [_turn(step) for step in current_reasoning or ()]
        for reply, fault in self.parser.mistakes:
            turns += [
                Message("assistant", reply.strip() or "…"),
                Message("user", f"Observation: {fault}"),
            ]
        return [ChatMessage(role=m.role, content=m.content) for m in self.prompt.exploring(turns)]


def _turn(step: BaseReasoningStep) -> Message:
    if not isinstance(step, ActionReasoningStep):
        return Message("user", step.get_content())
    args = json.dumps(step.action_input["args"], ensure_ascii=False)
    return Message(
        "assistant", f"Thought: {step.thought}\nAction: {step.action}\nAction Input: {args}"
    )


class _Llm(CustomLLM):
    inquiry: InstanceOf[Inquiry]
    budget: InstanceOf[Budget]
    parser: InstanceOf[_Parser]

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(context_window=self.budget.model.context_window, is_chat_model=True)

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        lost = self.inquiry.stuck or len(self.parser.mistakes) >= _MAX_MALFORMED
        if lost or not self.budget.can_explore:
            raise _MustAnswer
        roles: list[Any] = [message.role.value for message in messages]
        text = self.budget.ask(
            [Message(r, m.content or "") for r, m in zip(roles, messages, strict=True)]
        )
        # An empty reply would bypass the parser, which counts it as a mistake.
        return ChatResponse(message=ChatMessage(role="assistant", content=text or " "))

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        raise NotImplementedError("ReActAgent only chats")

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        raise NotImplementedError("ReActAgent only chats")


class _Tool(AsyncBaseTool):
    """The arguments travel as one value, so that no name of the model's clashes with Python's."""

    def __init__(self, inquiry: Inquiry, name: str) -> None:
        self._inquiry, self._name = inquiry, name

    @property
    def metadata(self) -> ToolMetadata:
        return ToolMetadata(self._inquiry.tools[self._name].description, self._name)

    def call(self, args: dict[str, Any]) -> ToolOutput:
        observation = self._inquiry.call(self._name, args)
        return ToolOutput(
            content=observation.render(), tool_name=self._name, raw_input=args, raw_output=None
        )

    async def acall(self, args: dict[str, Any]) -> ToolOutput:
        return self.call(args)
