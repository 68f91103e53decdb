import signal
import subprocess
import sys

from tests.conftest import ROOT
from tests.standins.notion import Notion
from tests.standins.slack import Slack


def next_report(process):
    """The counts of the next run that the scheduler prints, by source."""
    while not (line := process.stdout.readline()).startswith("source "):
        assert line, "the scheduler ended"
    rows = [process.stdout.readline().split() for _ in range(2)]
    return {row[0]: dict(zip(line.split()[1:], map(int, row[1:]), strict=True)) for row in rows}


def test_the_schedule_crawls_both_services_and_picks_up_an_edit(cli, home):
    with Notion() as notion, Slack() as slack:
        page = notion.add_page("Parking", "Staff park on level B3.")
        notion.advance(days=1)
        ann, general = slack.add_user("Ann"), slack.add_channel("general")
        slack.reply(general, slack.post(general, ann, "Where is the stapler?"), ann, "In drawer 9.")
        (home / ".env").write_text(f"NOTION_TOKEN={notion.token}\nSLACK_BOT_TOKEN={slack.token}\n")
        (home / "sunbae.toml").write_text(f"""
            [sources.wiki]
            kind = "notion"
            base_url = "{notion.url}"
            requests_per_minute = 60000
            [sources.chat]
            kind = "slack"
            base_url = "{slack.base_url}"
            requests_per_minute = 60000
            [schedule]
            cron = "*/2 * * * * *"
        """)
        command = [sys.executable, ROOT / "scheduler.py"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert all(counts["added"] for counts in next_report(process).values())
                assert "level B3" in cli("ask", "Where do staff park?").out
                assert "drawer 9" in cli("ask", "Where is the stapler?").out
                quiet = next_report(process).values()
                assert all(counts["requests"] and not counts["embedded"] for counts in quiet)

                notion.edit(page, "Staff park on level B4.")
                assert any(next_report(process)["wiki"]["updated"] for _ in range(20))
                answer = cli("ask", "Where do staff park?").out
                assert "level B4" in answer and "B3" not in answer
            finally:
                process.send_signal(signal.SIGTERM)
                process.communicate(timeout=60)
    assert process.returncode == 0
