import re
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from threading import Event, Thread

import httpx
import pytest

from index.document import timestamp
from sunbae.home import Home
from sunbae.questions.queue import QuestionQueue
from sunbae.serve.scheduled_sync import ScheduledSync
from sunbae.services import Services
from tests.conftest import ROOT
from tests.standins.server import Loopback, Response
from tests.standins.slack_bot import until


@pytest.mark.parametrize("command", [["scheduler.py"], ["-m", "sunbae", "serve", "--port", "0"]])
def test_a_real_process_syncs_on_schedule_and_ends_on_sigterm(
    cli, home, services, tmp_path, command
):
    notion, slack, ann, general = services.notion, services.slack, services.ann, services.general
    page = notion.add_page("Parking", "Staff park on level B3.")
    notion.advance(days=1)
    slack.reply(general, slack.post(general, ann, "Where is the stapler?"), ann, "In drawer 9.")
    services.configure(rest='[schedule]\ncron = "*/2 * * * * *"')
    with (home / ".env").open("a") as tokens:
        tokens.write(f"SLACK_APP_TOKEN={slack.app_token}\n")
    log = tmp_path / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [sys.executable, *command], cwd=ROOT, stdout=output, stderr=output
        ) as process,
    ):
        try:
            until(lambda: all(f"Synced {name}" in log.read_text() for name in ("wiki", "chat")))
            assert "level B3" in cli("ask", "Where do staff park?").out
            assert "drawer 9" in cli("ask", "Where is the stapler?").out
            notion.edit(page, "Staff park on level B4.")
            until(lambda: "level B4" in cli("ask", "Where do staff park?").out)
            if "serve" in command:
                address = re.search(r"page is at (\S+)", log.read_text())[1]
                assert httpx.get(f"{address}/api/health").json()["slack"] == "connected"
                assert "level B4" in slack.answer(slack.say(ann, "Where do staff park?"))[0]["text"]
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait(60)
    assert process.returncode == 0 and "Traceback" not in log.read_text()


def test_next_lists_each_sources_coming_runs(cli, services):
    services.configure(chat='cron = "30 9 * * 1"', rest='[schedule]\ntimezone = "Asia/Seoul"')
    assert cli("schedule", "--next").out.count("at start") == 2
    cli("sync")
    runs = cli("schedule", "--next", "--json").json["runs"]
    times = {(run["source"], run["time"][11:16], run["overdue"]) for run in runs}
    assert times == {("wiki", "18:00", False), ("chat", "00:30", False)}
    services.configure(chat='cron = "daily"')
    assert "sources.chat.cron is wrong" in cli("schedule", "--next").err


class Hook(Loopback):
    def __init__(self, *statuses):
        self.statuses, self.texts = list(statuses), []

    def respond(self, request):
        status = self.statuses.pop(0) if self.statuses else 200
        self.texts += [request.json["text"]] * (status == 200)
        return Response(b"", status)


def run_until(condition):
    """Runs the home's schedule until the condition holds of its reports."""
    stop, reports = Event(), []
    with Services(Home.at(None)) as app:
        thread = Thread(target=ScheduledSync(app, stop, lambda r: reports.extend(r.sources)).run)
        thread.start()
        try:
            until(lambda: condition(reports))
        finally:
            stop.set()
            thread.join()


def test_a_failed_run_is_retried_and_reported_once_even_across_a_restart(services, monkeypatch):
    slack = services.slack
    services.configure(
        rest=f'[schedule]\nretry_seconds = 0.05\n[alerts]\nchannel = "{services.general}"'
    )
    slack.fail("auth.test", "token_revoked")
    with Hook(500) as hook:
        monkeypatch.setenv("SUNBAE_ALERT_WEBHOOK", hook.url)
        run_until(lambda reports: sum(bool(report.error) for report in reports) >= 3)
        slack.heal()
        slack.fail("auth.test", "token_revoked", times=2)
        run_until(lambda reports: any(r.name == "chat" and not r.error for r in reports))
    (posted,) = (call["text"] for call in slack.calls("chat.postMessage"))
    assert hook.texts == [posted] and "sync of chat failed. Slack refused the token" in posted


def test_an_overdue_source_is_reported_and_a_slow_one_holds_up_no_other(cli, services, monkeypatch):
    cli("sync")
    with Services(Home.at(None)) as app, app.index.catalog.transaction() as db:
        db.execute(
            "UPDATE runs SET finished = ?", (timestamp(datetime.now(UTC) - timedelta(days=3)),)
        )
    release = Event()
    services.slack.fail("auth.test", lambda: release.wait(60))
    with Hook() as hook:
        monkeypatch.setenv("SUNBAE_ALERT_WEBHOOK", hook.url)
        run_until(lambda reports: [r.name for r in reports] == ["wiki"] and not release.set())
    assert sorted(text.split(";")[0][-15:] for text in hook.texts) == [
        "chat is overdue",
        "wiki is overdue",
    ]


def test_a_sync_pauses_while_a_question_is_worked_on(monkeypatch):
    monkeypatch.setattr("sunbae.questions.queue._PAUSE_SECONDS", 60)
    line = QuestionQueue(workers=1, per_minute=5)

    def work_and_pause():
        line.pause_for_questions()
        line._sync_thread.resumed -= 60
        line.pause_for_questions()

    with line.turn(ticket := line.join("U1", None, 60, Event())):
        (sync := Thread(target=work_and_pause)).start()
        sync.join(0.2)
        assert sync.is_alive()
        with line.without_worker(ticket):
            sync.join()
