"""The judge within a question: what it is sent, and what its verdicts do to the answer."""

import json

import pytest

from tests.agent.company import LEAVE
from tests.standins.chat import chance_of, verdicts
from tests.standins.server import Response

QUESTION = "How many days of annual leave do I get?"
RIGHT, NEGATED = "You get 15 days [E1].", "You need not ask HR [E1]."
FOUND = ("E1", "Everyone gets 15 days")
SMALL = {"size": "small"}
YES = chance_of("Yes", 0.9)
FACT, CHAT = chance_of("Fact", 0.99, "Chat"), chance_of("Chat", 0.99, "Fact")


@pytest.fixture
def judged(converse):
    return lambda *replies, question=QUESTION, **more: converse(
        question, *replies, judged=True, **more
    )


def given(chat, number):
    return json.loads(chat.requests[number].json["messages"][1]["content"])


def test_a_strong_judge_costs_one_request_and_sees_only_claims_and_evidence(judged):
    draft = f"Thought: secret reasoning\nAnswer: {RIGHT} Hope that helps!"
    answer, chat = judged(draft, verdicts(FOUND, "no_claim"), instructions="Be a pirate.")
    assert answer.answer == "You get 15 days [1]. Hope that helps!"
    assert (answer.checked, answer.dropped, answer.usage.calls) == ("judge", 0, 2)
    assert [c["text"] for c in given(chat, 1)["claims"]] == ["You get 15 days.", "Hope that helps!"]
    assert given(chat, 1)["evidence"][0]["text"] == LEAVE.body
    assert not any(text in chat.prompt(1) for text in ("pirate", "secret", "search_document"))


@pytest.mark.parametrize("key", ["", " [E2]", " [E77]"])
def test_a_citation_goes_where_the_judge_found_the_words(judged, key):
    answer, _ = judged(f"You get 15 days.{key}", verdicts(FOUND))
    assert (answer.answer, answer.sources[0].id) == ("You get 15 days. [1]", LEAVE.id)


def test_what_only_the_asker_told_is_not_cited_to_a_page(judged):
    found = verdicts(("ASKER", "used 4"), FOUND)
    answer, _ = judged(f"You used 4 [E1]. {RIGHT}", found, question=f"I used 4. {QUESTION}")
    assert answer.answer == "You used 4. You get 15 days [1]."


def test_a_row_is_judged_with_its_headings_and_cited_in_its_last_cell(judged):
    table = "| Kind | Days |\n|---|---|\n| Annual | 15 |"
    answer, chat = judged(table, verdicts(FOUND))
    assert given(chat, 1)["claims"][0]["text"] == "Kind: Annual; Days: 15"
    assert answer.answer == table.replace("15", "15 [1]")


def test_a_refused_claim_is_repaired_from_the_draft_and_only_the_new_one_is_judged(judged):
    answer, chat = judged(
        f"{RIGHT} {NEGATED}",
        verdicts(FOUND, "contradicted"),
        f"{RIGHT} Ask Jun Park [E1].",
        verdicts(("E1", "ask jun park")),
    )
    assert (answer.answer, answer.dropped) == ("You get 15 days [1]. Ask Jun Park [1].", 0)
    assert chat.prompt(2).startswith(f"{chat.prompt(0)}\n{RIGHT} {NEGATED}")
    assert "contradicts “You need not ask HR.” It is not so." in chat.prompt(2)
    assert [claim["text"] for claim in given(chat, 3)["claims"]] == ["Ask Jun Park."]


@pytest.mark.parametrize("finding", ["contradicted", "unsupported", ("E1", "HR is optional")])
def test_a_claim_that_stays_refused_is_dropped_and_not_the_answer(judged, finding):
    draft = f"{RIGHT} {NEGATED}"
    answer, _ = judged(draft, verdicts(FOUND, finding), draft)
    assert answer.answer.startswith("You get 15 days [1].\n\n_Part of this answer was left out")
    assert (answer.mode, answer.dropped, answer.usage.calls) == ("react", 1, 3)


def test_a_repair_that_cannot_be_judged_does_not_bring_the_claim_back(judged):
    reworded = f"{RIGHT} HR need not be asked [E1]."
    answer, _ = judged(f"{RIGHT} {NEGATED}", verdicts(FOUND, "contradicted"), reworded, "?")
    assert "HR" not in answer.answer and (answer.checked, answer.dropped) == ("judge", 1)


def test_no_repair_is_begun_that_the_budget_could_not_judge(judged):
    answer, _ = judged(f"{RIGHT} {NEGATED}", verdicts(FOUND, "contradicted"), max_requests=3)
    assert (answer.dropped, answer.usage.calls) == (1, 2)


@pytest.mark.parametrize("reply", ["Looks fine!", verdicts(), verdicts("maybe"), Response({}, 401)])
def test_without_a_readable_verdict_the_exact_checks_stand_and_the_answer_says_so(judged, reply):
    answer, _ = judged(RIGHT, reply)
    assert (answer.answer, answer.to_json()["checked"]) == ("You get 15 days [1].", "exact")


def test_a_greeting_gets_a_greeting(judged):
    answer, _ = judged("Hello! How can I help?", verdicts("no_claim", "no_claim"), question="Hi!")
    assert (answer.status, answer.answer) == ("answered", "Hello! How can I help?")


def test_a_partial_answer_arrives_and_a_polite_nothing_is_not_found(judged):
    partial = "I couldn't find a deadline. You get 15 days."
    assert judged(partial, verdicts("not_found", FOUND))[0].answer == f"{partial} [1]"
    nothing = "Our pages are silent on that. Sorry!"
    assert judged(nothing, verdicts("not_found", "no_claim"))[0].status == "not_found"


def test_a_small_model_gets_a_short_prompt_and_no_tools(judged):
    short = judged(YES, RIGHT, YES, llm=SMALL)[1].prompt(0)
    assert LEAVE.body in short and "search_document" not in short
    assert len(short) < len(judged(RIGHT)[1].prompt(0)) / 3


@pytest.mark.parametrize(("chance", "dropped"), [(0.1, 0), (0.02, 1)])
def test_a_small_judge_is_asked_claim_by_claim_and_only_a_confident_no_counts(
    judged, chance, dropped
):
    replies = f"{RIGHT} {NEGATED}", chance_of("Yes", 0.9), chance_of("Yes", chance)
    answer, chat = judged(*replies, llm={"check": SMALL}, max_requests=3)
    assert (answer.checked, answer.dropped) == ("judge", dropped)
    assert (len(chat.requests), answer.usage.calls, answer.usage.prompt_tokens) == (3, 2, 300)
    assert LEAVE.body in chat.shared_prefix(1, 2)


@pytest.mark.parametrize(("chance", "cited"), [(0.9, " [1]"), (0.001, "")])
def test_a_small_judge_cites_a_strong_models_sentence_only_on_a_yes(judged, chance, cited):
    llm = {"check": SMALL}
    answer, _ = judged("Ask Jun Park.", FACT, chance_of("Yes", chance), llm=llm)
    assert answer.answer == f"Ask Jun Park.{cited}"


def test_a_small_judge_cites_no_small_talk(judged):
    answer, _ = judged("Enjoy your break!", CHAT, YES, llm={"check": SMALL})
    assert answer.answer == "Enjoy your break!"


@pytest.mark.parametrize(("chance", "mode"), [(0.3, "react"), (0.01, "quotes")])
def test_a_small_models_own_sentence_needs_a_source(judged, chance, mode):
    answer, _ = judged(YES, "It is fifteen.", chance_of("Yes", chance), llm=SMALL)
    assert (answer.mode, answer.sources[0].id) == (mode, LEAVE.id)


def test_a_small_model_that_is_sure_there_is_no_answer_writes_none(judged):
    answer, _ = judged(chance_of("Yes", 0.01), RIGHT, llm=SMALL)
    assert (answer.status, answer.usage.calls) == ("not_found", 1)


def test_a_small_judges_plain_word_is_not_acted_on(judged):
    answer, _ = judged("No", RIGHT, "No", llm=SMALL)
    assert (answer.answer, answer.checked) == ("You get 15 days [1].", "exact")
