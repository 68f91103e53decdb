import pytest

from agent.tools.answerers import find_answers
from tests.documents import ALEX, JUN, MINA, day, thread

QUESTION = (MINA, "배포가 실패하는데 어디를 봐야 하나요")
ANSWER = (JUN, "인증서가 만료됐네요. 갱신했습니다.")


def answerers(analyzer, *messages):
    sections = thread("dev", day(1), *messages).sections
    return [message.author for message in find_answers(sections, {"배포"}, analyzer)]


@pytest.mark.parametrize(
    "reply",
    [
        "저도 어제부터 스테이징 배포가 계속 막혀요",
        "혹시 스테이징 서버에서 해결 방법 찾으셨나요",
        "감사합니다!",
        "+1",
        "Same here, staging builds fail since Monday.",
        "I am seeing this on staging builds too",
        "Any update on the staging builds?",
    ],
)
def test_asking_agreeing_and_thanking_answer_nothing(analyzer, reply):
    assert answerers(analyzer, QUESTION, (ALEX, reply)) == []
    assert answerers(analyzer, QUESTION, (ALEX, reply), ANSWER) == [JUN]


def test_the_asker_is_no_expert_for_writing_again(analyzer):
    thanks = (MINA, "덕분에 스테이징 서버와 운영 서버 모두 정상으로 돌아왔습니다.")
    assert answerers(analyzer, QUESTION, ANSWER, thanks) == [JUN]


def test_a_reported_problem_counts_for_whoever_solved_it(analyzer):
    assert answerers(analyzer, (MINA, "운영 서버 배포가 실패합니다."), ANSWER) == [JUN]


def test_an_announcement_counts_for_its_author(analyzer):
    news = (MINA, "다음 주부터 배포는 화요일과 목요일 오전에만 하고, 금요일에는 동결합니다.")
    assert answerers(analyzer, news, (ALEX, "좋은 소식이네요!")) == [MINA]
