"""The next ordinary sync notices every change, cheaply, and removes only on proof."""

import random
from email.utils import formatdate
from threading import Event

import pytest

from index.links import notion_id
from ingest.notion.live import publisher
from tests.standins.notion import block, mention
from tests.views import view


def test_second_edit_within_a_minute_is_noticed(notion, source, crawl, night, indexed):
    pages = [notion.add_page(f"Page {n}", "First.") for n in range(25)]
    notion.advance(seconds=20)
    crawl(source())
    notion.advance(seconds=20)
    notion.edit(pages[7], "Second.")

    assert night().updated == 1
    assert indexed(pages[7]).body == "Second."
    night()
    assert not notion.requests_for("children")


def test_second_edit_is_noticed_when_the_clock_is_ahead(notion, source, crawl, indexed):
    notion._server.RequestHandlerClass.date_time_string = lambda _: formatdate(usegmt=True)
    page = notion.add_page("Menu", "First.")
    crawl(source())
    notion.edit(page, "Second.")
    crawl(source())
    assert indexed(page).body == "Second."


def test_quiet_night_costs_under_three_percent(notion, night):
    top = notion.add_page("Top")
    database = notion.add_database("Tasks", parent=top)
    for n in range(150):
        notion.advance(minutes=1)
        notion.add_page(f"Page {n}", "Text.", parent=top)
        notion.add_row(database, f"Row {n}")

    first, second = night(), night()

    assert second.requests <= 0.03 * first.requests
    assert (second.unchanged, second.updated) == (302, 0)


def test_one_edited_paragraph_embeds_at_most_two_chunks(notion, source, sync):
    lines = [f"Rule {n} says that the {n}th floor closes at {n % 12} o'clock." for n in range(120)]
    page = notion.add_page("Rules", *lines)
    notion.advance(days=1)
    assert sync(source()).embedded > 3
    assert sync(source()).embedded == 0
    notion.edit(page, "Rule 60 has been withdrawn until the lifts have been repaired.", at=60)
    assert 1 <= sync(source()).embedded <= 2


@pytest.mark.parametrize("searchable", [True, False])
@pytest.mark.parametrize("action", ["trash", "unshare"])
def test_subtree_that_is_gone_is_removed(notion, age, night, titles, indexed, action, searchable):
    top = notion.add_page("Top", "Stays.")
    page = notion.add_page("Doomed", parent=top)
    notion.attach(page, "notes.txt", b"Attached.")
    notion.add_row(notion.add_database("Tasks", parent=notion.add_page("In", parent=page)), "Task")
    notion.unsearchable.update(() if searchable else notion.objects.keys() - {top})
    age()
    night()
    getattr(notion, action)(page)

    assert night().deleted == 5
    assert (titles(), indexed(top).body) == (["Latest", "Top"], "Stays.")
    night()
    assert not notion.requests_for("GET /v1/pages/")


def test_restored_page_comes_back(notion, age, night, titles):
    page = notion.add_page("Page")
    notion.unsearchable.add(notion.add_page("Child", parent=page))
    age()
    night()
    notion.trash(page)
    night()
    notion.trash(page, in_trash=False)
    night()
    assert titles() == ["Child", "Latest", "Page"]


def test_child_shared_on_its_own_outlives_its_parent(notion, age, night, indexed):
    top = notion.add_page("Top")
    child = notion.add_page("Child", parent=top)
    age()
    night()
    notion.unshare(top)
    notion.shared.add(child)
    night()
    assert (indexed(top), indexed(child).path) == (None, ())


def test_lagging_search_neither_keeps_nor_revives_what_is_gone(notion, age, night, titles):
    top = notion.add_page("Top", "Text.")
    page = notion.add_page("Page", parent=top)
    notion.add_page("Child", parent=page)
    row = notion.add_row(notion.add_database("Tasks"), "Task")
    age()
    night()
    notion.edit(top, "Edited as the page is trashed.")
    notion.freeze_search()
    notion.trash(page)
    notion.trash(row)

    assert night().deleted == 3
    assert night().added == 0
    assert titles() == ["Latest", "Tasks", "Top"]


def test_second_data_source_takes_over_the_database_id(notion, age, night, titles, indexed):
    database = notion.add_database("CRM")
    second = notion.add_data_source(database, "Deals", {"Value": "number"})
    notion.add_row(database, "Acme")
    deal = notion.add_row(second, "Renewal")
    age()
    night()
    notion.trash(notion.data_source(database))

    night()

    assert titles() == ["CRM", "Latest", "Renewal"]
    assert (indexed(database).body, indexed(deal).parent) == ("Value", notion_id(database))


def test_rename_reaches_breadcrumbs_links_and_relations_without_reading(
    notion, age, night, indexed
):
    top = notion.add_page("Top")
    page = notion.add_page("Old name", parent=top)
    child = notion.add_page("Child", parent=page)
    note = notion.add_page("Note", block("paragraph", [mention("page", page, "Old name")]))
    row = notion.add_row(notion.add_database("Tasks", {"For": "relation"}), "Task", For=[page])
    age()
    night()
    notion.rename(page, "New name")

    night()

    assert indexed(child).path == ("Top", "New name")
    assert indexed(top).body == indexed(note).body == f"[New name]({notion.link(page)})"
    assert indexed(row).properties[0].value == ("New name",)
    assert not any(notion.requests_for(f"blocks/{id}") for id in (top, child, note, row))


def test_renamed_database_is_noticed(notion, age, night, indexed):
    database = notion.add_database("Old")
    row = notion.add_row(database, "Task")
    age()
    night()
    notion.rename(database, "New")
    night()
    assert (indexed(database).title, indexed(row).path) == ("New", ("New",))


def test_move_updates_descendants(notion, age, night, indexed):
    old, new = notion.add_page("Old"), notion.add_page("New", block("toggle", "More"))
    page = notion.add_page("Page", parent=old)
    row = notion.add_row(notion.add_database("Tasks", parent=page), "Task")
    age()
    night()
    notion.move(page, notion.children[new][0])
    night()
    assert indexed(row).path == ("New", "Page", "Tasks")


def test_move_across_a_root_removes_and_adds(notion, age, night, titles):
    root, other = notion.add_page("Root"), notion.add_page("Other")
    leaving, coming = (
        notion.add_page("Leaving", parent=root),
        notion.add_page("Coming", parent=other),
    )
    age()
    night(roots=[root])
    notion.move(leaving, other)
    notion.move(coming, root)
    night(roots=[root])
    assert titles() == ["Coming", "Root"]


def test_new_formula_value_costs_no_reading(notion, age, night, indexed):
    database = notion.add_database("Tasks", {"Days left": "formula"})
    row = notion.add_row(
        database, "Task", "Body.", **{"Days left": {"type": "number", "number": 3}}
    )
    age()
    night()
    notion.set_cells(row, silently=True, **{"Days left": {"type": "number", "number": 2}})
    night()
    assert indexed(row).body == "Days left: 2\n\nBody."
    assert not notion.requests_for(f"blocks/{row}")


def test_editing_a_synced_original_updates_its_copies(notion, age, night, indexed):
    first = notion.add_page("A", block("synced_block", children=["Old."], synced_from=None))
    original = notion.children[first][0]
    second = notion.add_page("B", block("synced_block", synced_from={"block_id": original}))
    age()
    night()
    notion.edit(notion.children[original][0], "New.")
    night()
    assert indexed(second).body == "New."


def test_rolling_reread_finds_silent_changes_within_its_budget(notion, night, indexed):
    pages = [notion.add_page(f"Page {n}", "Old.") for n in range(30)]
    night()
    for page in pages:
        notion.edit(page, "New.", silently=True)

    reports = [night(reread_requests=20) for _ in range(3)]

    assert [(report.updated, report.requests) for report in reports] == [(10, 22)] * 3


def test_rolling_reread_favours_recent_pages(notion, age, night):
    notion.add_page("Ancient")
    notion.advance(days=700)
    recent = notion.add_page("Recent")
    age()
    night()
    night(reread_requests=2)
    assert len(notion.requests_for("children")) == 2
    assert notion.requests_for(f"blocks/{recent}")


def test_hourly_syncs_share_one_nightly_budget(notion, source, crawl, night):
    for n in range(30):
        notion.add_page(f"Page {n}")
    night()
    notion.advance(hours=1)
    assert crawl(source(reread_requests=96)).requests == 2 + 4


def test_full_sync_finds_silent_changes_at_once(notion, age, night, indexed):
    page = notion.add_page("Page", "Text.")
    age()
    night()
    notion.comment(page, "Out of date.")
    assert night().updated == 0
    assert night(full=True).updated == 1


def test_sync_of_one_link_reads_that_page_only(notion, age, night, indexed):
    page, other = notion.add_page("Page", "Old."), notion.add_page("Other", "Old.")
    age()
    night()
    notion.edit(page, "New.", silently=True)
    notion.edit(other, "New.")

    assert night(only=page).requests == 4
    assert (indexed(page).body, indexed(other).body) == ("New.", "Old.")
    notion.trash(page)
    assert night(only=page).deleted == 1


def test_sync_of_one_link_adds_a_new_page_or_database(notion, night, titles, indexed):
    top = notion.add_page("Top")
    page, database = notion.add_page("Page", parent=top), notion.add_database("Tasks", parent=top)
    notion.add_row(database, "Task")
    night(only=page)
    assert (titles(), indexed(page).path) == (["Page"], ("Top",))
    night(only=database)
    assert titles() == ["Page", "Task", "Tasks"]


def test_sync_of_one_link_says_why_it_is_not_indexed(notion, night):
    page = notion.add_page("Secret")
    assert "`exclude`" in night(only=page, exclude=["Secret"]).problems[0].reason
    assert "Connections" in night(only=notion.new_id()).problems[0].reason


def test_new_renderer_needs_no_crawl(notion, age, night, monkeypatch):
    page = notion.add_page("Page", "Text.")
    age()
    night()
    monkeypatch.setattr(publisher, "RENDERER_VERSION", publisher.RENDERER_VERSION + 1)
    monkeypatch.setattr("ingest.notion.render.markdown.prose", lambda text, names: "Better.")
    assert night().updated == 1
    assert not notion.requests_for(page)


def test_interrupted_crawl_resumes_with_the_newest_done(notion, source, crawl, night, indexed):
    pages = []
    for n in range(80):
        notion.advance(minutes=1)
        pages.append(notion.add_page(f"Page {n}", "Text."))
    notion.advance(days=1)
    stop, respond = Event(), notion._route
    notion._route = lambda *request: (len(notion.log) > 90 and stop.set()) or respond(*request)

    first = crawl(source(), stop=stop)
    done = [page for page in pages if indexed(page)]
    notion._route = respond
    second = night()

    assert first.error
    assert pages[-1] in done
    assert pages[0] not in done
    assert first.added + second.added == 80
    assert not any(notion.requests_for(page) for page in done[:-1])


@pytest.mark.parametrize("seed", range(4))
def test_ordinary_syncs_end_where_a_full_one_does(notion, night, index, titles, seed):
    chance = random.Random(seed)
    top = notion.add_page("Top", "Text.")
    database = notion.add_database("Tasks", {"For": "relation"}, parent=top)
    pages = [top]
    for turn in range(6):
        for n in range(8):
            notion.advance(seconds=chance.choice([1, 90]))
            present = [id for id in pages if notion.visible(id) and not notion.trashed(id)]
            page, other, name = chance.choice(present), chance.choice(present), f"Name {turn}.{n}"
            movable = page != top and page not in notion.rows[notion.data_source(database)]
            match chance.choice(
                ["add", "add", "row", "edit", "rename", "move", "trash", "unshare"]
            ):
                case "add":
                    pages.append(notion.add_page(name, "Text.", parent=page))
                    notion.unsearchable.update(pages[-1:] * chance.randrange(2))
                case "row":
                    pages.append(notion.add_row(database, name, "Text.", For=[page]))
                case "edit":
                    notion.edit(page, name)
                case "rename":
                    notion.rename(page, name)
                case "move" if movable and all(o["id"] != page for o in notion.line(other)):
                    notion.append(notion.parent(page), "Moved away.")
                    notion.append(other, "Moved here.")
                    notion.move(page, other)
                case "trash" | "unshare" as action if page != top:
                    getattr(notion, action)(page)
        assert night().failed == 0
        ids = {document.id for document in view(index).documents()}
        present = [id for id in pages if notion.visible(id) and not notion.trashed(id)]
        assert ids == {*map(notion_id, [*present, database])}

    report = night(full=True)

    assert (report.added, report.updated, report.deleted) == (0, 0, 0)


def test_restored_parent_that_search_omits_comes_back_with_its_child(notion, age, night, titles):
    parent = notion.add_page("Parent")
    notion.add_page("Child", parent=parent)
    notion.unsearchable.add(parent)
    age()
    night()
    notion.trash(parent)
    night()
    notion.trash(parent, in_trash=False)
    night()
    assert titles() == ["Child", "Latest", "Parent"]


def test_subpage_follows_the_toggle_that_holds_it(notion, age, night, indexed):
    old, new = notion.add_page("Old", block("toggle", "More")), notion.add_page("New")
    toggle = notion.children[old][0]
    page = notion.add_page("Page", parent=toggle)
    notion.unsearchable.add(page)
    age()
    night()
    notion.children[new] = [notion.children[old].pop()]
    notion.blocks[toggle]["parent"] = {"type": "page_id", "page_id": new}
    notion.append(old, "Moved away.")
    night()
    assert indexed(page).path == ("New",)
    notion.trash(toggle)
    night()
    assert indexed(page) is None


def test_many_databases_take_turns_to_be_looked_up(notion, night, indexed):
    databases = [notion.add_database(f"Database {n}") for n in range(15)]
    night()
    for database in databases:
        notion.rename(database, "Renamed")
    assert [night().updated, len(notion.requests_for("databases/")), night().updated] == [10, 10, 5]
