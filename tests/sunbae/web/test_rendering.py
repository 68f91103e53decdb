import pytest

from index.search.hit import Hit
from sunbae.web.rendering import finding_phrases, finding_words, matching_words, passage_html


def hit(passage, kind="page"):
    return Hit(
        **dict.fromkeys(("id", "source", "title", "url"), ""),
        kind=kind,
        score=1,
        last_edited_time="2026-01-01T00:00:00Z",
        edit_time_known=True,
        path=(),
        passage=passage,
    )


@pytest.mark.parametrize(
    ("passage", "words", "html"),
    [
        (
            "Get **18 days** off.",
            "get 18  days",
            "<p><mark>Get </mark><strong><mark>18 days</mark></strong> off.</p>",
        ),
        (
            "See [the form](javascript:x) now",
            "[the form](javascript:x)",
            "<p>See <mark>the form</mark> now</p>",
        ),
        (
            "R&D <script>a</script>",
            "R&D",
            "<p><mark>R&amp;D</mark> &lt;script&gt;a&lt;/script&gt;</p>",
        ),
        ("![](https://a.example/b.png)<aside>Hi</aside>", "absent", "<p>Hi</p>"),
        ("```\n<b>[a](b)</b>\n```", "", "<pre><code>&lt;b&gt;[a](b)&lt;/b&gt;\n</code></pre>"),
        (
            "**연차(PTO)**는 İ 18일",
            "18일",
            "<p><strong>연차(PTO)</strong>는 İ <mark>18일</mark></p>",
        ),
    ],
)
def test_supporting_words_are_marked_across_markup(passage, words, html):
    assert passage_html(hit(passage), finding_phrases([words])).strip() == html


def test_a_querys_words_are_marked_in_any_form_but_not_inside_others(analyzer):
    found = hit("Refunds, not prefunds or the refund_id. 환불은 VPN으로", "code")
    words = matching_words(found, "the refund 환불이 vpn", analyzer)
    assert passage_html(found, finding_words(words)) == (
        "<pre><code><mark>Refunds</mark>, not prefunds or the <mark>refund</mark>_id. "
        "<mark>환불</mark>은 <mark>VPN</mark>으로</code></pre>"
    )
