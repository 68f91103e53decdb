"""Syncs killed at random points, with searches beside them: `python -m benchmarks.kills`."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Event, Thread

import sunbae
from index.errors import SunbaeError
from index.viewer import Viewer
from index.write.audit import audit_index
from sunbae.home import Home
from sunbae.services import Services
from tests.standins.notion import Notion
from tests.standins.slack import Slack

_ITEMS = 25
_PACE = "requests_per_minute = 3000\n"


def state(home: Path) -> tuple[object, ...]:
    """All that a reader can tell of an index."""
    with Services(Home.at(home)) as app:
        chunks = "SELECT document, position, hash FROM chunks ORDER BY 1, 2"
        documents = list(app.view(Viewer.operator()).documents())
        totals = app.index.catalog.all("SELECT * FROM totals")
        return documents, app.index.catalog.all(chunks), totals, list(audit_index(app.index))


def killed_sync(home: Path, requests: int, delay: float, servers: tuple[Notion, Slack]) -> bool:
    """Kills it `delay` seconds after that many requests. False if it had ended by then."""
    command = [sys.executable, "-m", "sunbae", "--home", str(home), "sync"]
    for server in servers:
        server.log.clear()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and sum(len(server.log) for server in servers) < requests:
            Event().wait(0.005)
        try:
            process.wait(delay)
        except subprocess.TimeoutExpired:
            process.kill()
    return process.returncode < 0


def search_until(stop: Event, home: Path, outcomes: list[Exception | None]) -> None:
    with sunbae.open(home) as app:
        while not stop.wait(0.1):
            try:
                app.search("locker code")
                outcomes.append(None)
            except Exception as error:
                if not (isinstance(error, SunbaeError) and "is empty" in str(error)):
                    outcomes.append(error)


def run(scratch: Path, kills: int, seed: int = 0) -> tuple[int, list[Exception | None]]:
    """How many syncs after a kill ended unlike a calm one, and each search's error or None."""
    rng, outcomes, unlike = random.Random(seed), list[Exception | None](), 0
    with Notion() as notion, Slack() as slack:
        ann, general = slack.add_user("Ann"), slack.add_channel("general")
        top = notion.add_page("Lockers")
        for n in range(_ITEMS):
            notion.add_page(f"Locker {n}", f"Its code is {n * 37}.", parent=top)
            slack.reply(
                general, slack.post(general, ann, f"Who has locker {n}?"), ann, f"Team {n}."
            )
        notion.advance(days=1)
        (calm := scratch / "calm").mkdir()
        (calm / ".env").write_text(f"NOTION_TOKEN={notion.token}\nSLACK_BOT_TOKEN={slack.token}\n")
        (calm / "sunbae.toml").write_text(
            f'[sources.wiki]\nkind = "notion"\nbase_url = "{notion.url}"\n{_PACE}'
            f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n{_PACE}'
        )
        template = shutil.copytree(calm, scratch / "template")
        with sunbae.open(calm) as app:
            requests = sum(source.requests for source in app.sync().sources)
        expected = state(calm)
        while kills:
            home, stop = shutil.copytree(template, scratch / "rough"), Event()
            (reader := Thread(target=search_until, args=(stop, home, outcomes))).start()
            # Half while it crawls, and half while it embeds and writes to Chroma.
            late = rng.random() < 0.5
            moment = (requests, rng.random()) if late else (rng.randint(1, requests), 0)
            kills -= killed_sync(home, *moment, (notion, slack))
            stop.set()
            reader.join()
            with sunbae.open(home) as app:
                status = app.sync().exit_status
            unlike += bool(status) or state(home) != expected
            shutil.rmtree(home)
    return unlike, outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as scratch:
        unlike, outcomes = run(Path(scratch), kills)
    errors = list(filter(None, outcomes))
    print(f"{kills} kills: {unlike} differed; {len(errors)} of {len(outcomes)} searches failed")
    sys.exit(repr(errors[0]) if errors else bool(unlike))


if __name__ == "__main__":
    main()
