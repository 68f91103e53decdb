"""The agent's tools. They only read, and each is built for one viewer and one question."""

from collections.abc import Mapping

from agent.tools.code import list_directory, search_code, view_file
from agent.tools.databases import list_databases, query_database
from agent.tools.documents import read_document, search_document
from agent.tools.experts import find_experts
from agent.tools.history import get_code_history
from agent.tools.people import get_person
from agent.tools.periods import browse_slack, list_changed_documents
from agent.tools.slack import get_slack_thread_conversations, search_slack
from agent.tools.tool import Tool, ToolContext


def make_tools(context: ToolContext) -> dict[str, Tool]:
    """Return every tool by its name, bound to one question's context."""
    factories = (
        search_document,
        read_document,
        search_slack,
        get_slack_thread_conversations,
        browse_slack,
        list_changed_documents,
        search_code,
        list_directory,
        view_file,
        get_code_history,
        list_databases,
        query_database,
        get_person,
        find_experts,
    )
    return {tool.name: tool for tool in (factory(context) for factory in factories)}


def usable_tools(tools: Mapping[str, Tool], context: ToolContext) -> list[Tool]:
    """Return the tools for which the viewer has documents, or the first tool if there are none.

    The others would only lengthen the prompt.
    """
    every = list(tools.values())
    return [tool for tool in every if context.view.has(tool.needs)] or every[:1]
