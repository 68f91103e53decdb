"""`serve` under load while each dependency hangs and fails in turn: `python -m benchmarks.soak`."""

import argparse
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from threading import Event
from typing import Any

import httpx
import psutil

import sunbae
from benchmarks.harness import print_table
from benchmarks.kills import state
from index.text.language import Language
from sunbae.bot.words import Phrase
from tests.standins.chat import Chat, citing
from tests.standins.chroma import ChromaServer
from tests.standins.slack_bot import SlackWithBot, until

_QUESTION = "How many days of annual leave do I get?"
_ASKERS = 20
_MAX_SECONDS = 20
# The queue's five seconds of grace, and ten for the searches that quotes need.
_DEADLINE = _MAX_SECONDS + 15
# Memory counts as flat if the last third of the run peaks no higher than this times the first.
_MAX_GROWTH = 1.1
_REFUSALS = [phrase(Language.ENGLISH) for phrase in (Phrase.QUEUE_FULL, Phrase.FAILED)]


@dataclass(frozen=True)
class Reply:
    door: str
    # "model", "quotes", "refused" or "none".
    outcome: str
    seconds: float


def write_home(home: Path, notes: Path, slack: SlackWithBot, rest: str = "") -> None:
    home.mkdir()
    (home / ".env").write_text(
        f"SLACK_BOT_TOKEN={slack.token}\nSLACK_APP_TOKEN={slack.app_token}\n"
    )
    (home / "sunbae.toml").write_text(
        f'[sources.notes]\nkind = "folder"\npath = "{notes}"\n'
        f'[sources.chat]\nkind = "slack"\nbase_url = "{slack.base_url}"\n'
        f"requests_per_minute = 6000\n{rest}"
    )


@contextmanager
def serving(home: Path) -> Iterator[tuple[psutil.Process, str]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "sunbae", "--home", str(home), "serve", "--port", str(port)]
    url = f"http://127.0.0.1:{port}"

    def is_ready() -> bool:
        with suppress(httpx.HTTPError):
            return httpx.get(f"{url}/api/search?q=주차 leave", timeout=60).is_success
        return False

    with (
        (home.parent / "serve.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            until(is_ready)
            yield psutil.Process(process.pid), url
        finally:
            process.terminate()


def ask_on_the_web(client: httpx.Client) -> str:
    with suppress(httpx.HTTPError):
        reply = client.post("/api/ask", json={"question": _QUESTION})
        if reply.status_code == 429:
            return "refused"
        if reply.is_success and "15 days" in reply.json()["answer"]:
            return "quotes" if reply.json()["mode"] == "quotes" else "model"
    return "none"


def final_replies(slack: SlackWithBot, event: dict[str, Any]) -> list[str]:
    """Return the bot's messages for a question, without those that only show progress."""
    texts = (message["text"] for message in slack.said(event))
    return [text for text in texts if "15 days" in text or text in _REFUSALS]


def ask_in_slack(slack: SlackWithBot, user: str, events: list[dict[str, Any]]) -> str:
    events.append(event := slack.say(user, _QUESTION))
    try:
        text = until(lambda: time.sleep(0.2) or final_replies(slack, event), 180)[0]
    except AssertionError:
        return "none"
    return "refused" if text in _REFUSALS else "quotes" if "Everyone gets" in text else "model"


def keep_asking(door: str, ask: Callable[[], str], stop: Event) -> list[Reply]:
    replies = []
    while not stop.wait(1):
        started = time.monotonic()
        replies.append(Reply(door, ask(), time.monotonic() - started))
    return replies


def keep_writing(notes: Path, slack: SlackWithBot, channel: str, user: str, stop: Event) -> None:
    """Add, edit and delete files, and post messages, so that the syncs have work to do."""
    for n in count():
        if stop.wait(3):
            return
        (notes / f"locker-{n % 40}.md").write_text(f"# Locker {n % 40}\n\nIts code is {n * 37}.")
        (notes / f"locker-{(n + 20) % 40}.md").unlink(missing_ok=True)
        with slack._lock:
            ts = slack.post(channel, user, f"Who has locker {n}?")
        slack.emit(slack.message(channel, ts) | {"channel": channel, "channel_type": "channel"})


def watch(
    server: psutil.Process, client: httpx.Client, seconds: float
) -> Iterator[tuple[float, ...]]:
    """Each second, yield the memory in MB, the threads, and the times of health and a search."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        times = [
            client.get(path).raise_for_status().elapsed.total_seconds()
            for path in ("/api/health", "/api/search?q=locker")
        ]
        yield server.memory_info().rss / 2**20, server.num_threads(), *times
        time.sleep(1)


def soak(scratch: Path, seconds: float) -> list[str]:
    """Run the soak, print its figures, and return what went wrong."""
    (notes := scratch / "notes").mkdir()
    (notes / "leave.md").write_text("# Annual leave\n\nEveryone gets 15 days of annual leave.")
    home, stop, events = scratch / "home", Event(), list[dict[str, Any]]()
    chat = Chat(citing("You get 15 days of annual leave.", "15 days"))
    with SlackWithBot() as slack, chat, ChromaServer(scratch / "chroma") as chroma:
        users = [slack.add_user(f"Asker {n}") for n in range(_ASKERS // 2)]
        general = slack.add_channel("general", members=users)
        write_home(
            home,
            notes,
            slack,
            f'[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"\ncheck.model = "none"\n'
            f'[chroma]\nurl = "{chroma.url}"\n[schedule]\ncron = "* * * * *"\n'
            f"[agent]\nmax_seconds = {_MAX_SECONDS}\n[serve]\nquestions_per_minute = 10000\n",
        )
        phases: list[Callable[[], Any]] = [ExitStack]
        for dependency in (chat, chroma, slack):
            phases += [dependency.hanging, ExitStack, dependency.failing, ExitStack]
        with (
            serving(home) as (server, url),
            httpx.Client(base_url=url, timeout=180) as client,
            ThreadPoolExecutor(_ASKERS + 1) as pool,
        ):
            doors = [("Slack", partial(ask_in_slack, slack, user, events)) for user in users]
            doors += [("Web", partial(ask_on_the_web, client))] * len(users)
            askers = [pool.submit(keep_asking, door, ask, stop) for door, ask in doors]
            writer = pool.submit(keep_writing, notes, slack, general, users[0], stop)
            samples: list[tuple[float, ...]] = []
            try:
                for phase in phases:
                    with phase():
                        samples += watch(server, client, seconds / len(phases))
            finally:
                stop.set()
            replies = [reply for asker in askers for reply in asker.result()]
            writer.result()
        write_home(scratch / "calm", notes, slack)
        for folder in (scratch / "calm", home):
            with sunbae.open(folder) as app:
                app.sync()
        syncs = (scratch / "serve.log").read_text().count("Synced ")
        faults = _report(replies, samples, seconds / len(phases))
        print(f"{syncs} scheduled syncs ran.")
        if repeated := sum(len(final_replies(slack, event)) > 1 for event in events):
            faults.append(f"{repeated} questions in Slack got several replies.")
        if state(home) != state(scratch / "calm"):
            faults.append("The index differs from a calm one.")
    return faults


def _report(replies: list[Reply], samples: list[tuple[float, ...]], outage: float) -> list[str]:
    cells, faults = [], []
    # No reply can reach Slack while Slack itself is down.
    for door, deadline in (("Web", _DEADLINE), ("Slack", _DEADLINE + outage)):
        own = [reply for reply in replies if reply.door == door]
        outcomes, times = Counter(reply.outcome for reply in own), [r.seconds for r in own]
        cells += [(name, door, outcomes[name]) for name in ("model", "quotes", "refused", "none")]
        cells += [("Median, s", door, median(times)), ("Longest, s", door, max(times))]
        if outcomes["none"] or max(times) > deadline:
            faults.append(f"{door}: a question got no reply within {deadline:.0f} s.")
    print_table(cells, 1)
    third, names = len(samples) // 3, ("Memory, MB", "Threads", "Health, s", "Search, s")
    peaks = [list(map(max, *samples[n * third : (n + 1) * third])) for n in range(3)]
    print_table(
        ((name, f"Third {n + 1}", peaks[n][i]) for i, name in enumerate(names) for n in range(3)), 1
    )
    return faults + ["Memory grew."] * (peaks[2][0] > _MAX_GROWTH * peaks[0][0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the home and the log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (scratch := options.keep or Path(temporary)).mkdir(exist_ok=True)
        faults = soak(scratch, options.seconds)
    print("\n".join(faults) or "Each question got one reply, and the index equals a calm one.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
