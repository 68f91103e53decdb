import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import (
    TraceServiceServicer,
    add_TraceServiceServicer_to_server,
)

from sunbae.reports.evaluation import contains_words
from tests.standins.chat import Chat, plan
from tests.standins.server import Loopback, Response

QUESTION = "How many days of annual leave do I get?"
RIGHT = "You get 15 days of annual leave. [E1]"
PLAN = plan(("search_document", "Find the leave policy"))
ARGS = '{"query": "annual leave"}'


@pytest.fixture
def chat(cli, home, notes):
    cli("add", notes)
    with Chat(RIGHT) as server, (home / "sunbae.toml").open("a", buffering=1) as settings:
        settings.write(f'\n[llm]\nbase_url = "{server.base_url}"\nmodel = "m"\n')
        settings.write('check.model = "none"\n')
        yield server


@pytest.mark.parametrize(
    ("typed", "flags", "status"),
    [
        ("y\n", [], "answered"),
        ("", ["--yes"], "answered"),
        ("what?\nn\n", [], "cancelled"),
        ("", [], "cancelled"),
    ],
)
def test_a_plan_is_shown_and_runs_only_if_approved(cli, chat, typed, flags, status):
    chat.replies = [PLAN, ARGS, RIGHT]
    result = cli("ask", QUESTION, "--plan", "--json", *flags, stdin=typed)
    assert result.err.startswith("Plan:\n1. search_document: Find the leave policy")
    assert (result.status, result.json["status"]) == (0, status)
    assert len(result.json["steps"]) == (status == "answered")


def test_a_plan_can_be_edited(cli, chat):
    chat.replies = [PLAN, ARGS, '{"page_id": "E1"}', RIGHT]
    typed = "e\nshred: it all\n\ne\n1\nread_document: Read it\n\ny\n"
    result = cli("ask", QUESTION, "--plan", "--json", stdin=typed)
    assert "there is no tool shred" in result.err
    assert [step["tool"] for step in result.json["steps"]] == ["search_document", "read_document"]


def test_a_plan_is_written_to_a_file_and_run_from_it(cli, chat, tmp_path):
    chat.replies = [PLAN, ARGS, RIGHT]
    written = cli("ask", QUESTION, "--plan-only")
    assert written.json == {"question": QUESTION, **json.loads(PLAN)}
    (file := tmp_path / "plan.json").write_text(json.dumps(written.json, indent=2), "utf-16")
    answer = cli("ask", "--plan-file", file, "--json").json
    assert (answer["mode"], answer["usage"]["calls"]) == ("plan", 2)
    file.write_text('{"steps": [{"tool": "shred", "goal": "x"}]}')
    refused = cli("ask", QUESTION, "--plan-file", file)
    assert refused.status == 2 and "no tool shred" in refused.err


def test_chat_and_ask_share_a_thread(cli, chat):
    result = cli("chat", "--thread", "t", stdin=f"{QUESTION}\n\nand then?\n/exit\nnever\n")
    assert (result.status, result.out.count("[1] Annual leave")) == (0, 2)
    cli("ask", "really?", "--thread", "t")
    assert all(f"Colleague: {text}" in chat.prompt(2) for text in (QUESTION, "and then?"))


def test_trace_shows_the_latest_question_or_a_named_one_without_secrets(
    cli, chat, home, monkeypatch
):
    assert cli("trace").status == 1
    monkeypatch.setenv("NOTION_TOKEN", "a-very-secret-value")
    first = cli("ask", f"{QUESTION} a-very-secret-value", "--json").json
    cli("ask", "주차는 어떻게 해?", "--model", "none")
    assert cli("trace").out.startswith("주차는 어떻게 해?")
    shown = cli("trace", first["id"][:8], "--full").out
    assert all(text in shown for text in ("tool search_document", "model step", "You are Sunbae"))
    assert len(cli("trace", "--list", "--json").json["questions"]) == 2
    stored = b"".join(file.read_bytes() for file in home.glob("journal.sqlite*"))
    assert b"very-secret" not in stored + chat.requests[0].body


class Receiver(Loopback):
    def __init__(self):
        self.requests = []

    def respond(self, request):
        self.requests.append(request)
        return Response(b"", headers={"Content-Type": "application/x-protobuf"})


@pytest.mark.parametrize("with_text", [True, False])
def test_spans_reach_an_otlp_receiver(cli, chat, home, with_text):
    with Receiver() as receiver:
        (home / ".env").write_text(
            f"OTEL_EXPORTER_OTLP_ENDPOINT={receiver.url}/api/public/otel\n"
            "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic cGs6c2s=\n"
            f"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT={with_text}\n"
        )
        cli("ask", QUESTION)
    (request,) = receiver.requests
    assert request.path == "/api/public/otel/v1/traces"
    assert request.headers["Authorization"] == "Basic cGs6c2s="
    *children, root = (
        ExportTraceServiceRequest.FromString(request.body).resource_spans[0].scope_spans[0].spans
    )
    assert [s.name for s in children] == ["tool search_document", "model step", "check answer"]
    assert {span.parent_span_id for span in children} == {root.span_id}
    counts = {a.key: a.value.int_value for a in children[1].attributes}
    assert counts["gen_ai.usage.input_tokens"] == 100
    assert (b"annual leave" in request.body) is with_text


def test_spans_reach_a_receiver_over_grpc(cli, chat, home):
    received = []

    class Collector(TraceServiceServicer):
        def Export(self, request, context):
            received.append((request, dict(context.invocation_metadata())))
            return ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    add_TraceServiceServicer_to_server(Collector(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    (home / ".env").write_text(
        f"OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:{port}\n"
        "OTEL_EXPORTER_OTLP_PROTOCOL=grpc\n"
        "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic cGs6c2s=\n"
    )
    try:
        cli("ask", QUESTION)
    finally:
        server.stop(None).wait()
    ((request, headers),) = received
    assert request.resource_spans[0].scope_spans[0].spans[-1].name == "ask"
    assert headers["authorization"] == "Basic cGs6c2s="


def test_eval_scores_sources_words_and_declining(cli, chat, notes, tmp_path):
    cases = [
        {"question": QUESTION, "sources": [(notes / "leave.md").as_uri()], "words": ["15"]},
        {"question": QUESTION, "sources": "주차장 이용 안내", "words": 5, "remarks": "ours"},
        {"question": "Who painted the Sistine Chapel?", "sources": []},
    ]
    (file := tmp_path / "q.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, cases)))
    chat.replies = [RIGHT, RIGHT, "NOT FOUND"]
    report = cli("eval", file, "--json").json
    assert [score["right"] for score in report["questions"]] == [True, False, True]
    shares = [report["summary"][name] for name in ("right_source", "has_words", "declined")]
    assert shares == [0.5, 0.5, 1] and report["questions"][0]["tokens"] == 110
    assert "declined      100%" in cli("eval", file, "--model", "none").out


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ('{"question": "a"}\n{"question": ', "line 2, is not JSON"),
        ('{"question": "a"}\n\n{"qestion": "b"}', "line 3: qestion is not a field; did you mean"),
        ('["a"]', "not an object"),
        ("", "no questions"),
        ('{"a":' * 100_000, "too deep"),
    ],
    ids=["cut", "misspelt", "list", "empty", "deep"],
)
def test_a_wrong_file_of_questions_is_refused_before_any_is_asked(cli, tmp_path, text, sentence):
    (file := tmp_path / "q.jsonl").write_text(text)
    result = cli("eval", file)
    assert result.status == 2 and sentence in result.err


@pytest.mark.parametrize(
    ("answer", "words", "found"),
    [
        ("3만 원입니다. [1]", "30,000", True),
        ("It is 150. [1]", "15|1", False),
        ("It is 150.\n[1]", "1", False),
        ("지하2층", "지하 2층", True),
        ("Twelve WEEKS", "12 weeks|twelve weeks", True),
        ("I know.", "no", False),
    ],
)
def test_expected_words_are_matched_by_value(answer, words, found):
    assert contains_words(answer, words) is found
