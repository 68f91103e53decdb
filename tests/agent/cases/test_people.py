"""People, as colleagues really ask about them."""

import re

import pytest

from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.viewer import Viewer
from tests.agent.cases.exports import PAYMENT_PAGE, TASKS, USERS, write_notion, write_slack

HIS_TASKS = {"결제 모듈 교체", "검색 속도 개선"}


@pytest.fixture(scope="module")
def team(open_home):
    pages = [("결제 모듈 안내", PAYMENT_PAGE)]
    return open_home(lambda folder: write_notion(folder, pages=pages), write_slack)


@pytest.fixture(scope="module")
def namesakes(open_home):
    tasks, users = (*TASKS, ("채용 공고", "김길동", "예정")), (*USERS, ("U04", "김길동", "인사"))
    return open_home(lambda f: write_notion(f, tasks), lambda f: write_slack(f, users))


def call(home, tool, **args):
    return make_tools(ToolContext(home._services.view(Viewer())))[tool](**args)


def ask(home, question):
    return home.ask(question, model="none")


def cited(answer):
    """The titles of the sources, all of which the text must cite."""
    assert {int(n) for n in re.findall(r"\[(\d+)\]", answer.answer)} == {
        *range(1, len(answer.sources) + 1)
    }
    return {hit.title for hit in answer.sources}


def looked_up(answer):
    return "get_person" in [step.tool for step in answer.steps]


@pytest.mark.parametrize(
    "question",
    [
        "길동 님이 누구예요?",
        "길동이가 누구야?",
        "길동 선배가 누구예요?",
        "길동 님은 어떤 분이에요?",
        "길동 팀장님이 누구예요?",
        "홍 팀장님이 누구예요?",
        "홍길동 팀장님이 누구예요?",
        "길동 님이 맡은 일이 뭐예요?",
        "홍길동 님이 맡은 일이 뭐예요?",
        "홍팀장 누구임",
        "길동이형 누구야",
        "혹시 길동 PM님이 누구신지 아시는 분?",
        "길동씨 요즘 뭐 해요?",
        "길동님 담당 업무 알려줘",
        "길동 님 업무가 어떻게 되나요?",
        "길동 님에 대해 알려 주실래요?",
        "Gildong 님이 누구예요?",
        "Who is Gildong Hong?",
        "who's hong kil-dong",
        "Who is Mr. Hong?",
        "What is Gildong working on?",
        "what is gildong working on",
        "길동 님한테 배정된 일 보여줘",
        "Can you tell me about Gil Dong Hong?",
    ],
)
def test_any_form_of_a_name_gives_the_profile_with_rows_and_pages(team, question):
    answer = ask(team, question)
    assert cited(answer) >= {"홍길동", "결제 모듈 안내", *HIS_TASKS}
    assert "개발팀장" in answer.answer and "로고 수정" not in answer.answer


@pytest.mark.parametrize(
    "question",
    [
        "김길동 님이 누구예요?",
        "박 팀장님이 누구예요?",
        "이 사람 누구예요?",
        "길동 님 매니저가 누구예요?",
        "길동 님 생일이 언제예요?",
        "길동 님이 인증서에 대해 뭐라고 했어요?",
        "길동 님 오늘 휴가예요?",
        "길동 님한테 노트북 반납하려면 뭐가 필요해요?",
        "Gildong told me to set up the VPN. What do I do?",
        "Who is Gildong Kim?",
        "What is Gildong Kim working on?",
        "Who is Gildong's manager?",
    ],
)
def test_a_stranger_or_another_matter_gives_no_profile(team, question):
    assert not looked_up(ask(team, question))


def test_a_name_that_is_an_ordinary_word_needs_to_be_used_as_a_name(sample):
    assert not looked_up(ask(sample, "하늘 색이 뭐예요?"))
    assert "Haneul Kim" in cited(ask(sample, "하늘 님은 무슨 일 하세요?"))


def test_a_person_is_known_from_notion_alone(open_home):
    answer = ask(open_home(write_notion), "길동 님이 누구예요?")
    assert answer.answer.startswith("**홍길동**") and cited(answer) == HIS_TASKS


@pytest.mark.parametrize("question", ["소라 님이 맡은 일이 뭐예요?", "What does Sora work on?"])
def test_a_display_name_joins_slack_to_notion(sample, question):
    assert cited(ask(sample, question)) >= {"Sora Yoon", "전기 트럭 경로"}


def test_rows_are_counted_for_a_given_name(sample):
    assert "**2개**" in ask(sample, "민준 님 프로젝트는 몇 개예요?").answer


@pytest.mark.parametrize("name", ["홍길동", "길동", "홍 팀장님", "Hong Gildong"])
def test_a_filter_takes_every_spelling_of_one_person(team, name):
    def titles(op):
        filters = [{"column": "담당자", "op": op, "value": name}]
        rows = call(team, "query_database", database="할 일", filters=filters).rows
        return {row.hit.title for row in rows}

    assert (titles("="), titles("!=")) == (HIS_TASKS, {"로고 수정"})


def test_groups_are_people_not_spellings(team):
    groups = call(team, "query_database", database="할 일", group_by="담당자").groups
    assert groups == {"홍길동": 2, "성춘향": 1}


def test_a_colleague_with_no_rows_has_none_and_a_stranger_is_an_error(team):
    def status(name):
        filters = [{"column": "담당자", "value": name}]
        return call(team, "query_database", database="할 일", filters=filters).status

    assert (status("몽룡"), status("변학도")) == ("empty", "error")


def test_a_filter_takes_the_name_in_slack(sample):
    filters = [{"column": "담당자", "value": "Sora Yoon"}]
    rows = call(sample, "query_database", database="프로젝트", filters=filters).rows
    assert [row.hit.title for row in rows] == ["전기 트럭 경로"]


@pytest.mark.parametrize("author", ["길동", "길동 님", "길동이", "홍 팀장", "gildong hong", "U01"])
def test_the_author_filter_takes_any_form_of_a_name(team, author):
    assert [hit.kind for hit in team.search("결제 모듈", author=author)] == ["thread"]
    assert call(team, "search_slack", query="결제 모듈", author=author).results


def test_an_unknown_author_has_written_nothing(team):
    assert team.search("결제 모듈", author="김길동") == []


def test_whoever_fixed_and_owns_it_is_the_only_expert(team):
    ((name, reasons),) = call(team, "find_experts", topic="결제 모듈").experts
    assert name == "홍길동"
    assert {"결제 모듈 안내", "결제 모듈 교체"} <= {reason.hit.title for reason in reasons}


def test_a_row_counts_for_its_assignee(team):
    assert call(team, "find_experts", topic="로고").experts[0][0] == "성춘향"


@pytest.mark.parametrize(("topic", "owner"), [("주차", "정태호"), ("건강검진", "박서연")])
def test_a_page_counts_for_its_owner(sample, topic, owner):
    assert owner in call(sample, "find_experts", topic=topic).experts[0][0]


@pytest.mark.parametrize(
    "question",
    [
        "결제 모듈은 누구한테 물어봐요?",
        "결제 모듈 담당자가 누구예요?",
        "결제 모듈 담당자는?",
        "결제 모듈은 누가 담당해요?",
        "결제 모듈 관련 문의는 누구에게 하나요?",
        "결제 모듈 문의는 어느 분께 드리면 될까요?",
        "결제 모듈 잘 아는 사람 있나요?",
        "결제 모듈 아는 사람 누구야",
        "안녕하세요! 오늘 입사했는데 결제 모듈은 누구한테 여쭤봐야 할까요?",
    ],
)
def test_whom_to_ask_is_answered_with_a_name_and_the_reasons(team, question):
    answer = ask(team, question)
    assert answer.answer.startswith("“결제 모듈” 문의는 **홍길동** 님에게")
    assert "**결제 모듈 안내** (담당자: 홍길동)" in answer.answer
    assert "결제 모듈 교체" in cited(answer)


@pytest.mark.parametrize(
    "question", ["Whom do I ask about annual leave?", "Who is responsible for annual leave?"]
)
def test_whom_to_ask_in_english(sample, question):
    assert ask(sample, question).answer.startswith("Ask **Seoyeon Park** about “annual leave”.")


@pytest.mark.parametrize(
    "question", ["온콜 수당", "우주선 발사 일정", "잠수함은 누구한테 물어봐요?"]
)
def test_a_miss_suggests_nobody_for_unrelated_near_hits(sample, question):
    # Dana Ruiz owns the page about on-call.
    assert {person.name for person in ask(sample, question).people} <= {"Dana Ruiz"}


@pytest.mark.parametrize(
    ("question", "name"),
    [("결제 모듈 전문가가 누구예요?", "홍길동"), ("로고는 누가 맡고 있어요?", "성춘향")],
)
def test_another_who_names_the_assignee_of_a_row_with_that_title(team, question, name):
    assert f"문의는 **{name}** 님에게" in ask(team, question).answer


def test_a_who_that_a_passage_answers_names_no_page_owner(sample):
    assert "Ask **" not in ask(sample, "Who leads the Platform team?").answer


def test_a_persons_rows_are_narrowed_by_another_value(team):
    answer = ask(team, "길동 님 할 일 중에 진행 중인 건 뭐예요?").answer
    assert "**1개**" in answer and "결제 모듈 교체" in answer


def test_namesakes_are_both_listed_and_nothing_is_merged(namesakes):
    people = call(namesakes, "get_person", name="길동 님").people
    assert [(p.name, p.is_unclear, [e.hit.title for e in p.assigned]) for p in people] == [
        ("김길동", False, ["채용 공고"]),
        ("홍길동", False, ["검색 속도 개선"]),
        ("길동", True, ["결제 모듈 교체"]),
    ]
    assert cited(ask(namesakes, "길동 님이 누구예요?")) >= {"김길동", "홍길동"}
    groups = call(namesakes, "query_database", database="할 일", group_by="담당자").groups
    assert groups == {"길동": 1, "김길동": 1, "홍길동": 1, "성춘향": 1}


def test_a_title_tells_namesakes_apart(namesakes):
    assert cited(ask(namesakes, "길동 팀장님이 누구예요?")) == {"홍길동", "검색 속도 개선"}


def test_a_filter_on_a_shared_name_lists_both(namesakes):
    filters = [{"column": "담당자", "value": "Gildong"}]
    error = call(namesakes, "query_database", database="할 일", filters=filters)
    assert "김길동, 홍길동" in error.message
