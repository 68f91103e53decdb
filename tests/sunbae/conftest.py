import io
import json
import logging
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from typer.main import get_command

from index.embedding.embedder import SentenceEmbedder
from sunbae.cli import build, main
from tests.standins.notion import Notion
from tests.standins.slack_bot import SlackWithBot

_VARIABLES = (
    "NOTION_TOKEN",
    "SLACK_BOT_TOKEN",
    "GITHUB_TOKEN",
    "OPENROUTER_API_KEY",
    "OPENAI_API_KEY",
    "SLACK_APP_TOKEN",
    "SUNBAE_ALERT_WEBHOOK",
    "SUNBAE_ACCESS_TOKEN",
    "OTEL_EXPORTER_OTLP_ENDPOINT",
)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def home(tmp_path, monkeypatch, loaded_models):
    monkeypatch.setenv("SUNBAE_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture(scope="module")
def loaded_models(embedder, analyzer):
    """Every home that is opened uses the models that are already loaded, and no real token."""

    def loaded(model, dimensions):
        wanted = SentenceEmbedder(model, dimensions)
        return embedder if wanted.name == embedder.name else wanted

    with pytest.MonkeyPatch.context() as patch:
        for name in _VARIABLES:
            patch.delenv(name, raising=False)
        patch.setattr("index.embedding.embedder.SentenceEmbedder", loaded)
        patch.setattr("index.store.index.Analyzer", lambda: analyzer)
        yield


@pytest.fixture(scope="session")
def parser():
    """The commands with their options, which Typer would read anew for each command line."""
    return get_command(build())


@pytest.fixture
def cli(home, monkeypatch, capsys, parser):
    """Runs the command line in this process."""
    monkeypatch.setattr("sunbae.cli.build", lambda: parser)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["sunbae", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code, *capsys.readouterr())

    yield run
    for name in ("agent", "index", "ingest", "scheduler", "sunbae"):
        logging.getLogger(name).handlers.clear()


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "My Notes"
    folder.mkdir()
    (folder / "leave.md").write_text("# Annual leave\n\nEveryone gets 15 days of annual leave.")
    (folder / "parking.md").write_text("# 주차장 이용 안내\n\n지하 3층을 이용하세요.")
    return folder


@pytest.fixture
def services(home):
    """Both stand-ins, as the home's sources wiki and chat. `configure` adds to the settings."""
    with Notion() as notion, SlackWithBot() as slack:

        def configure(wiki="", chat="", rest="", folder=home):
            folder.mkdir(exist_ok=True)
            (folder / ".env").write_text(
                f"NOTION_TOKEN={notion.token}\nSLACK_BOT_TOKEN={slack.token}\n"
            )
            (folder / "sunbae.toml").write_text(
                f'[sources.wiki]\nkind = "notion"\nbase_url = "{notion.url}"\n'
                f"requests_per_minute = 600000\n{wiki}\n"
                f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n'
                f"requests_per_minute = 600000\n{chat}\n{rest}\n"
            )

        configure()
        ann, general = slack.add_user("Ann"), slack.add_channel("general")
        yield SimpleNamespace(
            notion=notion, slack=slack, configure=configure, ann=ann, general=general
        )
