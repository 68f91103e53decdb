import pytest

from index.text.language import Language, passage_language, question_language
from tests.documents import Given, page
from tests.views import view

KOREAN, ENGLISH = Language.KOREAN, Language.ENGLISH


@pytest.mark.parametrize(
    ("text", "as_question", "as_passage"),
    [
        ("Where do I park?", ENGLISH, ENGLISH),
        ("VPN 어떻게?", KOREAN, KOREAN),
        ("Ask 김민아 about parking in the basement.", KOREAN, ENGLISH),
        ("주차 https://example.com/a/very/long/address", KOREAN, KOREAN),
        ("駐車場はどこですか", ENGLISH, ENGLISH),
    ],
)
def test_a_question_is_korean_by_any_hangul_and_a_passage_by_most(text, as_question, as_passage):
    assert (question_language(text), passage_language(text)) == (as_question, as_passage)


@pytest.mark.parametrize(
    ("title", "text", "languages"),
    [
        ("주차", "지하 3층을 이용하세요.", {KOREAN}),
        ("Parking", "Use level B3.", {ENGLISH}),
        ("駐車場", "地下三階をご利用ください。", set()),
        ("停车场", "请使用地下三层。", set()),
    ],
)
def test_japanese_and_chinese_pages_do_not_pass_for_korean(index, crawl, title, text, languages):
    crawl(Given(page(title, text)))
    assert set(filter(view(index).has_language, Language)) == languages
