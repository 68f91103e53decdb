from tests.sunbae.learning.conftest import LEAVE

QUESTION = "How many days of annual leave do I get?"
NEW = "# Time off from 2027\n\nStaff may rest for 20 working days a year."


def found(cli, query=QUESTION, *options):
    return [hit["url"] for hit in cli("search", query, "--json", *options).json["hits"]]


def cited(cli, question=QUESTION):
    return [hit["url"] for hit in cli("ask", question, "--json").json["sources"]]


def test_a_successor_is_cited_in_place_of_the_page_until_the_mark_is_cleared(cli, pages):
    old, new, newest = pages(leave=LEAVE, new=NEW, newest="# Rest\n\nRest is now unlimited.")
    assert cited(cli)[0] == old
    assert cli("curate", "supersede", old, new, "--by", "Mina").status == 0
    assert cited(cli) == [new] and old not in found(cli)
    (mark,) = cli("curate", "list", "--json").json["marks"]
    assert (mark["url"], mark["mark"], mark["by"]) == (old, "supersede", "Mina") and mark["at"]

    cli("curate", "supersede", new, newest)
    assert cited(cli) == [newest]
    for loop in ((newest, old), (old, old)):
        assert cli("curate", "supersede", *loop).status == 2
    # With its successors gone, an old page is better than none.
    pages(new=None, newest=None)
    assert cited(cli) == [old]
    assert cli("curate", "clear", new, "--json").json == {"cleared": 1}


def test_a_demoted_page_falls_behind_its_copy_and_answers_when_alone(cli, pages):
    first, copy = pages(leave=LEAVE, leave_copy=LEAVE)
    for demoted, other in ((first, copy), (copy, first)):
        cli("curate", "clear", other)
        cli("curate", "demote", demoted)
        assert found(cli)[:2] == [other, demoted] and cited(cli) == [other]
    pages(leave=None)
    assert cited(cli) == [copy]


def test_a_pin_holds_for_like_questions_and_outlives_its_source(cli, pages, entailment):
    _, pinned = pages(leave=LEAVE, new=NEW, sick="# Sick leave\n\nYou get 10 days of sick leave.")[
        :2
    ]
    assert cli("curate", "pin", pinned, "--for", QUESTION).status == 0
    assert cited(cli, "how much annual leave do we have per year") == [pinned]
    assert found(cli, "How many days of sick leave do I get?")[0] != pinned
    assert pinned not in found(cli, QUESTION, "--kind", "code")

    cli("remove", "notes")
    pages()
    cli("sync", "--full")
    assert found(cli)[0] == pinned
    cli("forget", pinned)
    assert cli("curate", "list", "--json").json == {"marks": []}


def test_an_unknown_link_is_refused_with_a_remedy(cli, pages):
    pages()
    refused = cli("curate", "demote", "https://example.com/nothing")
    assert refused.status == 2 and "take one from a search" in refused.err
