import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from agent.journal.journal import Journal
from index.viewer import Viewer
from ingest.slack.manifest import manifest
from sunbae.home import Home
from sunbae.reports.gaps import find_gaps
from sunbae.services import Services
from tests.sunbae.learning.conftest import LEAVE

DAY = 86_400


def test_usage_counts_outcomes_votes_and_citations(cli, home, pages):
    (leave,) = pages(leave=LEAVE)
    questions = "How many days of annual leave?\nHow long is annual leave?\nWho won the zebra race?"
    first, *_ = cli("ask", "-", "--json", stdin=questions).lines
    with closing(Journal(home / "journal.sqlite")) as journal:
        journal.vote(first["id"], "U1", False)
    usage = cli("inspect", "--usage", "--json").json
    counts = ("questions", "answered", "not_found", "votes_up", "votes_down")
    assert [usage[name] for name in counts] == [3, 2, 1, 0, 1]
    assert usage["most_cited"] == [{"title": "Annual leave", "url": leave, "cited": 2}]
    assert "Annual leave" in cli("inspect", "--usage").out
    assert cli("inspect", "--usage", "--since", "2999-01-01", "--json").json["questions"] == 0


def test_a_digest_has_what_was_added_or_edited_and_not_what_was_only_imported(
    cli, home, notes, pages
):
    def edited(days_ago, *files):
        for file in files:
            os.utime(file, (time.time() - days_ago * DAY,) * 2)

    edited(30, *notes.iterdir())
    pages()
    assert cli("digest", "--json").json == {"items": []}
    with closing(sqlite3.connect(home / "catalog.sqlite")) as db, db:
        then = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-9 days')"
        db.execute(f"UPDATE documents SET added_at = {then}, indexed_at = {then}")
        db.execute(f"UPDATE runs SET started = {then}, finished = {then}")
    # An edit from before the period counts if no sync had seen it by then.
    (notes / "leave.md").write_text(LEAVE.replace("15", "20"))
    edited(8, notes / "leave.md")
    pages(new="# Badges\n\nCollect yours at the desk.")
    items = cli("digest", "--json").json["items"]
    changes = [(item["title"], item["source"], item["change"]) for item in items]
    assert changes == [("Badges", "notes", "added"), ("Annual leave", "notes", "updated")]
    later = datetime.now(UTC) + timedelta(days=2)
    assert "Nothing has changed" in cli("digest", "--since", f"{later:%Y-%m-%d}").out


def test_a_curator_sees_no_private_gap_unless_its_asker_voted(cli, home, services):
    slack, ann, general = services.slack, services.ann, services.general
    bo, leads = slack.add_user("Bo"), slack.add_channel("leads", private=True, members=[ann])
    slack.post(general, ann, "Good morning.")
    slack.post(leads, ann, "Good evening.")
    services.configure(chat='private_channels = ["leads"]', rest='[search]\nentailment = "none"')
    cli("sync")
    with Services(Home.at(home)) as opened:

        def gaps(viewer):
            return {question for gap in find_gaps(opened, viewer) for question in gap.questions}

        places = {"zebra?": general, "yak?": leads, "xerus?": None, "walrus?": None}
        ids = {
            q: opened.ask(q, viewer=Viewer(ann, at), origin="slack").id for q, at in places.items()
        }
        opened.journal.vote(ids["yak?"], bo, False)
        opened.journal.vote(ids["walrus?"], ann, False)
        assert gaps(Viewer(bo)) == {"zebra?", "walrus?"}
        cli("faq", "add", "Zebra?", "--answer", "A striped horse.")
        assert gaps(Viewer.operator()) == {"yak?", "xerus?", "walrus?"}


def test_doctor_names_a_missing_scope_and_names_that_match_nothing(cli, home, services):
    services.configure(rest='[bot]\ncurators = ["Ann", "Nobody"]\nlisten = ["#general", "#hlep"]')
    with (home / ".env").open("a") as tokens:
        tokens.write(f"SLACK_APP_TOKEN={services.slack.app_token}\n")
    services.slack.scopes = set(manifest()["oauth_config"]["scopes"]["bot"]) - {"im:write"}
    services.notion.add_page("Parking", "Staff park on level B3.")
    cli("sync")
    result = cli("doctor", "--json")
    warnings = " ".join(c["detail"] for c in result.json["checks"] if c["outcome"] == "warning")
    assert result.status == 0 and all(
        word in warnings for word in ("im:write", "Nobody in", "#hlep")
    )
    assert "Ann" not in warnings and "#general" not in warnings
