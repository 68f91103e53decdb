import pytest

from agent.journal.record import Reliance
from index.curation.sentences import sentences_of
from sunbae.learning.changes import ChangeFinder
from tests.documents import page
from tests.standins.chat import Chat, citing, verdicts
from tests.standins.server import Response
from tests.sunbae.learning.conftest import LEAVE

QUESTION = "How many days of annual leave do I get?"
WAS = "Everyone gets 15 days of annual leave, paid at 30,000 won a day."
OTHER = "Sick leave is 10 days."


@pytest.mark.parametrize(
    ("text", "now"),
    [
        (f"{WAS}\n\nSick leave is 12 days.", None),
        (f"1. **Everyone** gets [15 days](https://x.example) of annual\nleave{WAS[37:]}", None),
        ("All staff have fifteen days of annual leave, with 30000 won for each day.", None),
        ("Everyone gets 15 days of annual leave. It is paid at 30,000 won a day.", None),
        ("연차는 모두 15일이고, 하루에 3만 원이 지급됩니다.", None),
        (WAS.replace("15", "115"), WAS.replace("15", "115")),
        (WAS.replace("15 days", "15 weeks"), WAS.replace("15 days", "15 weeks")),
        (WAS.replace("15", "10") + " Sick leave is 15 days.", WAS.replace("15", "10")),
        ("Annual leave is unlimited for everyone.", "Annual leave is unlimited for everyone."),
        (OTHER, ""),
        (f"{OTHER} The kitchen has a new coffee machine.", ""),
    ],
)
def test_without_a_judge_only_a_figure_or_a_removal_is_a_correction(index, text, now):
    digests = frozenset(s.digest for s in sentences_of(page("Leave", WAS, OTHER)))
    finder = ChangeFinder(index, page("Leave", text))
    change = finder.find(Reliance("id", "url", (WAS,), digests), None)
    assert (change and (change.was, change.now)) == (None if now is None else (WAS, now))


def corrections(cli):
    return cli("inspect", "--corrections", "--json").json["corrections"]


def test_a_quoted_answer_is_listed_while_its_source_says_otherwise(cli, pages):
    (leave,) = pages(leave=LEAVE)
    id = cli("ask", QUESTION, "--json").json["id"]
    pages(leave=LEAVE.replace("Ask your team lead", "Ask 2 leads"))
    assert corrections(cli) == []
    pages(leave=LEAVE.replace("15", "20"))
    (found,) = corrections(cli)
    assert (found["id"], found["question"], found["url"]) == (id, QUESTION, leave)
    assert ("15 days" in found["was"], "20 days" in found["now"]) == (True, True)
    pages(leave=LEAVE)
    assert corrections(cli) == []
    pages(leave=None)
    assert "Now: (removed)" in cli("inspect", "--corrections").out


def test_the_judge_tells_a_new_meaning_from_a_rewording_and_is_asked_once(cli, home, pages):
    pages()
    written = citing("Your team lead approves it.", "Ask your team lead")
    with Chat(written, verdicts(("E1", "Ask your team lead"))) as chat:
        with (home / "sunbae.toml").open("a") as settings:
            settings.write(f'[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"\n')
        answer = cli("ask", "Whom do I ask for annual leave?", "--json").json
        assert [s["text"] for s in answer["supports"]] == ["Ask your team lead in the HR portal."]

        def after(sentence, reply):
            pages(leave=LEAVE.replace("Ask your team lead", sentence).replace("15", "16"))
            chat.replies, chat.requests = [reply], []
            return [found["now"] for found in corrections(cli)]

        assert after("Request it from your team lead", verdicts(("E1", "your team lead"))) == []
        # A judge that fails is asked again the next time.
        assert after("Ask your director", Response({"error": {"message": "no"}}, 400)) == []
        chat.replies, chat.requests = [verdicts("contradicted")], []
        for _ in range(2):
            assert [found["now"] for found in corrections(cli)] == [
                "Ask your director in the HR portal."
            ]
        assert len(chat.requests) == 1
