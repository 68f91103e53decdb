import json
import shutil

import pytest
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.llms.openai_like import OpenAILike

import sunbae
from sunbae.reports.evaluation import contains_words
from tests.conftest import ROOT, SMALL_MODEL
from tests.standins.chat import Chat

SAMPLE = ROOT / "data" / "sample"


def test_the_sample_company_answers_its_questions(cli, home):
    (home / "sunbae.toml").write_text('[search.glossary]\n"연차" = "annual leave"\n')
    assert cli("add", SAMPLE / "notion").status == 0
    assert cli("add", SAMPLE / "slack", "--workspace-url", "hanbit-fiction.slack.com").status == 0
    assert cli("add", SAMPLE / "code").status == 0
    texts = {line["id"]: line["text"] for line in cli("dump").lines}
    questions = map(json.loads, (SAMPLE / "questions.jsonl").read_text().splitlines())
    with sunbae.open() as app:
        for question in filter(lambda question: question["sources"], questions):
            assert texts.keys() >= set(question["sources"])
            held = " ".join(texts[id] for id in question["sources"])
            assert all(contains_words(held, words) or words in held for words in question["words"])
            found = {hit.id for hit in app.search(question["question"], k=10)}
            assert found & set(question["sources"]), question["question"]
        assert app.ask("주차는 어떻게 해?").sources[0].title == "주차장 이용 안내"
        assert [source.failed for source in app.coverage()] == [0, 0, 0]
        steps = app.ask("Where do we compute refunds, why like that, and who approves one?").steps
        found = "".join(step.observation for step in steps)
        assert all(text in found for text in ("refunds.py", "divides by 30"))
        assert app.search("환불 승인", kind="page")[0].title == "요금제와 환불"
        assert app.sync().exit_status == 0


def test_the_retriever_works_in_a_stock_query_engine(cli, notes):
    cli("add", notes)
    with sunbae.open() as app, Chat("Fifteen.") as chat:
        llm = OpenAILike(model="m", api_base=chat.base_url, api_key="none", is_chat_model=True)
        engine = RetrieverQueryEngine.from_args(app.as_retriever(k=1), llm=llm)
        response = engine.query("How much leave?")
    assert "15 days of annual leave" in chat.prompt(0)
    assert response.source_nodes[0].metadata["url"] == (notes / "leave.md").as_uri()


@pytest.mark.parametrize("zipped", [False, True])
def test_real_exports_are_added_and_answered_from(cli, home, shared, tmp_path, zipped):
    # Both are in English, and the default model would take two minutes over them.
    (home / "sunbae.toml").write_text(f'[embedding]\nmodel = "{SMALL_MODEL}"\n')
    exports = [shared / "notion/export-en-blendle/export", shared / "slack/houston-datavis"]
    if zipped:
        exports = [shutil.make_archive(tmp_path / path.name, "zip", path) for path in exports]
    notion, slack = (cli("add", path, "--json").json["sources"][0] for path in exports)
    assert (notion["added"], notion["failed"], slack["failed"]) == (50, 0, 0)
    assert (notion["name"], slack["name"]) == ("notion-export", "slack-export")
    answer = cli("ask", "How many days of holiday do I get?", "--json").json
    assert answer["sources"][0]["url"].startswith("https://www.notion.so/")
