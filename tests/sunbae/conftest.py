import io
import json
import logging
import sys
from dataclasses import dataclass

import pytest

from sunbae.cli import main

_VARIABLES = ("NOTION_TOKEN", "SLACK_BOT_TOKEN", "OPENROUTER_API_KEY", "OPENAI_API_KEY")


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
def home(tmp_path, monkeypatch):
    for name in _VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SUNBAE_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def cli(home, monkeypatch, capsys, embedder, analyzer):
    """Runs the command line in this process, with the models that are already loaded."""
    monkeypatch.setattr("sunbae.app.SentenceEmbedder", lambda name: embedder)
    monkeypatch.setattr("index.reader.Analyzer", lambda: analyzer)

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
