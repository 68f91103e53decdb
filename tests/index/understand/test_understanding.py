import pytest

from index.store.index import Index
from index.understand.courtesy import asking_span
from index.viewer import Viewer
from ingest.source import Audience
from ingest.sync.engine import Sync
from tests.documents import JUN, MINA, Given, day, page, thread
from tests.views import searcher_of, view

DOCUMENTS = (
    page("모니터링", "Grafana에서 지표를 봅니다. 알림은 슬랙으로 옵니다."),
    page("출장 정산", "출장비는 법인카드로 내고 지출결의서를 올립니다."),
    page("Onboarding", "Ask for a laptop and read the onboarding checklist."),
    page("요금표.xlsx", "기본 요금은 월 3만 원입니다.", kind="file"),
    page("요금 안내", "요금표.xlsx를 보세요. 요금표.xlsx에 모든 요금이 있습니다."),
    thread("leads", day(9), (JUN, "Zanzibar 인수합병은 비밀입니다."), audience="slack:CLEADS"),
)


@pytest.fixture(scope="module")
def filled(tmp_path_factory, embedder, analyzer):
    index = Index(tmp_path_factory.mktemp("understand"), embedder, analyzer=analyzer)
    source = Given(Audience("slack:CLEADS", frozenset({JUN.id})), *DOCUMENTS)
    Sync(index=index, sources={"test": lambda: source}).run()
    yield index
    index.close()


def parse(index, query, asker=MINA):
    return searcher_of(index).understander.parse(query, Viewer(asker.id))


@pytest.mark.parametrize(
    ("query", "asked"),
    [
        ("그라파나는 어디서 봐요?", "Grafana는 어디서 봐요?"),
        ("지츨결의서 양식", "지출결의서 양식"),
        ("onbaording checklist", "Onboarding checklist"),
        ("cnfwkdql", "출장비"),
        ("ㅣ메새ㅔ", "laptop"),
        ("법카 한도", "법인카드 한도"),
        ("출장비는어디에올려요", "출장비는 어디에 올려요"),
    ],
)
def test_a_word_is_spelt_as_the_index_spells_it(filled, query, asked):
    assert parse(filled, query).asked == asked


@pytest.mark.parametrize(
    "query", ["offloading checklist", "지표 ㅋㅋ", "APP-AUTH-7", "src/grafna.py", "sprint goal"]
)
def test_real_words_ids_and_paths_are_left_alone(filled, query):
    assert parse(filled, query).asked == query


def test_an_english_word_also_finds_its_spelling_in_hangul(filled):
    assert ("slack", "슬랙") in parse(filled, "slack alerts").aliases


@pytest.mark.parametrize(("query", "word"), [("zanzibra", "Zanzibar"), ("잔지바", "Zanzibar")])
def test_a_correction_never_reveals_a_word_that_the_asker_may_not_read(filled, query, word):
    assert word in parse(filled, query, JUN).asked + str(parse(filled, query, JUN).aliases)
    assert word not in repr(parse(filled, query, MINA))


def test_a_word_from_the_last_sync_is_known_at_once(index, sync):
    sync(Given(DOCUMENTS[2]))
    assert parse(index, "grafnaa").asked == "grafnaa"
    sync(Given(*DOCUMENTS[:3]))
    assert parse(index, "grafnaa").asked == "Grafana"


def test_a_files_name_finds_the_file_before_its_mentions(filled):
    assert view(filled).search("요금표.xlsx 어디 있어요?")[0].title == "요금표.xlsx"


@pytest.mark.parametrize(
    ("query", "kept", "dropped"),
    [
        (
            "바쁘신데 죄송합니다만 출장비 정산은 어디서 하나요? 감사합니다!",
            "출장비 정산은",
            "죄송|감사",
        ),
        (
            "Hi all, sorry to bother you, where is the checklist? Thanks!",
            "checklist",
            "sorry|Thanks",
        ),
    ],
)
def test_courtesies_are_not_searched(filled, query, kept, dropped):
    asked = parse(filled, query).asked
    assert kept in asked
    assert not any(word in asked for word in dropped.split("|"))


@pytest.mark.parametrize(
    "query", ["안녕하세요 감사합니다", "감사 보고서 어디 있어요?", '"thank you" 메일']
)
def test_a_courtesy_stays_if_it_is_all_there_is_or_is_the_subject(filled, query):
    assert parse(filled, query).asked == query


@pytest.mark.parametrize(
    ("log_odds", "span"),
    [([5, -4, 2, -4, 5], (1, 4)), ([1, -4, 1], (0, 3)), ([2, 2, -4], (2, 3)), ([9, 9], (0, 2))],
)
def test_one_run_of_words_is_kept_and_a_doubtful_word_with_it(log_odds, span):
    assert asking_span(log_odds) == span
