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

from agent.llm.chat import ModelError, ModelMessage, ModelRequest, ToolCall
from agent.llm.parser import ToolAction, declines, parse_reply
from agent.run.budget import Budget, BudgetExceeded
from agent.run.prompt import PromptBuilder
from agent.run.question_run import QuestionRun

# The loop ends after this many malformed replies in a row, since more tries rarely help.
_MAX_MALFORMED = 2


def run_react(run: QuestionRun, prompt: PromptBuilder, budget: Budget) -> str | None:
    """Let the model call tools until it answers. Return None if it was stopped before that."""
    parser = _Parser(run)
    formatter = _Formatter(prompt=prompt, parser=parser, native=budget.models.step.calls_functions)
    agent = ReActAgent(
        tools=[_Tool(run, name) for name in run.tools],
        llm=_Llm(run=run, budget=budget, formatter=formatter),
        formatter=formatter,
        output_parser=parser,
        streaming=False,
    )

    async def loop() -> None:
        # The budget ends the loop. LlamaIndex's own limit would discard a valid last answer.
        await agent.run(user_msg="question", max_iterations=10**6)

    try:
        asyncio_run(loop())
    except BudgetExceeded:
        pass
    except ModelError:
        if parser.answer is None:
            raise
    return parser.answer


class _Parser(ReActOutputParser):
    """Parses each reply for LlamaIndex, and remembers the answer and any malformed replies."""

    def __init__(self, run: QuestionRun) -> None:
        self._run = run
        self.answer: str | None = None
        self._asked_for_other_language = False
        # Whether the next reply to be parsed was cut off by a limit. `_Llm` sets it.
        self.cut_off = False
        # The replies since the last good one, each with what was wrong with it.
        self.mistakes: list[tuple[str, str]] = []

    def parse(self, output: str, is_streaming: bool = False) -> BaseReasoningStep:
        try:
            reply = parse_reply(output, self.cut_off)
            if isinstance(reply, ToolAction) and reply.tool not in self._run.tools:
                raise ValueError(self._run.call(reply.tool, reply.args).render())
            if isinstance(reply, str) and declines(reply):
                self._require_other_language_search(reply)
        except ValueError as error:
            self.mistakes.append((output, str(error)))
            raise
        self.mistakes.clear()
        if isinstance(reply, ToolAction):
            self.answer = None
            return ActionReasoningStep(
                thought=reply.thought, action=reply.tool, action_input={"args": reply.args}
            )
        self.answer = reply
        return ResponseReasoningStep(thought="", response=reply)

    def _require_other_language_search(self, reply: str) -> None:
        """Reject the first "not found" with `ValueError`, if the other language is untried.

        The reply is kept as the answer, in case the model gives no other.
        """
        language = None if self._asked_for_other_language else self._run.untried_language()
        if language:
            self._asked_for_other_language, self.answer = True, reply
            raise ValueError(f"Before you give up, search once in {language.label}.")


class _Formatter(ReActChatFormatter):
    """Builds each request and keeps it for `_Llm`, as LlamaIndex's messages cannot hold it all."""

    prompt: InstanceOf[PromptBuilder]
    parser: InstanceOf[_Parser]
    # Whether tools are offered by the endpoint's function calling instead of in the prompt.
    native: bool
    request: InstanceOf[ModelRequest] = ModelRequest(())

    def format(
        self,
        tools: Sequence[BaseTool],
        chat_history: list[ChatMessage],
        current_reasoning: list[BaseReasoningStep] | None = None,
    ) -> list[ChatMessage]:
        # Ignore `chat_history`: LlamaIndex puts a correction there before earlier observations.
        turns = [self._to_message(step) for step in current_reasoning or ()]
        for reply, fault in self.parser.mistakes:
            turns += [
                ModelMessage("assistant", reply.strip() or "…"),
                ModelMessage("user", f"Observation: {fault}"),
            ]
        self.request = self.prompt.react_request(turns)
        return [ChatMessage(role=m.role, content=m.content) for m in self.request.messages]

    def _to_message(self, step: BaseReasoningStep) -> ModelMessage:
        if not isinstance(step, ActionReasoningStep):
            return ModelMessage("user", step.get_content())
        call = ToolCall(step.action, json.dumps(step.action_input["args"], ensure_ascii=False))
        if self.native:
            return ModelMessage("assistant", step.thought, call)
        return ModelMessage("assistant", f"Thought: {step.thought}\n{call.text}")


class _Llm(CustomLLM):
    """Sends the formatter's request through the budget, and ends the loop when it cannot go on."""

    run: InstanceOf[QuestionRun]
    budget: InstanceOf[Budget]
    formatter: InstanceOf[_Formatter]

    @property
    def metadata(self) -> LLMMetadata:
        window = self.budget.models.step.context_window
        return LLMMetadata(context_window=window, is_chat_model=True)

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        formatter = self.formatter
        is_stuck = self.run.stuck or len(formatter.parser.mistakes) >= _MAX_MALFORMED
        is_too_long = len(messages) > 2 and not formatter.prompt.fits(formatter.request)
        if is_stuck or is_too_long:
            raise BudgetExceeded
        reply = self.budget.ask_step("step", formatter.request)
        formatter.parser.cut_off = reply.cut_off
        # An empty reply would bypass the parser, which counts it as a mistake.
        return ChatResponse(message=ChatMessage(role="assistant", content=reply.text or " "))

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        raise NotImplementedError("ReActAgent only chats")

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        raise NotImplementedError("ReActAgent only chats")


class _Tool(AsyncBaseTool):
    """One of our tools, adapted for LlamaIndex.

    The arguments are passed as one dict, so that a name the model chose, such as "self", cannot
    clash with a Python parameter.
    """

    def __init__(self, run: QuestionRun, name: str) -> None:
        self._run, self._name = run, name

    @property
    def metadata(self) -> ToolMetadata:
        return ToolMetadata(self._run.tools[self._name].description, self._name)

    def call(self, args: dict[str, Any]) -> ToolOutput:
        observation = self._run.call(self._name, args)
        return ToolOutput(
            content=observation.render(), tool_name=self._name, raw_input=args, raw_output=None
        )

    async def acall(self, args: dict[str, Any]) -> ToolOutput:
        return self.call(args)
