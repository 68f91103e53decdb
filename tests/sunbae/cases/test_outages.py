"""Nothing stalls when a dependency hangs or fails. Waits are bounded only loosely here."""

import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from urllib.parse import urlsplit

import httpx
import pytest
from filelock import FileLock

import sunbae
from index.deadline import CallStopped, DeadlineExceeded, call_within
from ingest.git.repository import GitTimeout, Repository
from sunbae.questions.queue import QuestionQueue
from tests.standins.chroma import ChromaServer
from tests.standins.embeddings import Embeddings
from tests.standins.slack_bot import until
from tests.sunbae.serving import QUESTION, RIGHT, served


@pytest.fixture(scope="module")
def company(tmp_path_factory, loaded_models):
    settings = 'size = "large"\n[serve]\nworkers = 1\nquestions_per_minute = 1000'
    with served(tmp_path_factory.mktemp("outages"), settings) as own:
        yield own


@pytest.fixture
def short_budget(company, monkeypatch):
    agent = company.services.agent
    monkeypatch.setitem(vars(agent.settings), "max_seconds", 2)


def ask(company):
    return httpx.post(f"{company.url}/api/ask", json={"question": QUESTION}, timeout=40)


@pytest.mark.parametrize("fault", ["hanging", "dripping"])
def test_every_asker_gets_quotes_or_a_refusal_from_a_model_that_never_finishes(
    company, short_budget, fault
):
    company.chat.replies, company.chat.received = [RIGHT], 0
    with getattr(company.chat, fault)(), ThreadPoolExecutor(8) as pool:
        replies = [pool.submit(ask, company) for _ in range(8)]
        assert httpx.get(f"{company.url}/api/search?q=leave", timeout=40).json()["hits"]
        replies = [reply.result() for reply in replies]
    answers = [reply.json() for reply in replies if reply.status_code != 429]
    assert answers and all(a["mode"] == "quotes" and "15 days" in a["answer"] for a in answers)
    # Time in the queue counts, so most of them never reach the model.
    assert company.chat.received < 8


@pytest.mark.parametrize("path", ["ask", "ask/stream"])
def test_a_question_ends_when_its_client_hangs_up(company, path):
    def connect():
        body, address = json.dumps({"question": QUESTION}), urlsplit(company.url)
        client = socket.create_connection((address.hostname, address.port))
        head = f"POST /api/{path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {len(body)}"
        client.sendall(f"{head}\r\nContent-Type: application/json\r\n\r\n{body}".encode())
        return closing(client)

    chat, queue = company.chat, company.queue
    chat.replies, chat.received, chat.hung_up = [RIGHT], 0, 0
    with chat.dripping():
        with connect():
            until(lambda: chat.received)
            with connect():
                until(lambda: len(queue._entries) == 2)
            until(lambda: len(queue._entries) == 1)
        until(lambda: not queue._entries and chat.hung_up)
    assert chat.received == 1
    assert [q.status for q in company.services.journal.recent(2)] == ["cancelled"] * 2
    assert ask(company).json()["mode"] == "react"


def test_a_slack_that_hangs_holds_up_no_question_on_the_web(company):
    company.chat.replies = [RIGHT]
    with company.slack.hanging():
        event = company.slack.say(company.mina, QUESTION)
        until(lambda: company.queue._entries)
        assert "15 days" in ask(company).json()["answer"]
    assert "15 days" in company.slack.answer(event)[-1]["text"]


def test_a_question_gets_its_one_reply_once_a_failing_slack_is_back(company):
    slack = company.slack
    with slack.failing():
        before, event = slack.received, slack.say(company.mina, QUESTION)
        until(lambda: slack.received >= before + 4)
    assert len(slack.answer(event)) == 1


def test_steady_questions_pause_a_sync_no_longer_than_it_works(monkeypatch):
    queue, waits = QuestionQueue(1, 10), []
    with queue.turn(queue.join("Ann", None, 60, Event())):
        monkeypatch.setattr(queue._changed, "wait_for", lambda _, seconds: waits.append(seconds))
        started = time.monotonic()
        for _ in range(80):
            queue.pause_for_questions()
        assert len(waits) == 80 and sum(waits) <= time.monotonic() - started


def test_with_a_chroma_server_stopped_search_answers_and_a_sync_stores_and_fails(
    cli, home, notes, tmp_path, monkeypatch
):
    with ChromaServer(tmp_path / "server") as chroma:
        (home / "sunbae.toml").write_text(f'[chroma]\nurl = "{chroma.url}"\n')
        cli("add", notes)
        (notes / "pay.md").write_text("Level two earns quokka coins.")
        with chroma.hanging(), monkeypatch.context() as patch:
            patch.setattr("index.store.chroma._SEARCH_SECONDS", 0.5)
            patch.setattr("index.store.chroma_connections._SERVER_SECONDS", 0.5)
            synced, found = cli("sync"), cli("search", "quokka", "--json").json
        assert synced.status == 1 and "Chroma cannot be used (no reply" in synced.err
        assert found["hits"][0]["title"] == "pay" and "catalog's own vectors" in found["notice"]
        assert [cli(*command).status for command in (["sync"], ["inspect", "--verify"])] == [0, 0]


def test_a_process_that_is_stuck_in_embedded_chroma_blocks_no_search(cli, home, notes, monkeypatch):
    cli("add", notes)
    monkeypatch.setattr("index.store.chroma._SEARCH_SECONDS", 0.2)
    with FileLock(home / "chroma.lock"), sunbae.open() as app:
        hits = app.search("holidays")
    assert hits[0].title == "Annual leave" and "Chroma is busy" in hits.notice


@pytest.mark.parametrize("fault", ["failing", "hanging", "dripping"])
def test_without_the_embedding_endpoint_search_and_ask_go_on_by_keywords(
    cli, home, notes, embedder, monkeypatch, fault
):
    with Embeddings(embedder) as endpoint:
        (home / "sunbae.toml").write_text(endpoint.settings)
        cli("add", notes)
        with getattr(endpoint, fault)(), monkeypatch.context() as patch:
            patch.setattr("index.embedding.remote._SEARCH_SECONDS", 1)
            found, asked = cli("search", "xylophone"), cli("ask", QUESTION, "--json")
        assert asked.status == 0, asked.err
        answer = asked.json
        assert found.status == 0 and "by keywords alone" in found.err
        assert "15 days" in answer["answer"] and "by keywords alone" in answer["notice"]
        assert cli("search", "leave", "--json").json["notice"] is None


def test_a_source_that_drips_ends_its_sync(cli, services, monkeypatch):
    monkeypatch.setattr("ingest.retry._ATTEMPT_SECONDS", 0.2)
    with services.slack.dripping():
        result = cli("sync", "chat")
    assert result.status == 1 and "no reply within" in result.err


def test_git_that_falls_silent_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr("ingest.git.repository._SILENT_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(GitTimeout):
        url = f"git://127.0.0.1:{silent.getsockname()[1]}/shop"
        Repository(tmp_path, os.environ).check_remote(url, None)


def test_a_call_gives_its_result_or_error_or_is_given_up():
    (stop := Event()).set()
    assert call_within(60, lambda: 7) == 7
    for error, arguments in (
        (ZeroDivisionError, (60, lambda: 1 / 0)),
        (DeadlineExceeded, (0, lambda: time.sleep(1))),
        (CallStopped, (60, lambda: time.sleep(1), stop)),
    ):
        with pytest.raises(error):
            call_within(*arguments)
