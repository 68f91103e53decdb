import re

import pytest

from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.viewer import Viewer
from tests.agent.company import BILLING, LEAVE, LONG, LUNCH, PRIVATE, VPN
from tests.documents import JUN, MINA
from tests.views import view


@pytest.fixture
def tools(company):
    return make_tools(ToolContext(view(company, Viewer(MINA.id))))


def test_a_search_renders_every_promised_field(tools):
    observation = tools["search_document"](query="annual leave")
    assert (observation.status, len(observation.results)) == ("ok", 5)
    assert observation.render().startswith(
        "[SEARCH DOCUMENT]: Found 5 results.\n\n"
        f"[E1] Workspace: test | Page ID: {LEAVE.id} | "
        f"Score: {observation.results[0].hit.score:.2f}\n"
        f"[Annual leave]({LEAVE.sections[0].url})\n"
        f"Last edited: 2026-03-01T00:00:00Z\nPreview: {LEAVE.body}\n"
    )


@pytest.mark.parametrize(("args", "length"), [({"preview_length": n}, n) for n in (30, 200)])
def test_a_preview_keeps_to_its_length(tools, args, length):
    rendered = tools["search_document"](query="history", k=1, **args).render()
    assert length - 2 <= len(rendered.partition("Preview: ")[2]) <= length


def test_a_long_document_is_read_page_by_page_with_nothing_lost(tools):
    first = tools["read_document"](page_id=LONG.url)
    pages = [tools["read_document"](page_id=LONG.id, page=n + 1) for n in range(first.pages)]
    assert "Ask for page 2" in first.render()
    assert "\n\n".join(page.part.hit.passage for page in pages) == LONG.body
    assert tools["read_document"](page_id=LONG.id, page=99).status == "error"


@pytest.mark.parametrize(
    "link", [BILLING.url, BILLING.sections[1].url, BILLING.sections[1].url.split("?")[0]]
)
def test_any_messages_link_gives_the_whole_thread(tools, link):
    assert BILLING.body in tools["get_slack_thread_conversations"](permalink=link).render()


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({}, {BILLING.id, LUNCH.id}),
        ({"channel": "#help"}, {BILLING.id}),
        ({"channel": "<#CRANDOM|random>"}, {LUNCH.id}),
        ({"author": "@jun"}, {BILLING.id}),
        ({"author": "me", "after": "2026-03-06"}, {LUNCH.id}),
        ({"before": "2026-03-05"}, set()),
    ],
)
def test_slack_is_searched_within_filters(tools, filters, found):
    observation = tools["search_slack"](query="invoice", **filters)
    assert {result.hit.id for result in observation.results} == found
    assert observation.status == ("ok" if found else "empty")


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("search_slack", {"query": "bonus"}),
        ("search_slack", {"query": "x", "channel": "nowhere"}),
        ("read_document", {"page_id": PRIVATE.id}),
        ("get_slack_thread_conversations", {"permalink": PRIVATE.url}),
        ("get_person", {"name": "jun"}),
        ("find_experts", {"topic": "bonus pool"}),
    ],
)
def test_no_tool_shows_a_private_channel_to_an_outsider(company, tools, tool, args):
    member = make_tools(ToolContext(view(company, Viewer(JUN.id))))
    assert re.search("frozen|leads", member[tool](**args).render(), re.IGNORECASE)
    assert not re.search("frozen|leads", tools[tool](**args).render(), re.IGNORECASE)


@pytest.mark.parametrize("name", ["김민아", "민아님", "@mina", "<@U1|mina>", "U1", "me"])
def test_a_person_is_found_by_any_of_their_names(tools, name):
    observation = tools["get_person"](name=name)
    assert [profile.hit.title for profile in observation.profiles] == [MINA.name]
    assert "Title: Designer\nWrites in: #help, #random" in observation.render()
    assert [m.hit.url for m in observation.messages] == [LUNCH.sections[1].url, BILLING.url]


def test_a_persons_pages_are_listed(tools):
    assert [page.hit.id for page in tools["get_person"](name="alex").pages] == [VPN.id]


def test_namesakes_are_listed_not_guessed(tools):
    observation = tools["get_person"](name="Park")
    assert {profile.hit.title for profile in observation.profiles} == {"Jun Park", "Alex Park"}
    assert "Several people match" in observation.render()
    assert tools["get_person"](name="Nobody").status == "empty"


def test_whoever_answered_is_the_expert_not_whoever_asked(tools):
    (name, (proof,)), *_ = tools["find_experts"](topic="billing").experts
    assert (name, proof.hit.url) == (JUN.name, BILLING.sections[1].url)
    assert tools["find_experts"](topic="VPN").experts[0][0] == "Alex Park"
    assert tools["find_experts"](topic="Renaissance frescoes").status == "empty"
