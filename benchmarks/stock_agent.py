"""The peer: LlamaIndex's ReActAgent as it comes, with the same model and Sunbae's own search."""

import asyncio
import time
from contextlib import suppress

from llama_index.core.agent.workflow import AgentOutput, ReActAgent
from llama_index.core.tools import FunctionTool, ToolSelection
from llama_index.llms.openai_like import OpenAILike
from workflows.errors import WorkflowRuntimeError

from agent.answer import Answer, Usage
from agent.llm.parser import declines
from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.store.index import Index
from index.viewer import Viewer
from tests.views import view

MAX_TURNS = 3


def ask_stock(question: str, index: Index, base_url: str, model: str) -> Answer:
    """Its sources are all that its tools showed, since it is not asked to cite."""
    started, context = time.monotonic(), ToolContext(view(index, Viewer()))
    own = make_tools(context)

    def search_document(query: str) -> str:
        """Search the company's documents."""
        return own["search_document"](query=query).render()

    def read_document(page_id: str) -> str:
        """Read a whole document, by its page id."""
        return own["read_document"](page_id=page_id).render()

    llm = OpenAILike(
        model=model,
        api_base=base_url,
        api_key="none",
        is_chat_model=True,
        context_window=8192,
        temperature=0,
        max_tokens=256,
        timeout=900,
        # Each question has an event loop of its own, which a kept client would outlive.
        reuse_client=False,
    )
    tools = [FunctionTool.from_defaults(tool) for tool in (search_document, read_document)]
    replies: list[AgentOutput] = []

    async def run() -> None:
        agent = ReActAgent(tools=tools, llm=llm, streaming=False)
        handler = agent.run(user_msg=question, max_iterations=MAX_TURNS)
        # Its limit discards even a valid last answer, so the replies are taken from the events.
        with suppress(WorkflowRuntimeError):
            replies.extend([e async for e in handler.stream_events() if isinstance(e, AgentOutput)])
            await handler

    asyncio.run(run())
    # A final reply lists the results of the earlier calls among its own `tool_calls`.
    calling = any(isinstance(call, ToolSelection) for call in replies[-1].tool_calls)
    finished = not (calling or replies[-1].retry_messages)
    text = (replies[-1].response.content or "").rpartition("Answer:")[2].strip() if finished else ""
    counts = [reply.raw["usage"] for reply in replies]
    return Answer(
        answer=text,
        status="cancelled" if not finished else "not_found" if declines(text) else "answered",
        mode="react",
        sources=tuple(evidence.hit for evidence in context.evidence_set),
        usage=Usage(
            len(replies),
            sum(count["prompt_tokens"] for count in counts),
            sum(count["completion_tokens"] for count in counts),
            time.monotonic() - started,
        ),
    )
