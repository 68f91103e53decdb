import pytest

from agent.asking import ask
from agent.choosing import choose_model
from agent.settings import AgentSettings, LlmSettings
from index.access import Viewer
from index.reader import Index
from ingest.engine import Sync
from tests.agent.company import EVENTS
from tests.documents import Given
from tests.standins.chat import Chat


@pytest.fixture(scope="session")
def company(tmp_path_factory, embedder, analyzer):
    index = Index(tmp_path_factory.mktemp("company"), embedder, analyzer=analyzer)
    Sync(index=index, sources={"test": lambda: Given(*EVENTS)}).run()
    yield index
    index.close()


@pytest.fixture
def converse(company):
    """Asks a question of a model that gives these replies; returns the answer and the endpoint."""

    def run(question, *replies, window=None, **settings):
        with Chat(*replies) as chat:
            llm = LlmSettings(base_url=chat.base_url, model="scripted", context_window=window)
            model = choose_model(llm, {})
            return ask(question, company, Viewer(), model, AgentSettings(**settings)), chat

    return run
