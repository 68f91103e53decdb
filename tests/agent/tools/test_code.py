import os
import re

import pytest

from agent.tools.registry import make_tools, usable_tools
from agent.tools.tool import ToolContext
from index.store.index import Index
from index.viewer import Viewer
from ingest.git.settings import GitSettings
from ingest.git.source import GitSource
from ingest.sync.engine import Sync
from tests.agent.company import LEAVE, PARKING, VPN
from tests.documents import Given
from tests.repositories import Repo
from tests.standins.chat import action, citing
from tests.views import view

FILES = {
    "README.md": "# The shop\n\nRun make to start.\n",
    "src/money/back.ts": "export function computeProratedRefund(paid: number) {\n"
    "  return handlers[kind](paid) / 30;\n}\n",
    "src/cancel.ts": "function cancel(order) {\n"
    + "  computeProratedRefund(computeProratedRefund(order));\n" * 3
    + '  throw new Error("order was already shipped");\n}\n',
    "src/mail.py": "RETRIES = 3\n\n\nclass Mailer:\n    def send(self, to):\n"
    "        smtp.deliver(to, subject, attachments)\n",
    "src/sms.py": "class Texter:\n    def send(self, to):\n        Mailer.send(to, RETRIES)\n",
    "src/long.rb": "".join(f"puts {n}\n" for n in range(1, 451)),
    "src/leave.py": "def annual_leave_days(user):\n    return user.days\n",
}


@pytest.fixture(scope="module")
def coded(tmp_path_factory, embedder, analyzer):
    repo = Repo(tmp_path_factory.mktemp("repo"))
    repo.git("remote", "add", "origin", "https://github.com/acme/shop")
    repo.commit(FILES)
    index = Index(tmp_path_factory.mktemp("coded"), embedder, analyzer=analyzer)
    Sync(index=index, sources={"test": lambda: Given(LEAVE, PARKING, VPN)}).run()
    index.before = view(index, Viewer()).search("How many days of annual leave do I get?", k=3)
    code = GitSource("shop", GitSettings(path=repo.folder), os.environ)
    Sync(index=index, sources={"shop": lambda: code}).run()
    yield index
    index.close()


@pytest.fixture
def tools(coded):
    return make_tools(ToolContext(view(coded, Viewer())))


@pytest.mark.parametrize(
    ("query", "file"),
    [
        ("computeProratedRefund", "back.ts"),
        ("Where is computeProratedRefund() written?", "back.ts"),
        ("annual leave days", "leave.py"),
        ("Mailer.send", "mail.py"),
        ("Texter.send", "sms.py"),
        ("RETRIES", "mail.py"),
        ("cancel.ts", "cancel.ts"),
        ("money/back.ts", "back.ts"),
        ('Error("order was already shipped")', "cancel.ts"),
        ("how is an email delivered?", "mail.py"),
    ],
)
def test_code_is_found_by_name_symbol_text_or_meaning(tools, query, file):
    assert tools["search_code"](query=query).results[0].hit.title == file


def test_a_camel_case_name_is_found_by_some_of_its_words(tools):
    # The two are within 1% of each other, so their order differs from one processor to the next.
    best = tools["search_code"](query="prorated refund").results[:2]
    assert {result.hit.title for result in best} == {"back.ts", "cancel.ts"}


def test_a_hit_keeps_its_code_as_written_and_links_to_its_lines(tools):
    hit = tools["search_code"](query="computeProratedRefund").results[0].hit
    assert "handlers[kind](paid)" in hit.readable and "handlers[kind](paid)" in hit.preview
    assert hit.url.endswith("/src/money/back.ts#L1-L3")


def test_pages_score_as_they_did_before_there_was_code(coded):
    hits = view(coded, Viewer()).search("How many days of annual leave do I get?", k=20)
    assert hits[0].id == LEAVE.id
    pages = [(hit.id, hit.score) for hit in hits if hit.kind == "page"]
    assert [id for id, _ in pages] == [hit.id for hit in coded.before]
    assert pages[0][1] == pytest.approx(coded.before[0].score, abs=0.01)


@pytest.mark.parametrize("path", ["/src", "src/", "/shop/src", "/src/money/.."])
def test_a_directory_is_listed_as_a_tree(tools, path):
    heading, *tree, _ = tools["list_directory"](path=path, depth=2).render().split("\n")
    assert heading.replace("/shop", "") == "[LIST DIRECTORY] Found 7 results in /src."
    assert tree[:3] == ["├── money/ (1 file)", "│   └── back.ts", "├── cancel.ts"]
    assert tree[-1] == "└── sms.py"


def test_a_file_is_shown_with_its_commit_and_numbered_lines(tools):
    name, size, commit, _, rule, *rows = tools["view_file"](path="src/mail.py").render().split("\n")
    assert (name, rule) == ("[VIEW FILE] src/mail.py", "---")
    assert size == f"Size: {len(FILES['src/mail.py'])} bytes" and " by Jun Park, " in commit
    assert rows[:4] == ["1 | RETRIES = 3", "2 |", "3 |", "4 | class Mailer:"]


def test_a_long_file_is_read_in_ranges(tools):
    assert (
        "Lines 1 to 200 of 450. Ask with start=201"
        in tools["view_file"](path="src/long.rb").render()
    )
    part = tools["view_file"](path="E1", start=449, end=900)
    assert part.render().endswith("---\n449 | puts 449\n450 | puts 450")
    assert part.part.hit.url.endswith("#L449-L450")
    assert "lines 1 to 450" in tools["view_file"](path="src/long.rb", start=451).render()


@pytest.mark.parametrize("path", ["../../etc/passwd", "/etc", ".git/config", "sr", "%", LEAVE.id])
def test_no_path_leads_outside_the_index(tools, path):
    for tool in ("view_file", "list_directory"):
        assert "Nothing indexed is at" in tools[tool](path=path).render()


def test_only_the_tools_whose_sources_exist_are_offered(coded, company):
    def names(index):
        context = ToolContext(view(index, Viewer()))
        return {tool.name for tool in usable_tools(make_tools(context), context)}

    assert names(coded) - names(company) == {
        "search_code",
        "list_directory",
        "view_file",
        "get_code_history",
    }
    assert "search_slack" not in names(coded)


def test_an_answer_cites_the_lines_that_it_read(converse, ask, coded):
    question = "Where is computeProratedRefund?"
    reply = citing("`computeProratedRefund` is in back.ts.", "back.ts#L1-L3")
    answer, _ = converse(question, reply, index=coded)
    assert (answer.mode, answer.sources[0].url[-13:]) == ("react", "back.ts#L1-L3")
    assert "```\nexport function computeProratedRefund" in ask(question, index=coded).answer


# A small number could follow by arithmetic from today's date, or stand in the commit's hash.
@pytest.mark.parametrize(("line", "mode"), [(2, "react"), (79193, "quotes")])
def test_code_may_be_explained_in_other_words_and_by_its_real_lines(converse, coded, line, mode):
    reply = f"Answer: On line {line} the amount gets divided evenly across a month. [E1]"
    viewed = action("view_file", path="src/money/back.ts")

    def cite(body):
        keys = re.findall(r"\[(E\d+)\] (?:Lines|back)", body["messages"][-1]["content"])
        return reply.replace("E1", keys[0])

    assert converse("computeProratedRefund", viewed, cite, index=coded)[0].mode == mode


def test_history_comes_from_git_alone_and_a_shared_name_needs_a_path(tools):
    history = tools["get_code_history"]
    assert "shop/src/mail.py" in history(symbol="send").message
    (commit,) = history(symbol="Mailer.send").parts
    assert re.fullmatch(r"Commit \w{12} by Jun Park, [\d-]{10}\nChange", commit.hit.passage)
    assert re.fullmatch(r"https://github.com/acme/shop/commit/\w{40}", commit.hit.url)
