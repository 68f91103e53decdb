import pytest

from agent.llm.parser import ToolAction, declines, parse_object, parse_reply

SEARCH = ToolAction("look", "search_document", {"query": "a}b"})


@pytest.mark.parametrize(
    ("reply", "parsed"),
    [
        ('Thought: look\nAction: search_document\nAction Input: {"query": "a}b"}', SEARCH),
        ("Thought: look\nAction: search_document\nAction Input: {'query': 'a}b'}", SEARCH),
        ('```\n**Thought:** look\n**Action:** `search_document`({"query": "a}b"})\n```', SEARCH),
        ('Thought: look\nAction: search_document\n{"query": "a}b"}\nAction: x\n{}', SEARCH),
        ("Action: list_databases\nAction Input:", ToolAction("", "list_databases", {})),
        ("<think>Action: x</think>Fifteen days.", "Fifteen days."),
        ("Action: x\n{}</think>Fifteen days.", "Fifteen days."),
        ("Thought: I know it. Answer: Fifteen.", "Fifteen."),
        ("Thought: done\nAction: None\nFinal Answer: Fifteen.\nThought: more", "Fifteen."),
        ("Answer: Run\n```\nmake\n```", "Run\n```\nmake\n```"),
        ("Answer: Tell HR.\nAction: file the form.", "Tell HR.\nAction: file the form."),
    ],
)
def test_a_reply_is_an_action_or_an_answer(reply, parsed):
    assert parse_reply(reply) == parsed


@pytest.mark.parametrize(
    "answer",
    [
        "**Situation:** It is down.\n\n**Action:** Call the help desk.",
        "Action: Call the help desk.",
        "It failed.\n\n**Observation:** The disk is full.\n\nFree some space.",
        "I looked at two pages.\n\n**Answer:** Fifteen days.",
        "Fill in:\n\nSource: 10.48.4.0/24\n출처: 사내망\nEvidence: a log line\n\nThen wait.",
    ],
)
@pytest.mark.parametrize("label", ["", "Answer: "])
def test_an_answer_may_use_the_words_of_the_format(answer, label):
    assert parse_reply(label + answer, tools=["search_document"]) == answer


@pytest.mark.parametrize(
    "reply", ["", "Answer:", "Observation: 9\nAnswer: 9", "Action: x\nAction Input: {1, 2}"]
)
def test_anything_else_is_refused(reply):
    with pytest.raises(ValueError, match="Action"):
        parse_reply(reply)


@pytest.mark.parametrize(
    ("answer", "declined"),
    [
        ("NOT FOUND", True),
        ("**Not found.**", True),
        ("I don't know.", True),
        ("The provided passages do not mention it.", True),
        ("Not found errors mean that the route is gone. [E1]", False),
        ("The answer does not provide an amount.", True),
        ("Fifteen days.", False),
    ],
)
def test_declining_is_told_from_answering(answer, declined):
    assert declines(answer) is declined


@pytest.mark.parametrize(
    ("answer", "declined"),
    [
        ("The answer is NOT FOUND.", True),
        ("NOT FOUND [E1]", True),
        ("The dress code is not mentioned in the passage.", True),
        ("관련 내용을 찾지 못했습니다.", True),
        ("I couldn't find a deadline. Leave is 15 days.", False),
        ("The server says 404 NOT FOUND.", False),
        ("Leave is 15 days [E1]. For contractors: NOT FOUND", False),
    ],
)
def test_giving_up_is_told_from_an_answer(answer, declined):
    assert declines(answer) is declined


@pytest.mark.parametrize(
    "text",
    [
        '{query: "leave", k: 2}',
        "{“query”: “leave”, “k”: 2}",
        '{"query": "leave" "k": 2,}',
        "Here: {'query': 'leave', 'k': 2} or else {'query': 'other'}",
    ],
)
def test_sloppy_json_is_repaired_unless_the_reply_was_cut_off(text):
    assert parse_object(text) == {"query": "leave", "k": 2}
    with pytest.raises(ValueError, match="one JSON object"):
        parse_object(text, cut_off=True)


@pytest.mark.parametrize(
    "text",
    [
        '{"query": "annual lea',
        '{"steps": [{"goal": "a", "tool": "b"}, {"goal": "c',
        '{"k": NaN}',
        "{" * 5000 + "}" * 5000,
        "no object",
    ],
    ids=range(5),
)
def test_repair_invents_nothing(text):
    with pytest.raises(ValueError, match="one JSON object"):
        parse_object(text)


def test_a_whole_object_stands_though_the_text_after_it_was_cut_off():
    assert parse_object('{"k": 2} because the', cut_off=True) == {"k": 2}
