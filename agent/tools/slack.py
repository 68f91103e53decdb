"""Searching Slack and reading its threads."""

from dataclasses import replace
from datetime import date

from agent.tools.documents import read_page, require_document
from agent.tools.observations import Observation
from agent.tools.tool import Count, Length, Page, Tool, ToolContext
from index.errors import SunbaeError
from index.filters import Filters, parse_filters

SLACK = Filters(services=("slack",), kinds=("thread", "conversation", "file"))


def search_slack(context: ToolContext) -> Tool:
    def run(
        query: str,
        k: Count = 5,
        preview_length: Length | None = None,
        channel: str | None = None,
        author: str | None = None,
        after: date | None = None,
        before: date | None = None,
    ) -> Observation:
        """Search Slack messages and files. Chat is informal, so try related words, in both Korean
        and English. Only the query is required; dates are YYYY-MM-DD."""
        asked = parse_filters(
            timezone=context.timezone,
            channel=channel,
            authors=context.people.author_keys(author),
            after=after,
            before=before,
        )
        if asked.channel:
            require_channel(context, asked.channel)
        filters = replace(asked, services=SLACK.services, kinds=SLACK.kinds)
        return context.search("search_slack", query, k, preview_length, filters)

    return Tool("search_slack", run, SLACK)


def get_slack_thread_conversations(context: ToolContext) -> Tool:
    def run(permalink: str, page: Page = 1) -> Observation:
        """Read a whole Slack thread, by the link or evidence key of any message in it."""
        return read_page(
            context, "get_slack_thread_conversations", require_document(context, permalink), page
        )

    return Tool("get_slack_thread_conversations", run, SLACK)


def require_channel(context: ToolContext, channel: str) -> None:
    """Raise if the channel is not indexed, listing those that are so that the model can retry."""
    if not context.view.has(replace(SLACK, channel=channel)):
        known = ", ".join(f"#{name}" for name in context.view.channels(SLACK)[:50])
        raise SunbaeError(f"No channel {channel} is indexed. Channels: {known or 'none'}.")
