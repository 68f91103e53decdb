"""The sample company's questions on why its code is as it is: `python -m benchmarks.github`.

Each question needs a source file, a review and a Slack thread. No chat model is used.
"""

import argparse
import os
import tempfile
from contextlib import closing
from pathlib import Path

from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.run.question_run import QuestionRun
from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from benchmarks import datasets
from benchmarks.harness import open_index, sync_once
from index.store.index import Index
from index.viewer import Viewer
from ingest.git.settings import GitSettings
from ingest.github.settings import GitHubSettings
from ingest.sync.kinds import open_source
from sunbae.reports.evaluation import EvalCase, read_cases
from tests.sample_history import build_sample
from tests.standins.github import GitHub
from tests.views import searcher_of, view


def fill(index: Index, scratch: Path) -> None:
    """Sync the sample company, with its pull requests from the stand-in."""
    with GitHub() as github:
        name = build_sample(github, scratch / "hanbit")
        talk = GitHubSettings(repositories=(name,), base_url=github.base_url)
        sources = {"code": GitSettings(path=scratch / "hanbit"), "talk": talk}
        environ = {**os.environ, talk.token_env: github.token}
        for source, settings in (datasets.SAMPLE_SOURCES | sources).items():
            first = sync_once(index, source, open_source(source, settings, environ))
        again = sync_once(index, "talk", open_source("talk", talk, environ))
    print(f"GitHub: {first.requests} requests at first, and {again.requests} with no change")


def report(index: Index, agent: Agent, case: EvalCase) -> None:
    """Print where the first searches put each source, and what the code's history adds."""
    context = ToolContext(view(index, Viewer()))
    run = QuestionRun(case.question, context, make_tools(context))
    run.run_first_searches()
    found = [[result.hit for result in search.results] for search in run.first_searches]
    ranks = {hit.id: rank for hits in found for rank, hit in enumerate(hits, start=1)}
    best_code = next(hits[0] for hits in found if hits[0].kind == "code")
    history = run.call("get_code_history", {"path": best_code.id}).render()
    quoted = {hit.id for hit in agent.ask(case.question, AskOptions()).sources}
    print(
        case.question,
        f"  rank of code, pull request, thread: {[ranks.get(id) for id in case.sources]}",
        f"  the best code hit's history has the review: {case.words[1] in history}",
        f"  sources quoted with no model: {len(quoted.intersection(case.sources))} of 3",
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder, which becomes a home to ask")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as temporary,
        closing(open_index(options.keep or Path(temporary, "home"))) as index,
    ):
        fill(index, Path(temporary))
        agent = Agent(searcher_of(index), Journal(Path(temporary, "journal.sqlite")))
        for case in read_cases(datasets.SAMPLE / "github" / "questions.jsonl"):
            report(index, agent, case)


if __name__ == "__main__":
    main()
