"""What Slack and Notion really do, and `doctor`'s view of them. All of it is fiction."""

import pytest
from notion_client import helpers

from ingest.notion.api.client import NotionApi
from ingest.notion.settings import NotionSettings
from sunbae.bot.blocks import notification_text, rich_text
from sunbae.bot.formatting import mrkdwn
from tests.conftest import ROOT
from tests.standins.chat import Chat, function_call
from tests.standins.embeddings import Embeddings
from tests.standins.providers import api_error, gemini, luna
from tests.standins.server import Response
from tests.standins.slack_bot import shown_text
from tests.sunbae.serving import QUESTION, RIGHT, served

LIMITED = Response({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": 1})


@pytest.fixture(scope="module")
def company(tmp_path_factory, loaded_models):
    with served(tmp_path_factory.mktemp("bot"), "[serve]\nquestions_per_minute = 1000") as own:
        yield own


@pytest.fixture
def slack(company):
    company.chat.replies = [RIGHT]
    company.slack.heal()
    return company.slack


def only_answer(company, question=QUESTION):
    event = company.slack.say(company.mina, question)
    (message,) = company.slack.answer(event)
    return message


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    ("method", "fault", "times"),
    [
        ("chat.update", LIMITED, 1),
        ("chat.update", 503, 1),
        ("chat.update", 0, 1),
        ("chat.update", 500, 99),
        ("chat.update", "cant_update_message", 99),
        ("chat.stopStream", "internal_error", 1),
        ("chat.postMessage", LIMITED, 1),
    ],
    ids=["429", "503", "dropped", "500 for good", "refused", "stream stays open", "429 on post"],
)
def test_an_answer_arrives_once_and_whole(company, slack, streams, method, fault, times):
    if not streams:
        slack.fail("chat.startStream", "not_allowed")
    # The fault begins once the steps are shown, so that it meets the call with the answer.
    company.chat.replies = [lambda body: slack.fail(method, fault, times=times) or RIGHT]
    assert shown_text(only_answer(company)).startswith("You get 15 days of annual leave. [1]")


def test_a_message_that_arrives_despite_an_error_is_not_posted_again(company, slack, monkeypatch):
    def post_and_fail(args, post=slack._api_chat_postMessage):
        post(args)
        return {"ok": False, "error": "internal_error"}

    slack.fail("chat.startStream", "not_allowed")
    monkeypatch.setattr(slack, "_api_chat_postMessage", post_and_fail)
    assert "15 days" in shown_text(only_answer(company))


def test_a_long_korean_answer_replaces_the_steps_with_its_emphasis(company, slack):
    sentence = "주차는 **지하 3층**을 이용하시면 되고, 자세한 내용은 안내를 참고하세요. [E1]"
    company.chat.replies = ["\n".join([sentence] * 12) + "\n\n" + "감사합니다. " * 170]
    message = only_answer(company, "주차는 어떻게 해?")
    assert shown_text(message).count("지하 3층을") == 12 and "*" not in shown_text(message)
    assert len(shown_text(message).encode()) > 3000
    assert {"type": "text", "text": "지하 3층", "style": {"bold": True}} in inline(
        message["blocks"][0]
    )


def inline(block):
    return [element for part in block["elements"] for element in part["elements"]]


@pytest.mark.parametrize(
    ("markdown", "bold"),
    [("**18일**입니다", "18일"), ("**연차(PTO)**는", "연차(PTO)"), ("답은**(가)**입니다", "(가)")],
)
def test_emphasis_that_touches_a_particle_is_bold_and_shows_no_asterisk(markdown, bold):
    elements = inline(rich_text(mrkdwn(markdown)))
    assert [e["text"] for e in elements if e.get("style") == {"bold": True}] == [bold]
    plain = markdown.replace("*", "")
    assert "".join(e["text"] for e in elements) == notification_text(mrkdwn(markdown)) == plain


def test_a_documents_own_marks_stay_text():
    block = rich_text(mrkdwn("a\\*b\\* \ue000 <!here> <@U1> &amp;lt;\n\n> quoted\n\n```\n*x*\n```"))
    kinds = [part["type"].removeprefix("rich_text_") for part in block["elements"]]
    assert kinds == ["section", "quote", "preformatted"]
    assert all(element.keys() == {"type", "text"} for element in inline(block))
    assert shown_text({"blocks": [block]}).startswith("a*b*  <!here> <@U1> &lt;")


def test_a_notification_is_cut_to_what_an_update_takes():
    text = notification_text("가" * 1290 + " <https://example.com/a|label> " + "나" * 900)
    assert len(text.encode()) <= 4000 and text.count("<") == text.count(">")


@pytest.mark.parametrize(
    ("method", "fault", "after", "status"),
    [
        ("auth.test", 503, 0, 1),
        ("auth.test", 503, 1, 1),
        ("auth.test", "internal_error", 0, 1),
        ("auth.test", "invalid_auth", 0, 2),
        ("apps.connections.open", 503, 0, 1),
        ("apps.connections.open", "invalid_auth", 0, 2),
    ],
)
def test_an_outage_at_the_start_exits_so_that_serve_is_restarted(
    cli, home, services, method, fault, after, status
):
    with (home / ".env").open("a") as tokens:
        tokens.write(f"SLACK_APP_TOKEN={services.slack.app_token}\n")
    services.slack.fail(method, fault, after=after)
    result = cli("serve", "--port", 0)
    assert result.status == status and len(result.err.splitlines()) == 1


def test_guests_get_a_manifest_without_the_agent_feature(cli, services):
    assert '"agent_view"' in cli("init").out and '"agent_view"' not in cli("init", "--guests").out
    services.configure(rest="[access]\nguests = true")
    assert '"agent_view"' not in cli("init").out and "init --guests" in cli("doctor").out


@pytest.mark.parametrize(
    "answer",
    [
        {"object": "user", "type": "person"},
        {"object": "user", "type": "bot", "bot": {"owner": {"type": "user"}}},
        Response(
            {"object": "error", "status": 403, "code": "restricted_resource", "message": ""}, 403
        ),
    ],
)
def test_a_personal_token_syncs_nothing_unless_the_settings_accept_it(cli, services, answer):
    notion = services.notion
    shared = notion.add_page("Parking", "Staff park on level B3.")
    notion.add_page("Diary", "A private quokka.")
    assert "`personal_token = true`" not in cli("init").out
    notion.own_user = answer
    assert cli("sync", "wiki").status == 2 and cli("dump").lines == []
    assert all("`personal_token = true`" in cli(command).out for command in ("init", "doctor"))
    for setting, count in ((f'roots = ["{notion.link(shared)}"]', 1), ("personal_token = true", 2)):
        services.configure(wiki=setting)
        assert cli("sync", "wiki").status == 0 and len(cli("dump").lines) == count
        assert "The token is a personal one" in cli("doctor").out


@pytest.mark.parametrize("version", [None, "2026-12-01"])
def test_rows_have_their_properties_at_the_pinned_version(cli, services, monkeypatch, version):
    notion = services.notion
    notion.add_row(notion.add_database("Tasks", {"Owner": "rich_text"}), "Paint", Owner="quokka")
    if version:
        monkeypatch.setattr("ingest.notion.api.client.VERSION", version)
    cli("sync", "wiki")
    assert ("quokka" in cli("dump").out) == (version is None)
    assert ("only their title" in cli("doctor", "--live").out) == (version is not None)


def test_the_notion_stand_ins_objects_are_whole_by_the_sdks_own_checks(services):
    notion = services.notion
    page, database = notion.add_page("Parking", "Level B3."), notion.add_database("Tasks")
    api = NotionApi(NotionSettings(base_url=notion.url, requests_per_minute=6000), notion.token)
    assert helpers.is_full_page(api.get(f"pages/{page}"))
    assert helpers.is_full_database(api.get(f"databases/{database}"))
    assert helpers.is_full_data_source(api.get(f"data_sources/{notion.data_source(database)}"))
    assert helpers.is_full_user(api.get(f"users/{notion.author}"))
    assert helpers.is_full_block(api.get(f"blocks/{page}/children")["results"][0])
    api.close()


def llm(chat, more=""):
    return f'[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"\n{more}\n'


@pytest.mark.parametrize(
    ("chat", "outcome", "detail"),
    [
        (Chat(luna("OK")), "ok", "m answers"),
        (Chat("OK", shutdown_date="2027-01-14"), "warning", "2027-01-14; set [llm] model"),
        (Chat(api_error(404, "It is retired")), "failed", "set [llm] model"),
        (Chat("OK", window=4096), "failed", "OLLAMA_CONTEXT_LENGTH=8192"),
    ],
)
def test_doctor_knows_a_reasoning_a_retired_and_a_cramped_model(cli, home, chat, outcome, detail):
    with chat:
        (home / "sunbae.toml").write_text(llm(chat))
        checks = cli("doctor", "--json").json["checks"]
    last = [check for check in checks if check["name"] == "chat model"][-1]
    assert last["outcome"] == outcome and detail in last["detail"]


@pytest.mark.parametrize("indexes", ["none", "all but 0"])
def test_vectors_without_an_index_go_by_their_position(cli, home, notes, embedder, indexes):
    with Embeddings(embedder, indexes) as endpoint:
        (home / "sunbae.toml").write_text(endpoint.settings)
        assert cli("add", notes).status == 0
        assert (
            cli("search", "where do cars go?", "--json").json["hits"][0]["title"].startswith("주차")
        )


def test_the_docs_give_langfuse_the_header_that_it_needs():
    assert "x-langfuse-ingestion-version=4" in (ROOT / "docs" / "answers.md").read_text()


@pytest.fixture
def filled(services, home):
    notion, slack = services.notion, services.slack
    notion.add_row(notion.add_database("Quokka table", {"Quokka": "number"}), "Quokka", Quokka=1)
    notion.advance(days=1)
    page = notion.add_page("Quokka page", "Quokka text.")
    notion.attach(page, "quokka.txt", b"Quokka file.")
    notion.comment(page, "Quokka comment.")
    file = slack.add_file("quokka.txt", "Quokka file.")
    thread = slack.post(services.general, services.ann, "Quokka message.", files=[file])
    slack.reply(services.general, thread, services.ann, "Quokka reply.")
    slack.add_canvas("Quokka canvas", "Quokka.", channels=[services.general])
    with Chat(gemini(function_call("look_up", word="parking"), "Level B3.")) as services.chat:
        services.configure(rest=llm(services.chat, "function_calling = true"))
        yield services


def test_a_live_check_makes_every_reading_call_of_a_sync_and_changes_nothing(cli, filled):
    result = cli("doctor", "--live", "--json")
    assert {check["outcome"] for check in result.json["checks"]} == {"ok"} and result.status == 0
    probed = {call.method for call in filled.slack.log}
    assert cli("dump").lines == [] and not any(name.startswith("chat.") for name in probed)
    assert len(filled.chat.requests) == 2 and result.out.count("download: as expected") == 2
    cli("sync")
    assert {call.method for call in filled.slack.log} == probed


def test_a_live_check_says_what_differs_and_nothing_of_the_company(cli, filled):
    notion, slack = filled.notion, filled.slack
    slack.channels[filled.general]["is_private"] = "quokka"
    slack.fail("conversations.replies", "not_allowed_token_type")
    notion.fail("comments", 403, message="Quokka may not.")
    notion.append(list(notion.objects)[-1], {"type": "hologram", "hologram": {}})
    del notion.objects[list(notion.objects)[-1]]["url"]
    filled.chat.replies = [api_error(400, "Quokka is not allowed.", code="policy_violation")]
    result = cli("doctor", "--live")
    differences = (
        "channel.is_private is a str, not bool",
        "conversations.replies: not_allowed_token_type",
        "GET comments: HTTP 403 restricted_resource",
        "GET pages/{id}: url is missing",
        "Unknown block types: hologram",
        "HTTP 400 policy_violation",
    )
    assert result.status == 1 and [text for text in differences if text not in result.out] == []
    private = ("quokka", "127.0.0.1", "wiki", "general", notion.token, slack.token, filled.ann)
    assert [word for word in private if word.lower() in (result.out + result.err).lower()] == []
