import pytest

from index.links import link_ids, parse_id, references_in

ID = "0123456789abcdef0123456789abcdef"
OTHER = "f" * 32


@pytest.mark.parametrize(
    "link",
    [
        f"https://www.notion.so/Some-Title-{ID}",
        f"https://www.notion.so/acme/Cafe-{ID}?pvs=4#{OTHER}",
        f"https://app.notion.com/p/{ID}",
        f"https://acme.notion.site/{ID.upper()}/",
        f"https://www.notion.so/{OTHER}?v={OTHER}&p={ID}&pm=s",
        f"<https://www.notion.so/{ID}|a page>",
        "01234567-89ab-cdef-0123-456789abcdef",
        f" {ID} ",
    ],
)
def test_every_form_of_a_notion_link_gives_the_page(link):
    assert link_ids(link)[0] == f"notion:{ID}"


@pytest.mark.parametrize(
    "link",
    [
        "https://acme.slack.com/archives/C1/p1700000000000100",
        "https://acme.slack.com/archives/C1/p1700000009000100?thread_ts=1700000000.000100&cid=C1",
        "<https://a.slack.com/archives/C1/p1700000009000100?cid=C1&amp;thread_ts=1700000000.000100>",
        "https://app.slack.com/client/T1/C1/thread/C1-1700000000.000100",
    ],
)
def test_every_form_of_a_slack_link_gives_the_thread(link):
    assert "slack:C1:1700000000.000100" in link_ids(link)


@pytest.mark.parametrize("text", ["", "hello", "http://[bad", "https://example.com/a"])
def test_other_text_stands_for_itself(text):
    assert link_ids(text) == (text,)


@pytest.mark.parametrize(
    ("id", "parts", "channel", "user", "path"),
    [
        ("notion:ab:12", ("notion", "ab", "12"), None, None, None),
        ("slack:C1", ("slack", "C1", ""), "C1", None, None),
        ("slack:C1:1.000002", ("slack", "C1", "1.000002"), "C1", None, None),
        ("slack:user:U1", ("slack", "user", "U1"), None, "U1", None),
        ("file:notes:a/b:c.md", ("file", "notes", "a/b:c.md"), None, None, "a/b:c.md"),
        ("slack", (None, "", ""), None, None, None),
        ("https://x.test/a:b", (None, "", ""), None, None, None),
    ],
)
def test_an_id_is_taken_apart(id, parts, channel, user, path):
    parsed = parse_id(id)
    assert (parsed, parsed.channel, parsed.user, parsed.path) == (parts, channel, user, path)


@pytest.mark.parametrize(
    "link",
    [
        "https://github.com/acme/shop/pull/12",
        "https://www.github.com/Acme/Shop/issues/12#issuecomment-7",
        f"<https://github.com/acme/shop/pull/12/commits/{'a' * 40}|a commit>",
        "https://github.com/acme/shop/pull/12/files?w=1#r7",
    ],
)
def test_every_form_of_a_github_link_gives_the_item(link):
    assert link_ids(link) == ("github:github.com/acme/shop:12",)


@pytest.mark.parametrize(
    ("text", "references"),
    [
        ("Why #12? See (Acme/Shop#7), shop#8.", ["#12", "acme/shop#7", "shop#8"]),
        ("#12는 https://h.io/a/b/pull/3에서 왔어?", ["https://h.io/a/b/pull/3", "#12"]),
        ("<https://h.io/a#12|this> or https://h.io/b.", ["https://h.io/a#12", "https://h.io/b"]),
        ("#general, #1a2b3c, &#39;, ##1 and #2024-plans", []),
    ],
)
def test_links_and_numbers_are_found_in_a_question(text, references):
    assert references_in(text) == references
