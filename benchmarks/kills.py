"""Commands killed at random points, with searches beside them: `python -m benchmarks.kills`."""

import argparse
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from threading import Event, Thread
from typing import Any

import numpy as np

import sunbae
from index.embedding.embedder import Embedder, SentenceEmbedder
from index.embedding.engines import Vectors
from index.errors import SunbaeError
from index.settings import EmbeddingSettings
from index.viewer import Viewer
from index.write.audit import audit_index
from sunbae.cli import main as command_line
from sunbae.home import Home
from sunbae.services import Services
from tests.conftest import ROOT
from tests.standins.embeddings import Embeddings
from tests.standins.notion import Notion
from tests.standins.slack import Slack
from tests.sunbae.serving import on_disk

_ITEMS = 25
_PACE = "requests_per_minute = 6000\n"
# Only the page that is forgotten, and the answer that quotes it, hold this word.
_WORD = "quokka"
# Commands fork from a process that has imported these, so that few kills land in start-up.
_PRELOADED = ["chromadb", "openai", "sunbae.cli", "tests.conftest", "tests.sunbae.serving"]


class RememberingEmbedder(SentenceEmbedder):
    """The real model, which embeds a passage only once however many runs index it."""

    def __init__(self, settings: EmbeddingSettings) -> None:
        super().__init__(settings.model, settings.dimensions)
        self._vectors: dict[str, Vectors] = {}

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        if new := [text for text in texts if text not in self._vectors]:
            self._vectors.update(zip(new, super().embed_passages(new), strict=True))
        return np.stack([self._vectors[text] for text in texts])


@dataclass(frozen=True)
class Victim:
    """A command to kill, and the home that it starts from."""

    name: str
    before: Path
    arguments: tuple[str, ...]
    # Whether another process searches the home meanwhile.
    is_searched: bool = False
    # The exit statuses that are right for a second run.
    statuses: tuple[int, ...] = (0,)


@dataclass
class KillReport:
    """For each command, how often it was killed and how often the home then ended up wrong."""

    killed: Counter[str] = field(default_factory=Counter)
    differed: Counter[str] = field(default_factory=Counter)
    # Each search's error, or None.
    searches: list[Exception | None] = field(default_factory=list)


def state(home: Path) -> tuple[object, ...]:
    """All that a reader can tell of an index."""
    with Services(Home.at(home)) as app:
        chunks = "SELECT document, position, hash FROM chunks ORDER BY 1, 2"
        documents = list(app.view(Viewer.operator()).documents())
        totals = app.index.catalog.all("SELECT * FROM totals")
        return documents, app.index.catalog.all(chunks), totals, list(audit_index(app.index))


def _command(arguments: list[str], started: Any) -> None:
    sys.argv = ["sunbae", *arguments]
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    started.send(True)
    command_line()


def run_command(home: Path, victim: Victim, seconds: float = 120) -> tuple[int | None, float]:
    """Run a command, and kill it after `seconds`. Return its exit status and its time."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    ready, started = context.Pipe(duplex=False)
    arguments = ["--home", str(home), *victim.arguments]
    (process := context.Process(target=_command, args=(arguments, started))).start()
    started.close()
    ready.recv()
    since = time.monotonic()
    process.join(seconds)
    took = time.monotonic() - since
    process.kill()
    process.join()
    return process.exitcode, took


@contextmanager
def searched(home: Path, outcomes: list[Exception | None]) -> Iterator[None]:
    stop = Event()

    def search() -> None:
        while not stop.wait(0.1):
            try:
                app.search("locker code")
                outcomes.append(None)
            except Exception as error:
                if not (isinstance(error, SunbaeError) and "is empty" in str(error)):
                    outcomes.append(error)

    with sunbae.open(home) as app:
        (reader := Thread(target=search)).start()
        try:
            yield
        finally:
            stop.set()
            reader.join()


def make_victims(scratch: Path, notion: Notion, slack: Slack, endpoint: Embeddings) -> list[Victim]:
    ann, general = slack.add_user("Ann"), slack.add_channel("general")
    top = notion.add_page("Lockers")
    for n in range(_ITEMS):
        notion.add_page(f"Locker {n}", f"Its code is {n * 37}.", parent=top)
        slack.reply(general, slack.post(general, ann, f"Who has locker {n}?"), ann, f"Team {n}.")
    pay = notion.add_page("Pay", f"Level two earns {_WORD} coins.")
    notion.advance(days=1)
    empty, nothing = (Home.at(scratch / name) for name in ("empty", "nothing"))
    empty.env_file.write_text(f"NOTION_TOKEN={notion.token}\nSLACK_BOT_TOKEN={slack.token}\n")
    empty.settings_file.write_text(
        f'[sources.wiki]\nkind = "notion"\nbase_url = "{notion.url}"\n{_PACE}'
        f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n{_PACE}'
        f'{endpoint.settings}[search]\nreranker = "none"\n'
    )
    full = shutil.copytree(empty.folder, scratch / "full")
    with sunbae.open(full) as app:
        app.sync()
        assert _WORD in app.ask("What does level two earn?", model="none").answer
    run_command(full, Victim("backup", full, ("backup", str(scratch / "backup"))))
    return [
        Victim("sync", empty.folder, ("sync",), is_searched=True),
        Victim("forget", full, ("forget", notion.link(pay)), is_searched=True),
        # If the kill came after their last step, these two rightly find nothing left to do.
        Victim("remove", full, ("remove", "wiki"), is_searched=True, statuses=(0, 2)),
        Victim("restore", nothing.folder, ("restore", str(scratch / "backup")), statuses=(0, 2)),
        Victim("migration", ROOT / "tests" / "homes" / "format-3-1", ("trace", "--list")),
    ]


def run(scratch: Path, kills: int, embedder: Embedder, seed: int = 0) -> KillReport:
    """Kill the commands in turn. Run each again, and compare the home with a calm run's."""
    rng, report, home = random.Random(seed), KillReport(), scratch / "home"

    def new_home(victim: Victim) -> None:
        shutil.rmtree(home, ignore_errors=True)
        shutil.copytree(victim.before, home)

    def outcome() -> tuple[object, ...]:
        return bool(on_disk(home, _WORD)), *state(home)

    with Notion() as notion, Slack() as slack, Embeddings(embedder) as endpoint:
        calm = {}
        for victim in make_victims(scratch, notion, slack, endpoint):
            new_home(victim)
            status, seconds = run_command(home, victim)
            calm[victim] = seconds, outcome()
            assert status == 0 and calm[victim][1][0] == (victim.name in ("sync", "restore"))
        for victim in islice(cycle(calm), kills):
            (seconds, expected), status = calm[victim], 0
            while status == 0:
                new_home(victim)
                with searched(home, report.searches) if victim.is_searched else ExitStack():
                    status, _ = run_command(home, victim, rng.random() * seconds)
            is_right = status == -9 and run_command(home, victim)[0] in victim.statuses
            report.killed[victim.name] += 1
            report.differed[victim.name] += not (is_right and outcome() == expected)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        embedder = RememberingEmbedder(EmbeddingSettings())
        report = run(Path(scratch), options.kills, embedder, options.seed)
    for name, count in report.killed.items():
        print(f"{name}: {count} kills, after which {report.differed[name]} differed")
    errors = list(filter(None, report.searches))
    print(f"{len(errors)} of {len(report.searches)} searches failed")
    sys.exit(repr(errors[0]) if errors else bool(report.differed.total()))


if __name__ == "__main__":
    main()
