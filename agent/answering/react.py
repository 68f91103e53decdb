"""LlamaIndex's ReActAgent, run with our prompt, parser, tools and budget."""

from collections import deque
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
from llama_index.core.tools import AsyncBaseTool, ToolMetadata, ToolOutput
from pydantic import InstanceOf

from agent.answering.drafts import Draft
from agent.llm.chat import ModelError, ModelMessage, ModelReply, ToolsRefused
from agent.llm.parser import ToolAction, declines, parse_object, parse_reply
from agent.run.budget import Budget, BudgetExceeded
from agent.run.prompt import PromptBuilder
from agent.run.question_run import QuestionRun

# The loop ends after this many malformed replies in a row, since more tries rarely help.
_MAX_MALFORMED = 2
# The most function calls of one reply that are run.
_MAX_CALLS = 8


def run_react(run: QuestionRun, prompt: PromptBuilder, budget: Budget) -> Draft | None:
    """Let the model call tools until it answers. Return None if it was stopped before that."""
    turns = _Turns(run, prompt, budget)
    agent = ReActAgent(
        tools=[_Tool(turns, tool.name, tool.description) for tool in run.tools.values()],
        llm=_Llm(turns=turns),
        formatter=_Formatter(),
        output_parser=_Parser(turns),
        streaming=False,
    )

    async def loop() -> None:
        # The budget ends the loop. LlamaIndex's own limit would discard a valid last answer.
        await agent.run(user_msg="question", max_iterations=10**6)

    try:
        asyncio_run(loop())
    except BudgetExceeded:
        pass
    except ToolsRefused:
        return run_react(run, prompt, budget)
    except ModelError:
        if turns.draft is None:
            raise
    return turns.draft


class _Turns:
    """The exchange with the model. LlamaIndex takes a reply's calls from it one at a time."""

    def __init__(self, run: QuestionRun, prompt: PromptBuilder, budget: Budget) -> None:
        self._run, self._prompt, self._budget = run, prompt, budget
        self._transcript = prompt.react_transcript(budget.tokens_left)
        # The calls that wait to be run, each with its id if it is a function call.
        self.waiting: deque[tuple[ToolAction, str | None]] = deque()
        self.draft: Draft | None = None
        self._asked_for_other_language = False

    def advance(self) -> None:
        """Ask the model until a call is waiting, or it has answered. Raises `BudgetExceeded`."""
        for _ in range(_MAX_MALFORMED):
            if self.waiting:
                return
            if self._run.stuck or self._transcript.is_full:
                break
            self._run.report("writing")
            reply = self._budget.ask_step("step", self._transcript.request)
            if reply.calls:
                self._take_function_calls(reply)
            elif self._take_text(reply):
                return
        if not self.waiting:
            raise BudgetExceeded

    def run_next_call(self) -> str:
        action, call_id = self.waiting.popleft()
        result = self._prompt.show_result(self._run.call(action.tool, action.args), "step")
        self._add_result(result, call_id)
        return result

    def _take_function_calls(self, reply: ModelReply) -> None:
        """Queue the reply's calls. One that cannot be run gets an error as its result."""
        self.draft = None
        self._transcript.add(reply.message)
        for number, call in enumerate(reply.calls):
            try:
                if number >= _MAX_CALLS:
                    raise ValueError(f"Make at most {_MAX_CALLS} calls in one turn.")
                action = ToolAction("", call.tool, parse_object(call.arguments, reply.cut_off))
                self._queue(action, call.id)
            except ValueError as error:
                self._add_result(str(error), call.id)

    def _take_text(self, reply: ModelReply) -> bool:
        """Queue the reply's call, or keep its answer. Return False if it was sent back."""
        turn = reply.message
        try:
            parsed = parse_reply(reply.text, reply.cut_off, self._run.tools)
            if isinstance(parsed, ToolAction):
                self.draft, turn = None, ModelMessage("assistant", parsed.text)
                self._queue(parsed, None)
                self._transcript.add(turn)
                return True
            self.draft = Draft(parsed, reply.cut_off, self._transcript)
            if declines(parsed):
                self._require_other_language_search()
        except ValueError as error:
            self._transcript.add(turn)
            self._add_result(str(error), None)
            return False
        return True

    def _queue(self, action: ToolAction, call_id: str | None) -> None:
        if action.tool not in self._run.tools:
            raise ValueError(self._run.call(action.tool, action.args).render())
        self.waiting.append((action, call_id))

    def _add_result(self, text: str, call_id: str | None) -> None:
        if call_id is None:
            self._transcript.add(ModelMessage("user", f"Observation: {text}"))
        else:
            self._transcript.add(ModelMessage("tool", text, call_id=call_id))

    def _require_other_language_search(self) -> None:
        """Reject the first "not found" with `ValueError`, if the other language is untried."""
        language = None if self._asked_for_other_language else self._run.untried_language()
        if language:
            self._asked_for_other_language = True
            raise ValueError(f"Before you give up, search once in {language.label}.")


class _Formatter(ReActChatFormatter):
    """Formats nothing: LlamaIndex's messages cannot hold a reply as it came, and `_Turns` can."""

    def format(self, *args: Any, **kwargs: Any) -> list[ChatMessage]:
        return []


class _Llm(CustomLLM):
    turns: InstanceOf[_Turns]

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(is_chat_model=True)

    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        self.turns.advance()
        # `_Parser` reads the step from `_Turns`, but LlamaIndex refuses an empty reply.
        return ChatResponse(message=ChatMessage(role="assistant", content="step"))

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        raise NotImplementedError("ReActAgent only chats")

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        raise NotImplementedError("ReActAgent only chats")


class _Parser(ReActOutputParser):
    def __init__(self, turns: _Turns) -> None:
        self._turns = turns

    def parse(self, output: str, is_streaming: bool = False) -> BaseReasoningStep:
        if not self._turns.waiting:
            return ResponseReasoningStep(thought="", response=output)
        action, _ = self._turns.waiting[0]
        return ActionReasoningStep(thought=action.thought, action=action.tool, action_input={})


class _Tool(AsyncBaseTool):
    """One of our tools. Its arguments stay with `_Turns`, so that "self" can be one of them."""

    def __init__(self, turns: _Turns, name: str, description: str) -> None:
        self._turns, self._metadata = turns, ToolMetadata(description, name)

    @property
    def metadata(self) -> ToolMetadata:
        return self._metadata

    def call(self, input: Any = None) -> ToolOutput:
        name, result = self._metadata.get_name(), self._turns.run_next_call()
        return ToolOutput(content=result, tool_name=name, raw_input={}, raw_output=None)

    async def acall(self, input: Any = None) -> ToolOutput:
        return self.call()
