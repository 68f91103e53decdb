"""The sample company's code with its history, and its pull requests from the GitHub stand-in."""

import os
from dataclasses import replace
from functools import partial

import pytest

from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.store.index import Index
from index.viewer import Viewer
from ingest.git.settings import GitSettings
from ingest.github.settings import GitHubSettings
from ingest.sync.access_rules import apply_rules
from ingest.sync.engine import Sync
from ingest.sync.kinds import open_source
from tests.documents import Given, page
from tests.sample_history import build_sample
from tests.standins.chat import action, citing
from tests.standins.github import WEB, GitHub
from tests.views import view

SITE = f"{WEB}/hanbit-fiction/hanbit"
READER, OUTSIDER = Viewer("U1"), Viewer("U2")


@pytest.fixture(scope="module")
def hanbit(tmp_path_factory, embedder, analyzer):
    """Only `READER` may read the pull requests."""
    folder = tmp_path_factory.mktemp("hanbit")
    index = Index(tmp_path_factory.mktemp("index"), embedder, analyzer=analyzer)
    with GitHub() as github:
        name = build_sample(github, folder)
        github.repository("acme/site").issue("Broken footer link")
        talk = {"base_url": github.base_url, "requests_per_minute": 6e6, "readers": ["U1"]}
        sources = {
            "code": GitSettings(path=folder),
            "talk": GitHubSettings(repositories=[name, "acme/site"], **talk),
        }
        environ = {**os.environ, "GITHUB_TOKEN": github.token}
        opening = {name: partial(open_source, name, s, environ) for name, s in sources.items()}
        owned = replace(page("On-call", "Owner: Dana Ruiz\n\nSleep."), source="wiki")
        assert (
            not Sync(index=index, sources=opening | {"wiki": lambda: Given(owned)})
            .run()
            .exit_status
        )
    apply_rules(index.catalog, lambda: sources)
    yield index
    index.close()


@pytest.fixture
def tools(hanbit):
    return make_tools(ToolContext(view(hanbit, READER)))


@pytest.mark.parametrize(
    ("args", "commits", "number", "review"),
    [
        pytest.param({"symbol": "compute_prorated_refund"}, 2, 2, "E412", id="squashed"),
        pytest.param({"symbol": "Invoice.idempotency_key"}, 2, 3, "corrected invoice", id="merged"),
        pytest.param(
            {"path": "console/src/arrival.ts", "symbol": "WINDOW_MINUTES"},
            3,
            5,
            "93%",
            id="rebased",
        ),
        pytest.param({"path": "dotori/invoices.py", "symbol": "Invoice"}, 2, 3, "20th", id="class"),
        pytest.param(
            {"path": "gilctl/releases.go", "start": 13, "end": 999}, 2, 4, "liveness", id="lines"
        ),
        pytest.param({"path": "code/gilctl/releases.go"}, 2, 4, "liveness", id="file"),
    ],
)
def test_code_leads_to_the_pull_request_and_review_behind_it(tools, args, commits, number, review):
    found = tools["get_code_history"](**args)
    *changes, first = [e.hit for e in found.parts if e.hit.kind == "code"]
    assert len(changes) + 1 == commits and first.passage.endswith("Import the services")
    assert all(hit.passage.endswith(f"(#{number})") for hit in changes)
    assert all(hit.url.startswith(f"{SITE}/commit/") for hit in changes)
    (comment,) = (e.hit for e in found.parts if review in e.hit.passage)
    assert comment.url.startswith(f"{SITE}/pull/{number}#discussion_r")


@pytest.mark.parametrize("symbol", ["needs_approval", "total_won", "VAT_RATE"])
def test_a_change_elsewhere_in_the_file_is_not_a_symbols_history(tools, symbol):
    assert len(tools["get_code_history"](symbol=symbol).parts) == 1


def test_who_may_not_read_the_pull_requests_gets_the_commits_alone(hanbit):
    tools = make_tools(ToolContext(view(hanbit, OUTSIDER)))
    found = tools["get_code_history"](symbol="WINDOW_MINUTES")
    assert "Show a shorter window" in found.render() and "#5" not in found.render()
    assert {e.hit.source for e in found.parts} == {"code"}
    for number in ("#1", "#5"):
        assert "Nothing in the index" in tools["read_document"](page_id=number).render()
        assert "talk" not in {hit.source for hit in view(hanbit, OUTSIDER).search(number)}


@pytest.mark.parametrize(
    ("args", "remedy"),
    [
        ({}, "Give a path or a symbol"),
        ({"symbol": "nowhere"}, "search_code"),
        ({"path": "dotori/refunds.py", "symbol": "nowhere"}, "give its lines"),
        ({"path": "dotori/refunds.py", "start": 99}, "lines 1 to 19"),
        ({"path": "dotori/refunds.py", "symbol": "needs_approval", "start": 1}, "not both"),
        ({"path": "dotori/refunds.py", "page": 2}, "the last is 1"),
        ({"path": "../../etc/passwd"}, "Nothing indexed"),
    ],
)
def test_a_wrong_call_says_what_to_do(tools, args, remedy):
    assert remedy in tools["get_code_history"](**args).message


@pytest.mark.parametrize(
    "query", ["#5", "What was hanbit#5 about?", "#5는 뭐야?", f"{SITE}/pull/5/files"]
)
def test_a_number_or_link_finds_the_start_of_its_document(hanbit, query):
    best = view(hanbit, READER).search(query)[0]
    assert best.url == f"{SITE}/pull/5" and "Half an hour" in best.passage


def test_a_comments_link_or_a_question_chooses_the_passage(hanbit, tools):
    link = view(hanbit).document("#5").sections[-1].url
    for query in (link, "What did the replay of June's routes show in #5?"):
        assert "93%" in view(hanbit, READER).search(query)[0].passage


def test_a_number_that_two_repositories_have_needs_a_name(tools):
    read = tools["read_document"]
    assert f"{WEB}/acme/site/issues/1, {SITE}/issues/1" in read(page_id="#1").message
    assert read(page_id="Acme/Site#1").part.hit.title == "Broken footer link (#1)"


def test_pull_requests_are_counted_exactly(tools):
    filters = [
        {"column": "Files", "op": "contains", "value": "dotori/"},
        {"column": "Merged", "op": ">=", "value": "2026-03"},
    ]
    found = tools["query_database"](
        database="hanbit-fiction/hanbit pull requests", filters=filters, group_by="Approved by"
    )
    assert (found.count, found.total, found.groups) == (2, 5, {"Jiho Choi": 1, "Tom Becker": 1})


@pytest.mark.parametrize(
    ("topic", "names"),
    [
        ("arrival window", {"Priya Nair", "이민준"}),
        # Whoever reported the issue is no expert, but its assignee is, and so is who answered.
        ("해외 고객 부가세", {"Dana Ruiz", "Jiho Choi"}),
    ],
)
def test_authors_reviewers_and_those_who_answered_are_experts(tools, topic, names):
    assert {name for name, _ in tools["find_experts"](topic=topic).experts} == names


def test_someones_pull_requests_do_not_crowd_out_their_pages(tools, monkeypatch):
    monkeypatch.setattr("agent.tools.people._MAX_ASSIGNED", 2)
    (person,) = tools["get_person"](name="@druiz").people
    assert {e.hit.source for e in person.assigned} == {"talk", "wiki"}


def test_without_a_model_a_label_in_the_question_does_not_turn_it_into_a_count(hanbit, ask):
    answer = ask("Why was the billing charge key changed?", index=hanbit, viewer=READER)
    assert "A random key was made anew" in answer.answer


def test_an_answer_cites_the_review_that_the_history_shows(hanbit, converse):
    answer, _ = converse(
        "Why is WINDOW_MINUTES what it is?",
        action("get_code_history", symbol="WINDOW_MINUTES"),
        citing("Drivers hit a 20-minute span 93% of the time {}.", "I replayed June"),
        index=hanbit,
        viewer=READER,
    )
    assert answer.status == "answered" and "93%" in answer.answer
    assert answer.sources[0].url.startswith(f"{SITE}/pull/5#discussion_r")
