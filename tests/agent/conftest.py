import pytest

from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.llm.providers import choose_models
from agent.settings import AgentSettings, LlmSettings
from agent.tools.registry import make_tools
from index.store.index import Index
from ingest.sync.engine import Sync
from tests.agent.company import EVENTS
from tests.documents import Given
from tests.standins.chat import Chat
from tests.views import searcher_of


@pytest.fixture(scope="session")
def company(tmp_path_factory, embedder, analyzer):
    index = Index(tmp_path_factory.mktemp("company"), embedder, analyzer=analyzer)
    Sync(index=index, sources={"test": lambda: Given(*EVENTS)}).run()
    yield index
    index.close()


@pytest.fixture
def journal(tmp_path):
    opened = Journal(tmp_path / "journal.sqlite")
    yield opened
    opened.close()


@pytest.fixture
def ask(company, journal):
    """Options are the agent's settings, or say how the question is asked."""

    def run(question, tools=make_tools, index=company, **options):
        settings = {name: options.pop(name) for name in {*options} & {*AgentSettings.model_fields}}
        agent = Agent(searcher_of(index), journal, AgentSettings(**settings), tools)
        return agent.ask(question, AskOptions(**options))

    return run


@pytest.fixture
def converse(ask):
    """Asks a question of a model that gives these replies; returns the answer and the endpoint.

    There is no judge unless `judged` is set, and then its replies are among the others.
    """

    def run(question, *replies, window=None, llm=None, judged=False, **options):
        with Chat(*replies) as chat:
            own = {"base_url": chat.base_url, "model": "scripted", "context_window": window}
            own |= {} if judged else {"check": {"model": "none"}}
            models = choose_models(LlmSettings(**own | (llm or {})), {})
            return ask(question, models=models, **options), chat

    return run
