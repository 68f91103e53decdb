from itertools import accumulate, chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ingest.slack.fields import SECOND
from ingest.slack.records.message import Message, parse_message
from ingest.slack.render.body import render_body
from ingest.slack.render.documents import CONVERSATION_GAP, MAX_CONVERSATION, conversations


class Names:
    def user_name(self, id):
        return {"U1": "mina"}.get(id, "")

    def channel_name(self, id):
        return {"C1": "general"}.get(id, "")


def render(**fields):
    return render_body(parse_message({"ts": "1.000001", **fields}, bool), Names(), bool)


def words(text, **style):
    return {"type": "text", "text": text, "style": style}


def rich(kind, *elements, **fields):
    return {"type": f"rich_text{kind}", "elements": list(elements), **fields}


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text}


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        ("<@U1> <@U1|old> <@W2|bo> <@U3>", "@mina @mina @bo @U3"),
        ("<#C1|old> <#C2|ops> <#C3|>", "#general #ops #C3"),
        ("<!here> <!channel|channel> <!subteam^S1|@design>", "@here @channel @design"),
        ("<!date^1700000000^{date}|14 November>", "14 November"),
        (
            "<https://a.example/?x=1&amp;y=2|the [plan]>",
            r"[the \[plan\]](https://a.example/?x=1&y=2)",
        ),
        ("<https://a.example/*a*_b|a.example/*a*_b>", "https://a.example/*a*_b"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("&lt;@U1&gt; &amp;lt; a &lt; b", "<@U1> &lt; a < b"),
        ("*bold* _it_ ~gone~ 2*3*4 3~5일 6~7일", "**bold** _it_ ~~gone~~ 2*3*4 3~5일 6~7일"),
        ("*중요*합니다", "**중요**합니다"),
        ("`*x* &lt;b&gt; <http://a.example|a.example>`", "`*x* <b> a.example`"),
        ("run ```# note\n*x*``` now", "run\n```\n# note\n*x*\n```\nnow"),
        ("# one\ntwo\n---\n&gt; ## three\n#4", "\\# one\ntwo\n\\---\n> \\## three\n#4"),
    ],
)
def test_mrkdwn(source, markdown):
    assert render(text=source) == markdown


def test_rich_text_is_rendered_in_place_of_the_text():
    block = rich(
        "",
        rich("_section", words("Ask ", bold=True), {"type": "user", "user_id": "U1"}, words(" ")),
        rich("_list", rich("_section", words("a", code=True)), style="ordered", offset=1),
        rich("_list", rich("_section", words(" "))),
        rich("_list", rich("_section", {"type": "emoji", "name": "tada"}), indent=1),
        rich("_quote", {"type": "link", "url": "https://a.example", "text": "docs"}),
        rich("_preformatted", words("a &amp; ```b```")),
    )
    assert render(text="repeated", blocks=[block]) == (
        "**Ask** @mina\n2. `a`\n   - :tada:\n> [docs](https://a.example)\n\n"
        "````\na &amp; ```b```\n````"
    )


def test_blocks_of_an_app():
    cells = [[{"type": "raw_text", "text": text} for text in row] for row in ("ab", "c|")]
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Deploy"}},
        {"type": "section", "text": mrkdwn("*done*"), "fields": [mrkdwn("by <@U1>")]},
        {"type": "context", "elements": [mrkdwn("v2")]},
        {"type": "markdown", "text": "# Notes\n```sh\n# keep\n```"},
        {"type": "actions", "elements": [{"type": "button", "text": {"text": "Click"}}]},
        {"type": "table", "rows": cells},
    ]
    assert render(text="Deploy done", blocks=blocks) == (
        "**Deploy**\n**done**\nby @mina\nv2\n\\# Notes\n\n```\n# keep\n```\n\n"
        "| a | b |\n| --- | --- |\n| c | \\| |\n"
    )
    assert render(text="Severity high", blocks=blocks[:1]) == "Severity high\n**Deploy**"


def test_bot_message_with_words_only_in_an_attachment_block():
    attachment = {
        "fallback": "[no preview]",
        "blocks": [{"type": "section", "text": mrkdwn("disk")}],
    }
    assert render(text="", bot_id="B1", attachments=[attachment]) == "> disk"


def test_attachments_and_files():
    attachment = {"pretext": "Alert", "title": "CPU", "title_link": "https://a.example"}
    attachment |= {"text": "high", "fields": [{"title": "Host", "value": "db1"}]}
    file = {"id": "F1", "name": "a.sh", "mode": "snippet", "preview": "ls"}
    assert render(attachments=[attachment, {"fallback": "plain"}], file=file) == (
        "Alert\n> [CPU](https://a.example)\n> high\n> Host: db1\n> plain\nFile: a.sh\n```\nls\n```"
    )


PIECES = st.sampled_from(["#", "# ", "\n", " ", "a", "---", "=", "&gt;", "- ", "1. ", "```", "~~~"])


@given(st.lists(PIECES, max_size=12).map("".join))
def test_message_never_makes_a_heading_or_swallows_the_next(text):
    blocks = [rich("", rich("_section", words(text)))], [{"type": "markdown", "text": text}]
    for body in (render(text=text), *(render(blocks=each) for each in blocks)):
        tokens = MarkdownIt().parse(f"{body}\n\nnext")
        assert "heading_open" not in [token.type for token in tokens]
        assert tokens[-2].content == "next"


KEYS = st.sampled_from(["type", "text", "elements", "fields", "rows", "style", "blocks", "id"])
KINDS = st.sampled_from(["rich_text", "rich_text_list", "table", "header", "date", "text", "link"])
JSON = st.recursive(
    st.none() | st.integers() | KINDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(JSON)
def test_fields_of_any_shape_leave_the_text_readable(value):
    odd = {"attachments": [value], "files": [value], "user": value, "edited": value}
    assert render(text="hello", **odd).startswith("hello")
    assert render(text="hello", blocks=[value])


def test_deep_nesting_is_cut_off():
    block = words("deep")
    for _ in range(5000):
        block = rich("", block)
    assert render(text="hello", blocks=[block]) == "hello"


@given(
    st.lists(st.sampled_from([1, SECOND, 60 * SECOND] * 30 + [CONVERSATION_GAP + 1]), min_size=90)
)
def test_conversations_are_bounded_and_a_new_message_changes_only_the_last(gaps):
    messages = [Message(ts=ts) for ts in accumulate(gaps)]
    before, after = list(conversations(messages[:-1])), list(conversations(messages))
    assert list(chain(*after)) == messages
    assert max(map(len, after)) <= MAX_CONVERSATION
    assert after[: len(before) - 1] == before[:-1]


def test_long_conversation_is_cut_at_its_longest_lull():
    gaps = [SECOND] * 25 + [600 * SECOND] + [SECOND] * 24
    groups = conversations(Message(ts=ts) for ts in accumulate(gaps))
    assert [len(group) for group in groups] == [25, 25]
