import sqlite3
from contextlib import closing
from threading import Event, Thread, current_thread

import pytest

import sunbae
from index.curation import matching
from sunbae.app import Sunbae
from sunbae.home import Home
from sunbae.learning import marks
from sunbae.learning.curators import Curator
from sunbae.learning.verified import add_answer
from sunbae.serve.server import load_models
from sunbae.services import Services
from tests.standins.chat import Chat
from tests.standins.slack_bot import until
from tests.sunbae.learning.conftest import LEAVE
from tests.sunbae.serving import on_disk

QUESTION = "How many days of annual leave do I get?"


def add(cli, *sources, question=QUESTION, answer="You get 15 days, says zebrafish."):
    options = [part for source in sources for part in ("--source", source)]
    return cli("faq", "add", question, "--answer", answer, *options, "--json").json["id"]


def mode(cli, question=QUESTION, *options):
    return cli("ask", question, "--json", *options).json["mode"]


def states(cli):
    return [answer["state"] for answer in cli("faq", "list", "--json").json["answers"]]


def test_the_same_question_gets_it_with_no_model_and_a_similar_one_does_not(
    cli, home, pages, entailment
):
    (leave,) = pages(leave=LEAVE)
    cli("faq", "add", QUESTION, "--answer", "15 days.", "--source", leave, "--by", "Mina")
    add(cli, question="법인카드는 어떻게 신청하나요?", answer="재무팀 포털에서 신청합니다.")
    with Chat("NOT FOUND") as chat, (home / "sunbae.toml").open("a") as settings:
        print(f'[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"', file=settings, flush=True)
        answer = cli("ask", "Hi! how many annual leave days do I have? thanks", "--json").json
        assert mode(cli, "How do I apply for a corporate card?") == "verified"
        assert not chat.requests
    assert answer["answer"].startswith("15 days. [1]\n\n✓ Verified by Mina on 20")
    assert (answer["mode"], answer["sources"][0]["url"]) == ("verified", leave)
    assert answer["supports"] == [{"source": 1, "text": "Everyone gets 15 days of annual leave."}]
    with sunbae.open(home) as app:
        for other in (
            "How many days of sick leave do I get?",
            "병가는 며칠이에요?",
            "How many days of annual leave do I get in 2031?",
            "법인카드 한도가 얼마예요?",
        ):
            assert app.ask(other, model="none").mode != "verified", other
        # Nor is it quoted in place of a page.
        assert not app.ask("법인카드 분실하면 어떻게 하나요?", model="none").sources


@pytest.fixture
def exact(home):
    """Only the very same words match, which needs no entailment model."""
    (home / "sunbae.toml").write_text('[search]\nentailment = "none"\n')


def test_it_goes_stale_with_its_sentence_and_not_with_its_page(cli, exact, pages):
    (leave,) = pages(leave=LEAVE)
    id = add(cli, leave)
    pages(leave=LEAVE.replace("HR portal", "new portal").replace("15 days", "**15 days**"))
    assert (states(cli), mode(cli, QUESTION.lower())) == (["current"], "verified")

    pages(leave=LEAVE.replace("15", "20"))
    assert (states(cli), mode(cli)) == (["stale"], "quotes")
    assert "zebrafish" not in cli("search", QUESTION, "--json").out
    assert cli("faq", "confirm", id, "--answer", "You get 20 days.", "--also", "연차?").status == 0
    answer = cli("ask", "연차", "--json").json["answer"]
    assert answer.startswith("You get 20 days.") and "확인한 답변입니다" in answer

    pages(leave=None)
    assert states(cli) == ["stale"] and "is gone" in cli("faq", "confirm", id).err
    assert cli("faq", "remove", id, "--json").json == {"id": id} and states(cli) == []


def test_one_with_no_source_lasts_six_months(cli, home, exact, pages):
    pages()
    id = add(cli)
    for days, state in ((180, "current"), (185, "stale")):
        with closing(sqlite3.connect(home / "catalog.sqlite")) as db, db:
            then = f"strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-{days} days')"
            db.execute(f"UPDATE verified_answers SET verified_at = {then}")
        assert states(cli) == [state] and (mode(cli) == "verified") == (state == "current")
    cli("faq", "confirm", id)
    assert mode(cli) == "verified"


def test_it_survives_a_new_import_and_a_backup_but_not_forget(cli, home, exact, pages, tmp_path):
    (leave,) = pages(leave=LEAVE)
    add(cli, leave)
    assert [s["name"] for s in cli("inspect", "--json").json["sources"]] == ["notes"]
    assert cli("inspect", "--verify").status == 0
    assert "faq list" in cli("remove", "notes").err and states(cli) == ["stale"]
    pages()
    cli("backup", tmp_path / "backup")
    cli("restore", tmp_path / "backup", "--home", tmp_path / "restored")
    assert mode(cli, QUESTION, "--home", tmp_path / "restored") == mode(cli) == "verified"
    cli("forget", leave)
    assert states(cli) == [] and not on_disk(home, "zebrafish")


def test_only_those_who_may_read_every_source_get_it(cli, services):
    slack, ann = services.slack, services.ann
    bo, leads = slack.add_user("Bo"), slack.add_channel("leads", private=True, members=[ann])
    ts = slack.post(leads, ann, "Annual leave rises to 15 days.")
    page = services.notion.add_page("Leave", "Everyone gets 15 days of annual leave.")
    services.configure(chat='private_channels = ["leads"]', rest='[search]\nentailment = "none"')
    cli("sync")
    id = add(cli, services.notion.link(page), f"slack:{leads}:{ts}")

    def sees(user):
        with sunbae.open() as app:
            is_given = app.ask(QUESTION, as_user=user).mode == "verified"
            hits = app.search("zebrafish", as_user=user)
            assert is_given == any(hit.id == f"verified:{id}" for hit in hits)
            return is_given

    assert sees(ann) and not sees(bo)
    slack.members[leads] = [bo]
    cli("sync")
    assert sees(bo) and not sees(ann)


def test_bad_input_is_refused_and_a_secret_is_masked(cli, home, exact, pages):
    pages()
    for arguments, cause in (
        ((" ", "--answer", "A"), "question is empty"),
        ((QUESTION, "--answer", "x" * 3001), "over 3,000"),
        ((QUESTION, "--answer", "A", "--source", "https://example.com"), "Nothing in the index"),
    ):
        refused = cli("faq", "add", *arguments)
        assert refused.status == 2 and cause in refused.err
    assert cli("faq", "confirm", "nothing").status == 2 and states(cli) == []
    token = "xoxb-" + "1234567890-1234567890123-" + "abcdefghijklmnopqrstuvwx"
    id = add(cli, answer=f"Use {token}")
    assert not on_disk(home, token)
    refused = cli("faq", "add", "Q?", "--answer", "A", "--source", f"verified:{id}")
    assert "is a verified answer itself" in refused.err


def test_no_curator_or_asker_waits_for_the_first_download(home, pages, entailment, monkeypatch):
    (leave,) = pages(leave=LEAVE)
    loaders, downloaded, stop, open_model = [], Event(), Event(), matching.open_entailment

    def download(name):
        loaders.append(current_thread())
        assert downloaded.wait(60)
        return open_model(name)

    monkeypatch.setattr(matching, "open_entailment", download)
    monkeypatch.setattr(matching, "_WAIT_SECONDS", 0)
    reworded = "how many annual leave days do I have?"
    with Services(Home(home)) as services:
        app, curator = Sunbae(services), Curator.operator(services.index.catalog, None)
        server = Thread(target=load_models, args=(services.searcher, stop))
        server.start()
        try:
            add_answer(services, curator, QUESTION, "15 days.", [leave])
            marks.pin(services, curator, leave, "How do I request leave?")
            assert until(lambda: loaders) == [server]
            assert [app.ask(text).mode for text in (QUESTION, reworded)] == ["verified", "quotes"]
            downloaded.set()
            until(lambda: app.ask(reworded).mode == "verified")
        finally:
            downloaded.set(), stop.set(), server.join()
    assert loaders == [server]
