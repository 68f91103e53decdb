import re

import pytest

from index.viewer import Viewer
from ingest.github.bodies import clean_body
from ingest.masking import SecretMasker
from ingest.sync.engine import Sync
from ingest.sync.erase import forget_document, remove_source
from tests.views import view

KEY = "AKIAIOSFODNN7EXAMPLF"


def stored(index):
    tables = ("records", "contents", "problems", "cursors")
    return str([index.catalog.all(f"SELECT * FROM {table}") for table in tables])


def test_a_pull_request_is_one_document_whose_parts_link_to_their_anchors(github, shop, live, rows):
    github.names["mina"], github.page_size = "Mina Kim", 2
    files = ["pay.py", "tax.py", "cart.py"]
    pull = shop.pull("Round up", "Why not.", files, labels=["billing"], assignees=["alex"])
    ask = shop.line_comment(pull, "Why 10?", hunk="@@ -1 +1,5 @@\n a\n b\n c\n-d\n+e = 10", line=5)
    other = shop.line_comment(pull, "Typo.", path="tax.py")
    remark = shop.comment(pull, "- one\n- two", user=None)
    reply = shop.line_comment(pull, "No smaller coin.", "mina", reply_to=ask)
    shop.review(pull, "", "COMMENTED")
    draft = shop.review(pull, "Not sent yet.", "PENDING", "alex")
    shop.line_comment(pull, "Nor this.", "alex")["pull_request_review_id"] = draft["id"]
    review = shop.review(pull, "Good.")
    shop.merge(pull, "a" * 40)
    live()
    document = rows()["Round up"]
    assert [(re.sub(r" \(.*UTC\)", "", s.text), s.url) for s in document.sections] == [
        ("**Mina Kim**: Why not.", shop.url(pull)),
        ("# Comments", shop.url(remark)),
        ("**ghost**:\n\n- one\n- two", shop.url(remark)),
        ("**jun**: Approved.\n\nGood.", shop.url(review)),
        ("# Review of pay.py, line 5\n\n```diff\n b\n c\n-d\n+e = 10\n```", shop.url(ask)),
        ("**jun**: Why 10?", shop.url(ask)),
        ("**Mina Kim**: No smaller coin.", shop.url(reply)),
        ("# Review of tax.py, line 1", shop.url(other)),
        ("**jun**: Typo.", shop.url(other)),
    ]
    assert {p.name: p.value for p in document.properties} == {
        "State": "merged",
        "Opened by": ("Mina Kim",),
        "Reviewers": ("jun",),
        "Approved by": ("jun",),
        "Assignees": ("alex",),
        "Labels": ("billing",),
        "Created": pull["created_at"],
        "Merged": pull["closed_at"],
        "Files": tuple(files),
    }


def test_what_bots_write_is_left_out_and_what_people_answer_stays(shop, live, rows, github):
    bump = shop.pull("Bump lxml", "Release notes", user="dependabot[bot]")
    shop.comment(bump, "Coverage fell", "codecov[bot]")
    shop.comment(bump, "Deployed a preview", "Acme-CI")
    shop.review(bump, "Looks safe", user="copilot[bot]")
    shop.comment(bump, "Wait for 6.3, this one leaks.")
    live()
    assert "Deployed a preview" in rows()["Bump lxml"].text
    live(bots=["acme-ci"], names={"JUN": "박준"}, reread=0)
    document = rows()["Bump lxml"]
    assert [s.author.name for s in document.sections if s.author] == ["박준"]
    assert [p.name for p in document.properties] == ["State", "Created"]
    assert len(github.log) == 4, "the records are rendered again, and nothing is fetched again"


@pytest.mark.parametrize(
    ("body", "cleaned"),
    [
        (
            "<!-- Say why -->\r\n## Why\r\nIt leaks.\r\n## Screenshots\r\n<!-- -->",
            "**Why**\n\nIt leaks.",
        ),
        ("# A\n## B\n## C\ntext\n# D\n## E", "**A**\n\n**C**\n\ntext"),
        ("Title\n===\nOne <!-- a\nb --> two", "**Title**\n\nOne  two"),
        ("```html\n<!-- kept -->\n# kept\n```", "```html\n<!-- kept -->\n# kept\n```"),
        ("Write `<!-- x -->` there", "Write `<!-- x -->` there"),
        ("Shown\n\n<!-- never closed\n\nhidden", "Shown"),
        ("An arrow <!-- is text", "An arrow <!-- is text"),
        ("<!-- For example:\n\n```\nmake\n```\n-->\nReal", "Real"),
        (
            "See [the spec][1].\n\n[1]: https://a.example",
            "See [the spec][1].\n\n[1]: https://a.example",
        ),
        ("# Ship it", "**Ship it**"),
    ],
)
def test_what_is_left_of_a_template_is_removed(body, cleaned):
    assert clean_body(body) == cleaned


def test_secrets_are_masked_and_a_companys_pattern_breaks_no_link(shop, source, index, rows):
    pull = shop.pull(f"Remove {KEY}", f"It was {KEY}", [".env"])
    comment = shop.comment(pull, "Customer 123456 saw it.")
    shop.line_comment(pull, "Oops.", path=".env", hunk="@@ -0,0 +1 @@\n+SALT=pepper")
    shop.merge(pull, "123456" + "a" * 34)
    sync = Sync(
        index=index, sources={"talk": source}, masker=lambda: SecretMasker([re.compile(r"\d{6}")])
    )
    assert sync.read("talk")[1].masked == 2
    (document,) = rows().values()
    assert not re.search(f"{KEY}|Customer 1|pepper", stored(index))
    assert shop.url(comment) in [section.url for section in document.sections]
    assert view(index).documents_at("commit:123456" + "a" * 34) == [document]


def test_a_private_repository_is_read_only_once_its_readers_are_chosen(github, shop, live, rows):
    shop.issue("Open")
    vault = github.repository("acme/vault", private=True)
    vault.issue("Secret")
    both = {"repositories": ["acme/vault", "acme/shop"]}
    report = live(may_fail=True, **both)
    assert report.misconfigured and "acme/vault is private" in report.error
    assert rows().keys() == {"Open"}
    live(everyone=True, **both)
    assert rows(Viewer()).keys() == {"Open", "Secret"}


@pytest.mark.parametrize("is_still_seen", [True, False])
def test_a_repository_that_turns_private_is_hidden_and_kept(
    github, shop, live, index, is_still_seen
):
    shop.issue("Plan")
    live()
    shop.private, github.repositories = True, [shop] * is_still_seen
    assert live(may_fail=True).error
    assert (len(view(index, Viewer()).ids("")), len(view(index).ids(""))) == (0, 2)
    github.repositories = [shop]
    live(everyone=True)
    assert len(view(index, Viewer()).ids("")) == 2


def test_a_forgotten_item_leaves_no_text_and_is_not_fetched_again(github, shop, live, rows, index):
    pull, later = shop.pull("Quokka", "Narwhal"), shop.issue("Kept")
    live()
    forget_document(index, shop.url(pull) + "/files")
    forget_document(index, shop.url({"number": 3}))
    shop.comment(pull, "Axolotl")
    shop.issue("Pangolin")
    shop.rename("acme/store")
    assert live().skipped == 2 and not [path for path, _ in github.log if "/1" in path]
    live(full=True)
    assert rows().keys() == {"Kept"}
    assert not re.search("Quokka|Narwhal|Axolotl|Pangolin", stored(index))
    forget_document(index, view(index).document(shop.url(later)).parent)
    shop.issue("Tapir")
    live()
    assert not rows() and not re.search("Kept|Tapir", stored(index))


def test_a_second_source_takes_over_when_the_first_is_removed(shop, live, rows, index):
    shop.issue("Quokka")
    live("first"), live("second")
    remove_source(index, "first")
    live("second")
    assert rows()["Quokka"].source == "second"
    remove_source(index, "second")
    assert "Quokka" not in stored(index)
