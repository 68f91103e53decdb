import resource
import shutil
import subprocess
import sys
from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from benchmarks import kills
from index.store.index import Index
from ingest.notion.settings import NotionSettings
from ingest.slack.settings import SlackSettings
from ingest.sync.engine import Sync
from ingest.sync.kinds import open_source
from tests.conftest import ROOT
from tests.standins.notion import Notion
from tests.standins.slack import Slack
from tests.views import view


def test_after_a_kill_the_next_run_ends_as_a_calm_one_and_no_reader_fails(
    tmp_path, loaded_models, embedder
):
    report = kills.run(tmp_path, 5, embedder)
    assert len(report.killed) == 5 and report.differed.total() == 0 and not any(report.searches)


def test_when_files_cannot_grow_the_last_good_state_is_still_searched(cli, home, notes):
    def without_room(*arguments):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

        command = [sys.executable, "-B", "-m", "sunbae", *arguments]
        return subprocess.run(command, cwd=ROOT, preexec_fn=limit, capture_output=True, text=True)

    cli("add", notes)
    (notes / "leave.md").write_text("# Annual leave\n\nEveryone gets 20 days.")
    failed = without_room("sync")
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    assert "free some space" in failed.stderr and "move the file" not in failed.stderr
    (other := notes.with_name("other")).mkdir()
    (other / "a.md").write_text("More.")
    assert without_room("add", other).returncode == 1 and not list(home.glob("*.draft"))
    asked = without_room("ask", "How many days of annual leave?")
    assert "15 days" in asked.stdout, asked.stderr
    # Once with no journal yet, and once with a thread that cannot grow.
    for _ in range(2):
        asked = without_room("ask", "--thread", "new", "How many days of annual leave?")
        assert "15 days" in asked.stdout, asked.stderr
        cli("ask", "Where do I park?")
    assert cli("sync").status == 0 and "20 days" in cli("search", "leave").out


def test_after_edits_deletions_and_outages_a_calm_sync_equals_a_fresh_crawl(
    tmp_path, embedder, analyzer
):
    numbers, pick = count(), st.integers(0, 99)

    def new_index():
        (folder := tmp_path / str(next(numbers))).mkdir()
        return Index(folder, embedder, analyzer=analyzer)

    class Company(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.notion, self.slack, self.index = (
                Notion().__enter__(),
                Slack().__enter__(),
                new_index(),
            )
            self.ann, self.channel = self.slack.add_user("Ann"), self.slack.add_channel("general")
            # What is older than all that Slack lists cannot be proved deleted, so this one stays.
            self.slack.post(self.channel, self.ann, "Welcome")
            self.pages = [self.notion.add_page("Home", "Welcome")]

        def messages(self):
            held = list(self.slack.messages[self.channel].items())[1:]
            return [ts for ts, message in held if message.get("subtype") != "tombstone"]

        def crawl(self, index):
            pace, environ = (
                {"requests_per_minute": 600_000},
                {
                    "NOTION_TOKEN": self.notion.token,
                    "SLACK_BOT_TOKEN": self.slack.token,
                },
            )
            sources = {
                "wiki": NotionSettings(base_url=self.notion.url, **pace),
                "chat": SlackSettings(base_url=self.slack.base_url, **pace),
            }
            opened = {n: lambda n=n: open_source(n, sources[n], environ) for n in sources}
            reports = [Sync(index=index, sources=opened).read(name)[1] for name in sources]
            self.notion.advance(minutes=5)
            return reports

        @rule(
            n=pick, what=st.sampled_from(["add", "edit", "rename", "trash", "restore", "unshare"])
        )
        def change_a_page(self, n, what):
            notion, page, text = (
                self.notion,
                self.pages[n % len(self.pages)],
                f"Text {next(numbers)}",
            )
            match what:
                case "add":
                    self.pages.append(notion.add_page(text, text, parent=page if n % 3 else None))
                case "edit" | "rename":
                    getattr(notion, what)(page, text)
                case "trash" | "restore":
                    notion.trash(page, in_trash=what == "trash")
                case "unshare":
                    notion.unshare(page)

        @rule(n=pick, hours=st.sampled_from([0, 30]))
        def post_or_reply(self, n, hours):
            self.slack.wait(hours * 3600)
            parents, text = self.slack.timeline(self.channel), f"Word {next(numbers)}"
            if n % 2:
                self.slack.reply(self.channel, parents[n % len(parents)], self.ann, text)
            else:
                self.slack.post(self.channel, self.ann, text)

        @precondition(lambda self: self.messages())
        @rule(n=pick, deletes=st.booleans())
        def change_a_message(self, n, deletes):
            ts = self.messages()[n % len(self.messages())]
            if deletes:
                self.slack.delete(self.channel, ts)
            else:
                self.slack.edit(self.channel, ts, f"Edit {next(numbers)}")

        @rule(after=st.none() | st.integers(0, 6), method=st.sampled_from(["history", "replies"]))
        def sync_perhaps_in_an_outage(self, after, method):
            if after is not None:
                self.notion.fail(after=after)
                self.slack.fail(f"conversations.{method}", 503, after=after % 2)
            self.crawl(self.index)
            self.notion.faults.clear()
            self.slack.heal()

        def teardown(self):
            fresh = new_index()
            try:
                reports = [*self.crawl(self.index), *self.crawl(fresh)]
                assert not any(report.failed for report in reports)
                kept, anew = (list(view(i).documents()) for i in (self.index, fresh))
                assert kept == anew
            finally:
                for index in (self.index, fresh):
                    index.close()
                    shutil.rmtree(index.folder)
                self.notion.__exit__()
                self.slack.__exit__()

    limits = settings(
        max_examples=15, stateful_step_count=25, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(Company, settings=limits)
