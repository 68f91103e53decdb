"""Everything that the integration can see is found, within the roots and exclusions."""

from collections import Counter
from contextlib import closing

import pytest
from pydantic import ValidationError

from index.links import notion_id
from index.store.runs import read_problems
from ingest.notion.api import listings
from ingest.notion.api.client import NotionApi
from ingest.notion.settings import NotionSettings
from tests.standins.notion import block, rich
from tests.views import view


def test_page_is_found_by_search_and_linked_to_its_block(notion, source, sync, index):
    office = notion.add_page("Office")
    page = notion.add_page("주차장 이용 안내", "방문 차량은 지하 2층에 세웁니다.", parent=office)
    notion.add_page("Leave", "Everyone has twenty days a year.", parent=office)

    report = sync(source())

    hit = view(index).search("주차는 어떻게 해?", k=1)[0]
    assert (report.added, report.failed, report.requests) == (3, 0, len(notion.log))
    assert hit.url == f"{notion.link(page)}#{notion.children[page][0].replace('-', '')}"


def test_101_rows_and_101_blocks_are_all_indexed(notion, night, indexed):
    page = notion.add_page("Long", *(f"Line {n}." for n in range(101)))
    database = notion.add_database("Tasks")
    rows = [notion.add_row(database, f"Task {n}") for n in range(101)]
    notion.unsearchable.update(rows)

    night()

    assert [s.text for s in indexed(page).sections] == [f"Line {n}." for n in range(101)]
    assert {(indexed(r).kind, indexed(r).parent) for r in rows} == {("row", notion_id(database))}


def test_page_with_a_title_and_no_body_is_indexed(notion, night, indexed):
    page = notion.add_page("Only a title")
    night()
    assert indexed(page).text == "Only a title"
    assert [author.name for author in indexed(page).authors] == ["Mina Park"]


def test_rows_of_both_data_sources_are_indexed(notion, night, indexed):
    database = notion.add_database("CRM", description="Whom we sell to.")
    second = notion.add_data_source(database, "Deals")
    contact, deal = notion.add_row(database, "Acme"), notion.add_row(second, "Renewal")
    notion.unsearchable.update([second, deal])

    night()

    assert (indexed(contact).parent, indexed(contact).path) == (notion_id(database), ("CRM",))
    assert (indexed(deal).parent, indexed(deal).path) == (notion_id(second), ("CRM", "Deals"))
    assert (indexed(database).kind, indexed(second).kind) == ("database", "database")
    assert indexed(database).body == "Whom we sell to."


def test_what_search_omits_is_found_by_walking_and_stays(notion, night, indexed):
    top = notion.add_page("Top")
    child = notion.add_page("Child", parent=notion.append(top, block("toggle", "More"))[0])
    database = notion.add_database("Tasks", parent=child)
    row = notion.add_row(database, "Task")
    note = notion.add_page("Note", "Deep down.", parent=row)
    notion.unsearchable.update([child, notion.data_source(database), row, note])

    first, second = night(), night()

    assert (first.added, second.deleted, second.unchanged) == (5, 0, 5)
    assert indexed(note).path == ("Top", "Child", "Tasks", "Task")
    assert indexed(database).parent == notion_id(child)


def test_parent_that_search_omits_is_found_through_its_child(notion, night, indexed):
    top = notion.add_page("Top")
    child = notion.add_page("Child", parent=top)
    notion.unsearchable.add(top)
    night()
    assert indexed(child).path == (indexed(top).title,)


def test_page_shared_without_its_parent_has_no_breadcrumb(notion, night, indexed):
    private = notion.add_page("Private")
    page = notion.add_page("Shared", parent=notion.append(private, block("toggle", "x"))[0])
    notion.unshare(private)
    notion.shared.add(page)

    report = night(exclude=[notion.add_page("Drafts")])

    assert (indexed(page).path, indexed(page).parent, report.problems) == ((), None, ())


def test_wiki_query_gives_pages_and_data_sources(notion, night, indexed):
    wiki = notion.add_database("Wiki", {"Verification": "verification"})
    verified = {"state": "verified", "verified_by": {"id": notion.author}}
    page = notion.add_row(wiki, "Security", Verification=verified)
    inner = notion.add_database("Vendors", parent=wiki)
    vendor = notion.add_row(inner, "Acme")
    notion.rows[notion.data_source(wiki)].append(notion.data_source(inner))
    notion.unsearchable.update([page, vendor, notion.data_source(inner)])

    night()

    assert "Verification: verified (by Mina Park)" in indexed(page).text
    assert indexed(vendor).path == ("Wiki", "Vendors")


@pytest.mark.parametrize("answer", ["404", "400", "no data sources"])
def test_linked_view_is_skipped_and_the_sync_succeeds(notion, night, indexed, answer):
    page = notion.add_page("Board", "Our work.")
    view = notion.add_database("View of Tasks", parent=page)
    notion.unsearchable.add(notion.data_source(view))
    notion.objects[view]["data_sources"] = []
    if answer != "no data sources":
        message = "Database does not contain any data sources accessible by this API bot."
        notion.fail(f"databases/{view}", int(answer), message=message)

    report = night()

    assert (report.added, report.skipped, report.failed) == (1, 1, 0)
    assert "linked view" in report.problems[0].reason
    assert indexed(page).body == "Our work."


def test_invalid_search_cursor_is_a_partial_listing(notion, night, index):
    top = notion.add_page("Top")
    for n in range(210):
        notion.add_page(f"Page {n}", parent=top)
    notion.fail("start_cursor': '0:", 400, message="The start_cursor provided is invalid")
    notion.fail("'ascending'", 400)
    first = night(comments="none")
    notion.faults.clear()
    notion.fail("start_cursor", 400, message="The start_cursor provided is invalid")
    second = night(comments="none")

    assert (first.added, second.deleted, second.unchanged, second.failed) == (211, 0, 211, 0)
    assert "partial listing" in first.problems[0].reason
    notion.faults.clear()
    night(comments="none")
    assert read_problems(index.catalog, "test") == []


def test_incomplete_search_is_a_partial_listing(notion, night):
    for n in range(6):
        notion.advance(minutes=1)
        notion.add_page(f"Page {n}")
    notion.search_limit = 3

    report = night()

    assert report.added == 6
    assert "partial listing" in report.problems[0].reason


def test_query_cut_at_its_limit_resumes_in_a_later_window(notion, night):
    database = notion.add_database("Log")
    for n in range(25):
        notion.advance(seconds=20)
        notion.unsearchable.add(notion.add_row(database, f"Row {n}"))
    notion.query_limit = 10

    report = night()

    assert (report.added, report.problems) == (26, ())
    assert not notion.requests_for("GET /v1/pages/")


def test_query_lists_more_than_ten_thousand_rows(notion):
    database = notion.add_database("Log")
    rows = set()
    for n in range(10_050):
        notion.advance(seconds=1)
        rows.add(notion.add_row(database, f"Row {n}"))
    settings = NotionSettings(base_url=notion.url, requests_per_minute=600_000)

    with closing(NotionApi(settings, notion.token)) as api:
        batches = list(listings.query(api, notion.data_source(database)))

    assert {row["id"] for batch in batches for row in batch.results} == rows
    assert batches[-1].error is None


def test_rows_that_a_cut_query_does_not_reach_stay(notion, night):
    database = notion.add_database("Import")
    notion.unsearchable.update(notion.add_row(database, f"Row {n}") for n in range(8))
    night()
    notion.unsearchable.add(notion.add_row(database, "Later"))
    notion.query_limit = 5

    report = night()

    assert (report.added, report.deleted, report.unchanged) == (1, 0, 9)
    assert "partial listing" in report.problems[0].reason


def test_results_with_only_an_id_are_fetched(notion, night, indexed):
    page = notion.add_page("Terse", "Still here.")
    row = notion.add_row(notion.add_database("Tasks"), "Task")
    notion.comment(page, "And this.")
    notion.partial.update([page, row, notion.children[page][0]])
    night()
    assert "Still here." in indexed(page).body
    assert indexed(row).title == "Task"


def test_answer_of_an_unforeseen_shape_fails_one_page(notion, night, titles):
    notion.add_page("Fine")
    notion.objects[notion.add_page("Odd entry")]["last_edited_time"] = "yesterday"
    notion.add_page("Odd block", block("paragraph", rich_text=[7]))
    assert night().failed == 2
    assert titles() == ["Fine"]


def test_first_crawl_repeats_no_request(notion, night):
    top = notion.add_page("Top", block("synced_block", children=["Shared."], synced_from=None))
    copy = block("synced_block", synced_from={"block_id": notion.children[top][0]})
    toggle = notion.append(top, block("toggle", "More"))[0]
    database = notion.add_database("Tasks", {"Page": "relation", "Who": "people"}, parent=toggle)
    guest = notion.add_user("Guest")
    for n in range(12):
        page = notion.add_page(f"Page {n}", copy, parent=toggle)
        row = notion.add_row(database, f"Row {n}", Page=[page], Who=[guest])
        notion.unsearchable.update([page, row] if n % 2 else [])

    assert night().added == 26
    assert Counter(notion.log).most_common(1)[0][1] == 1


@pytest.fixture
def company(notion):
    ids = {"Company": notion.add_page("Company")}
    for title, parent in [("Eng", "Company"), ("HR", "Company"), ("Cases", "HR")]:
        ids[title] = notion.add_page(title, f"Body of {title}.", parent=ids[parent])
    toggle = notion.append(ids["HR"], block("toggle", "More"))[0]
    ids["Staff"] = notion.add_database("Staff", {"Salary": "number", "Team": "select"}, toggle)
    ids["Jun"] = notion.add_row(ids["Staff"], "Jun", Salary=918273645, Team="Core")
    return ids


def test_roots_limit_the_crawl(notion, company, night, titles, indexed):
    night(roots=[f"https://www.notion.so/acme/HR-{company['HR'].replace('-', '')}?pvs=4"])
    assert titles() == ["Cases", "HR", "Jun", "Staff"]
    assert indexed(company["Jun"]).path == ("HR", "Staff")
    assert not notion.requests_for(f"blocks/{company['Eng']}")


def test_root_may_be_a_database_that_search_omits(notion, company, night, titles):
    notion.unsearchable.update(notion.objects)
    night(roots=[company["Staff"]])
    assert titles() == ["Jun", "Staff"]


def test_narrowing_and_widening_the_roots_updates_the_index(company, night, titles):
    night()
    night(roots=[company["Eng"]])
    assert titles() == ["Eng"]
    assert night().added == 5


def test_root_that_is_not_shared_is_reported_with_the_remedy(notion, night):
    report = night(roots=[notion.new_id()])
    assert report.failed == 1
    assert "Connections" in report.problems[0].reason


def test_root_that_is_no_link_is_refused():
    with pytest.raises(ValidationError, match="not a Notion link"):
        NotionSettings(roots=["Engineering"])


@pytest.mark.parametrize("by", ["link", "title"])
def test_excluded_subtree_is_never_read_or_stored(notion, company, night, titles, catalog_text, by):
    night(exclude=[notion.link(company["HR"]) if by == "link" else "hr"])
    assert titles() == ["Company", "Eng"]
    assert not notion.requests_for("query")
    assert not any(word in catalog_text() for word in ("Body of HR", "Cases", "918273645"))


def test_excluding_removes_what_was_indexed(company, night, titles, indexed, catalog_text):
    night()
    assert night(exclude=[company["Staff"], "Cases"]).deleted == 3
    assert indexed(company["HR"]).body == "Body of HR.\n\n- More"
    assert "918273645" not in catalog_text()
    assert night().added == 3


def test_excluded_property_leaves_rows_and_columns(company, age, night, indexed, catalog_text):
    age()
    night()
    night(exclude=["salary"])
    assert [p.name for p in indexed(company["Jun"]).properties] == ["Team"]
    assert [p.name for p in indexed(company["Staff"]).properties] == ["Team"]
    assert "918273645" not in catalog_text()
    night()
    assert "Salary: 918273645" in indexed(company["Jun"]).text


def test_exclusion_that_matches_nothing_is_reported(company, night):
    problems = night(exclude=["Salary", "Cases", "Salaries"]).problems
    assert ["salaries" in problem.reason for problem in problems] == [True]


def test_root_inside_an_excluded_subtree_is_indexed(company, night, titles, indexed):
    night(roots=[company["Company"], company["Cases"]], exclude=["HR"])
    assert titles() == ["Cases", "Company", "Eng"]
    assert indexed(company["Cases"]).path == ("Company",)


def test_page_is_held_back_while_it_might_be_excluded(notion, company, night, titles):
    notion.fail(f"blocks/{notion.parent(company['Staff'])} ")
    assert night(exclude=["HR"]).failed == 1
    assert titles() == ["Company", "Eng"]


def test_database_is_known_by_its_own_title(notion, night, indexed):
    database = notion.add_database("Articles")
    notion.objects[notion.data_source(database)]["title"] = rich("New data source")
    row = notion.add_row(database, "First")
    night()
    assert (indexed(database).title, indexed(row).path) == ("Articles", ("Articles",))
