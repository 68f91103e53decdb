"""Questions as colleagues really type them, answered with no chat model."""

import re

import pytest

from index.search.scoring import RELEVANT
from tests.agent.cases.exports import write_notion, write_slack

NOT_FOUND = None
GREETING = (
    (
        "U01",
        "Hi everyone! I just joined today. Sorry to bother you, does anyone have a minute for a "
        "quick question?",
    ),
    ("U02", "Welcome! Sure, ask away."),
)
PAGES = {
    "lunch": {
        "점심 식대": "점심 식대는 하루 1만 원까지 법인카드로 결제합니다.",
        "주차": "방문 차량은 안내 데스크에 등록합니다.",
    },
    "docker": {
        "개발 환경": "Docker를 설치하고 `make up`을 실행합니다.",
        "도서 구매": "업무용 도서는 총무팀에 신청합니다.",
        "사물함": "로커는 3층에 있고 열쇠는 총무팀에서 받습니다.",
    },
    "stubs": {
        "보안 교육": "",
        "온보딩": "입사 첫 주에 보안 교육 영상을 보고 퀴즈를 풉니다. 영상은 학습 포털에 있습니다.",
        "휴가": "<aside>\n📌\n</aside>\n\n---",
    },
}
ROWS = {
    "tickets": [
        (
            "세금계산서 발행",
            "PAY-101",
            "월말에 거래처마다 세금계산서를 한 장씩 만들어 국세청에 보낸다",
        ),
        ("발행 테스트", "PAY-102", "PAY-101이 끝나면 시작"),
    ],
    "prefixes": [("앱 로그인", "APP-AUTH-001"), ("웹 비밀번호 찾기", "WEB-AUTH-001")],
    "short ids": [("세금계산서 발행", "PAY-42"), ("환불 42건 정리", "PAY-7")],
}
ROWS["linked tickets"] = [
    *ROWS["tickets"],
    *((f"후속 작업 {n}", f"PAY-2{n:02}", "PAY-101 참고. PAY-101 다음") for n in range(70)),
]


@pytest.fixture(scope="module")
def home_of(open_home, request):
    homes = {}

    def build(name):
        rows, pages = ROWS.get(name, ()), PAGES.get(name, {}).items()
        columns = ("ID", "메모")[: len(rows[0]) - 1] if rows else ()
        slack = (lambda folder: write_slack(folder, thread=GREETING)) if name == "lunch" else None
        return open_home(lambda folder: write_notion(folder, rows, pages, "작업", columns), slack)

    def get(name):
        if name not in homes:
            homes[name] = request.getfixturevalue(name) if name == "sample" else build(name)
        return homes[name]

    return get


@pytest.fixture
def ask(home_of):
    return lambda name, question: home_of(name).ask(question, model="none")


def is_about(hit, subject):
    """A page is known by its title, and a thread by a word in it."""
    return (
        subject in hit.passage if hit.kind in ("thread", "conversation") else hit.title == subject
    )


def missed(*row):
    return pytest.param(*row, marks=pytest.mark.xfail(reason="a limit that docs/search.md names"))


@pytest.mark.parametrize(
    ("name", "question", "subject"),
    [
        # The page is there.
        ("sample", "백필은 몇 행씩 하나요?", "DB 마이그레이션"),
        missed("sample", "What does nit mean?", "Code review"),
        ("sample", "방음 부스가 있나요?", "회의실 예약"),
        ("sample", "화환", "경조사 지원"),
        missed("sample", "화환은 어떤 경우에 나오나요?", "경조사 지원"),
        ("sample", "자전거는 어디에 두나요?", "주차장 이용 안내"),
        # Polite and casual speech.
        ("lunch", "번거로우시겠지만 식대 관련해서 확인 한번 부탁드려도 될까요?", "점심 식대"),
        ("sample", "법카 영수증 언제까지 올림?", "경비 처리"),
        ("sample", "놋북 언제 바꿔줌?", "장비 구매와 교체"),
        ("sample", "늦게 끝나면 택시 타도 되나요ㅠ", "경비 처리"),
        ("sample", "집에서 일해도 됨?", "근무 시간과 재택근무"),
        # Two languages in one index.
        missed(
            "lunch",
            "안녕하세요! 오늘 입사했는데 밥값 얼마까지 되는지 여쭤봐도 될까요?",
            "점심 식대",
        ),
        ("sample", "How long is probation?", "Your first week"),
        ("sample", "강아지 데려와도 돼요?", "dog"),
        missed("sample", "아프면 어떻게 해요?", "Sick leave"),
        # Spelling.
        ("docker", "도커 어떻게 깔아요?", "개발 환경"),
        ("sample", "카프카 쓰나요?", "Kafka"),
        ("sample", "온콜 수당", "On-call"),
        ("sample", "재직증멍서", "재직증명서"),
        ("sample", "rollbakc", "Deploying to production"),
        ("sample", "wnckwkd", "주차장 이용 안내"),
        ("sample", "xorqo", "출입과 택배"),
        ("sample", "ㅏㅁ람", "Kafka"),
        ("sample", "페ㅜ", "VPN"),
        # Ids.
        ("tickets", "PAY-101", "세금계산서 발행"),
        ("tickets", "PAY-101 뭐예요?", "세금계산서 발행"),
        ("linked tickets", "PAY-101 뭐예요?", "세금계산서 발행"),
    ],
)
def test_the_right_document_is_quoted_first(ask, name, question, subject):
    answer = ask(name, question)
    assert answer.status == "answered"
    assert is_about(answer.sources[0], subject), answer.answer


@pytest.mark.parametrize(
    ("name", "question", "subject"),
    [
        (
            "sample",
            "안녕하세요! 오늘 입사했는데요, 명함은 어떻게 주문하는지 여쭤봐도 될까요? "
            "잘 부탁드립니다.",
            "명함",
        ),
        ("prefixes", "APP-AUTH-001", "앱 로그인"),
        ("short ids", "PAY-42 어디까지 됐어요?", "세금계산서 발행"),
    ],
)
def test_the_right_document_is_quoted_alone(ask, name, question, subject):
    assert [is_about(hit, subject) for hit in ask(name, question).sources] == [True]


@pytest.mark.parametrize(
    ("name", "question"),
    [
        missed("sample", "사내 어린이집은 몇 시까지 운영해?"),
        missed("sample", "주차장에 세차 시설 있어요?"),
        ("sample", "통근 버스 있나요?"),
        ("lunch", "안녕하세요, 오늘 입사했는데 혹시 사물함 아시는 분 계실까요?"),
        ("tickets", "PAY-109 뭐예요?"),
        ("prefixes", "OPS-AUTH-001"),
    ],
)
def test_a_question_with_no_answer_is_declined(ask, name, question):
    assert ask(name, question).status == "not_found"


def test_the_page_on_the_subject_is_the_nearest_though_it_has_no_answer(home_of):
    assert home_of("sample").search("주차장에 세차 시설 있어요?")[0].title == "주차장 이용 안내"


@pytest.mark.parametrize(
    ("name", "typed", "plain"),
    [
        ("sample", "혹시 택배 아시는 분 계실까요?", "택배"),
        ("lunch", "번거로우시겠지만 식대 관련해서 확인 한번 부탁드려도 될까요?", "식대"),
        ("sample", "법카 영수증 언제까지 올림?", "법인카드 영수증 언제까지 올려요?"),
        missed("sample", "놋북 언제 바꿔줌?", "노트북 언제 바꿔 줘요?"),
        ("docker", "도커 어떻게 깔아요?", "Docker 어떻게 깔아요?"),
        ("sample", "카프카 쓰나요?", "Kafka 쓰나요?"),
    ],
)
def test_wording_changes_neither_the_page_nor_much_its_score(home_of, name, typed, plain):
    first, second = (home_of(name).search(question)[0] for question in (typed, plain))
    assert first.id == second.id
    assert first.score == pytest.approx(second.score, abs=0.1)


@pytest.mark.parametrize(
    "question", ["방음 부스가 있나요?", "카프카 쓰나요?", "How long is probation?"]
)
def test_a_hit_has_the_same_score_in_search_and_ask(home_of, ask, question):
    best, quoted = home_of("sample").search(question)[0], ask("sample", question).sources[0]
    assert (quoted.id, quoted.score) == (best.id, best.score)
    assert best.score >= RELEVANT


@pytest.mark.parametrize(
    ("question", "ending"),
    [
        ("재직증멍서", "“재직증멍서” → “재직증명서”_"),
        ("wnckwkd", "“wnckwkd” → “주차장”_"),
        ("rollbakc", "“rollback” in place of “rollbakc”._"),
    ],
)
def test_the_answer_to_a_corrected_question_says_what_was_searched(ask, question, ending):
    assert ask("sample", question).answer.endswith(ending)


def test_an_empty_page_is_at_most_a_link(ask):
    answer = ask("stubs", "보안 교육").answer
    assert "> 입사 첫 주에 보안 교육 영상을" in answer
    assert "> 보안 교육\n" not in f"{answer}\n"


def test_no_quote_is_without_words(ask):
    assert not re.search("📌|---", ask("stubs", "휴가").answer)


@pytest.mark.parametrize(
    ("question", "pattern"),
    [
        ("본인 결혼 경조금은 얼마예요?", r"(?m)^> \|.*경조금.*\|\n> \|[-| ]+\|\n> \| 본인 결혼 \|"),
        ("How do I request annual leave?", r"(?m)^> 1\. .*\n> 2\. .*\n> 3\. "),
        ("How do I promote to production?", r"(?m)```\w*\n(> )?gilctl promote <service>"),
    ],
)
def test_a_quote_keeps_its_table_list_or_command(ask, question, pattern):
    answer = ask("sample", question).answer
    assert re.search(pattern, answer), answer
    assert not re.search("소유자|Last edited", answer)
