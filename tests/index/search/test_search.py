import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from index.errors import SunbaeError, UsageError
from index.filters import Filters
from index.search.scoring import RELEVANT
from index.search.searcher import Searcher
from index.search.view import IndexView
from index.settings import SearchSettings
from index.store.index import Index
from index.understand.query import ParsedQuery
from index.viewer import Viewer
from ingest.source import Audience, Removed
from ingest.sync.engine import Sync
from tests.documents import ALEX, JUN, MINA, Given, day, page, thread
from tests.views import searcher_of, view

ALL = Viewer.operator()
FILLER = "The kitchen is cleaned every evening. Please wash your own mug. " * 5
PRIVATE = thread("leads", day(9), (JUN, "The bonus pool is frozen."), audience="slack:CLEADS")
CHARGER = thread(
    "office", day(5), (MINA, "Anyone drive to work?"), (JUN, "The charger is by pillar 7.")
)
DOCUMENTS = (
    page("주차장 이용 안내", "지하 3층을 이용하고, 차량 번호를 총무팀에 등록하세요."),
    page("휴가 규정", "연차신청은 인사 시스템에서 사흘 전까지 합니다."),
    page("VPN 설정 방법", "프로필을 내려받아 가져오기를 누릅니다."),
    page("Expenses", "Upload receipts within 30 days and finance pays you back."),
    page("Incident 1", "PAY-1042 was caused by ERR_CONN_RESET in the gateway."),
    page("Incident 2", "PAY-1043 was caused by ERR_CONN_CLOSED in the gateway."),
    page("Release", "We call the last check a green light review."),
    page("Lighting", "Review: the green lamp gives light. Green light fittings need a review."),
    page("社内規則", "駐車場は地下三階にあります。"),
    page("Kitchen", FILLER, "The spare key hangs behind the fridge.", FILLER),
    page("Zebra days", "Everyone has four of them each quarter."),
    page("Offices", "Doors open at eight. To get in earlier, see Key holders."),
    page("Key holders", "Jun and Mina can unlock the building."),
    CHARGER,
    PRIVATE,
    *(thread("random", day(n, 4), (ALEX, f"Lunch idea {n}: dish {n * 7}")) for n in range(1, 9)),
    *(page(f"Lunch menu {n}", f"Lunch on day {n} is dish number {n}.") for n in range(130)),
)


@pytest.fixture(scope="module")
def filled_by_url():
    """Keeps both indexes open, since shuffled tests go back and forth between them."""
    indexes = {}
    yield indexes
    for index in indexes.values():
        index.close()


@pytest.fixture(scope="module")
def filled(tmp_path_factory, embedder, analyzer, chroma, filled_by_url):
    if (collection := chroma()).url not in filled_by_url:
        index = Index(tmp_path_factory.mktemp("search"), embedder, collection, analyzer)
        searcher_of(index, SearchSettings(glossary={"Zebra days": ["PTO", "충전 휴일"]}))
        source = Given(Audience("slack:CLEADS", frozenset({JUN.id})), *DOCUMENTS)
        Sync(index=index, sources={"test": lambda: source}).run()
        filled_by_url[collection.url] = index
    return filled_by_url[collection.url]


@pytest.fixture
def index(tmp_path, embedder, analyzer, chroma):
    opened = Index(tmp_path, embedder, chroma(), analyzer=analyzer)
    yield opened
    opened.close()


def titles(index, query, viewer=ALL, **options):
    return [hit.title for hit in view(index, viewer).search(query, **options)]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("주차는 어떻게 해?", "주차장 이용 안내"),
        (unicodedata.normalize("NFD", "주차는 어떻게 해?"), "주차장 이용 안내"),
        ("연차 신청", "휴가 규정"),
        ("ＶＰＮ 설정", "VPN 설정 방법"),
        ("영수증 내면 돈을 돌려받나요?", "Expenses"),
        ("How do I apply for annual leave?", "휴가 규정"),
        ("pay-1043", "Incident 2"),
        ("ERR_CONN_RESET", "Incident 1"),
        ("점심 먹고 PAY-1042는 어떻게 됐어?", "Incident 1"),
        ("pillar", CHARGER.title),
        ('"green light review"', "Release"),
        ("駐車場", "社内規則"),
        ("How much PTO is there?", "Zebra days"),
    ],
)
def test_the_right_page_comes_first(filled, query, title):
    best = view(filled).search(query)[0]
    assert best.title == title
    assert best.score >= RELEVANT


@pytest.mark.parametrize(
    ("query", "expanded"),
    [
        ("충전휴일은 며칠?", "충전휴일은 며칠? (Zebra days, PTO)"),
        ("unused ptos", "unused ptos (Zebra days, 충전 휴일)"),
        ("my laptop", "my laptop"),
    ],
)
def test_any_name_in_the_glossary_brings_the_others(query, expanded):
    assert ParsedQuery.of(query, {"Zebra days": ["PTO", "충전 휴일"]}).text == expanded


def test_a_code_does_not_match_a_longer_one():
    question = ParsedQuery.of("what about PAY-104?", {})
    assert [question.phrase_score(text) for text in ("pay104는", "PAY-1042")] == [1, 0]


def test_an_unrelated_question_scores_below_relevant(filled):
    assert view(filled).search("Who painted the Sistine Chapel?")[0].score < RELEVANT


@given(st.text(st.characters(), max_size=40) | st.text("\"'*():^-+ANDORNEAR가 \0", max_size=20))
# It runs once on each kind of Chroma, with other examples.
@settings(max_examples=30)
def test_any_text_is_a_valid_query(filled, query):
    scores = [hit.score for hit in view(filled).search(query)]
    assert len(scores) == (5 if query.strip() else 0)
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= score <= 1 for score in scores)


def test_preview_and_link_are_those_of_the_part_that_matched(filled):
    hit = view(filled).search("what hangs behind the fridge?")[0]
    assert hit.preview.startswith("…The spare key hangs behind the fridge.")
    assert len(hit.preview) <= 200
    assert hit.url.endswith("#" + "1".zfill(32))
    assert view(filled).search("charger")[0].url == CHARGER.sections[1].url


@pytest.mark.parametrize(
    "filters",
    [
        Filters(kinds=("thread",)),
        Filters(services=("slack",)),
        Filters(channel="#Random"),
        Filters(authors=("alex park",)),
        Filters(authors=(ALEX.id,)),
        Filters(after=day(1, 4), before=day(7, 4)),
    ],
)
def test_a_narrow_filter_still_returns_a_full_k(filled, filters):
    hits = view(filled).search("menu of the day", k=6, filters=filters)
    assert [hit.kind for hit in hits] == ["thread"] * 6


def test_a_large_k_returns_each_document_once(filled):
    ids = [hit.id for hit in view(filled).search("lunch", k=500)]
    assert sorted(ids) == sorted(document.id for document in DOCUMENTS)


@pytest.mark.parametrize(
    ("viewer", "allowed"),
    [
        (ALL, True),
        (Viewer(JUN.id), True),
        (Viewer(JUN.id, "CLEADS"), True),
        (Viewer(JUN.id, "CRANDOM"), False),
        (Viewer(MINA.id), False),
        (Viewer(MINA.id, "CLEADS"), False),
        (Viewer(), False),
    ],
)
def test_a_private_channel_reaches_only_its_members_in_private(filled, viewer, allowed):
    assert (PRIVATE.title in titles(filled, "bonus pool", viewer=viewer)) is allowed
    assert (view(filled, viewer).document(PRIVATE.url) is not None) is allowed
    assert (PRIVATE in view(filled, viewer).documents()) is allowed
    assert ("leads" in view(filled, viewer).channels(Filters())) is allowed


@pytest.mark.parametrize("reranker", ["cross-encoder/ms-marco-MiniLM-L6-v2", "none"])
def test_another_reranker_or_none_can_be_set(filled, reranker):
    searcher = Searcher(filled, SearchSettings(reranker=reranker))
    hits = IndexView(searcher, ALL).search("When are my receipts paid back?", k=3)
    assert hits[0].title == "Expenses"
    assert hits[0].score >= RELEVANT > hits[1].score
    assert ["reranker" in dict(hit.signals) for hit in hits] == [reranker != "none"] * 3


@pytest.mark.parametrize("query", ["charger", "When do the office doors open?", "점심 메뉴"])
def test_a_hit_has_one_score_whatever_else_is_searched(filled, query):
    best = view(filled).search(query)[0]
    for options in ({"k": 1}, {"k": 30}, {"filters": Filters(kinds=(best.kind,))}):
        hits = view(filled).search(query, **options)
        assert {hit.id: hit.score for hit in hits}[best.id] == best.score


def test_copies_collapse_into_the_newest_but_another_figure_stays(index, sync):
    text = "Visitors sign in at the desk and wear a badge for at most {} hours."
    old = page("Visitors", text.format(4), last_edited_time=day(1))
    new = page("Copy of Visitors", text.format(4), last_edited_time=day(2))
    other = page("Visitors", text.format(8), key="other")
    sync(Given(old, new, other))
    assert {hit.id for hit in view(index).search("visitors badge")} == {new.id, other.id}


def test_among_equals_the_newer_wins(index, sync):
    rows = [
        page("Task", "Open", key=str(n), kind="row", last_edited_time=day(n)) for n in (2, 9, 5)
    ]
    sync(Given(*rows))
    assert [hit.last_edited_time[8:10] for hit in view(index).search("task")] == [
        "09",
        "05",
        "02",
    ]


def test_the_catalog_overrules_a_chroma_that_lags(index, sync, crawl):
    sync(Given(*DOCUMENTS[:4]))
    crawl(Given(Removed(DOCUMENTS[0].id), page("Bicycles", "The bicycle rack is in the yard.")))
    assert DOCUMENTS[0].title not in titles(index, "주차장")
    assert titles(index, "bicycle rack")[0] == "Bicycles"


def test_an_empty_index_and_an_overlong_query_are_refused(index, filled):
    with pytest.raises(SunbaeError, match="The index is empty"):
        view(index).search("x")
    with pytest.raises(UsageError, match="shorten it"):
        view(filled).search("x" * 10_001)


def test_everyday_talk_is_marked_down(index, sync):
    chat = page("Hello", "How is everyone today? What are your plans for the weekend?")
    sync(Given(chat, DOCUMENTS[3]))
    signals = {hit.title: dict(hit.signals) for hit in view(index).search("food")}
    assert signals["Hello"]["generic"] > signals["Expenses"]["generic"]
    assert searcher_of(index).weights.order["generic"] < 0
