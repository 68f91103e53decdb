"""Comments, people, long properties, synced blocks and files, as a crawl fetches them."""

import pytest

from index.document import Property
from index.links import notion_id
from index.store.runs import read_problems
from ingest.notion.api import attachments
from ingest.notion.api.page_body import MAX_DEPTH
from tests.standins.notion import block, mention, table, text
from tests.views import view


@pytest.fixture
def files(index):
    def read():
        documents = view(index).documents()
        return {document.title: document for document in documents if document.kind == "file"}

    return read


def test_fact_in_a_table_cell_is_found_with_its_heading(notion, source, sync, index):
    notion.add_page("Lunch", "We eat at noon.")
    page = notion.add_page("Rooms", table(["Room", "Door code"], ["Halla", "4711"]))
    sync(source())
    hit = view(index).search("door code of Halla", k=1)[0]
    assert hit.id == notion_id(page)
    assert all(word in hit.preview for word in ("Door code", "4711"))


def test_synced_copy_holds_the_text_of_its_original(notion, night, indexed):
    shared = block(
        "synced_block", children=[block("toggle", "On call", ["Jun."])], synced_from=None
    )
    original = notion.children[notion.add_page("A", shared)][0]
    copy = notion.add_page("B", block("synced_block", synced_from={"block_id": original}))
    orphan = notion.add_page("C", block("synced_block", synced_from={"block_id": notion.new_id()}))

    report = night()

    assert indexed(copy).body == "- On call\n\n  Jun."
    assert [(p.subject, p.outcome) for p in report.problems] == [(notion_id(orphan), "skipped")]


def test_synced_block_that_holds_its_own_copy_ends(notion, night, indexed):
    page = notion.add_page("A", block("synced_block", children=["Once."], synced_from=None))
    original = notion.children[page][0]
    notion.append(original, block("synced_block", synced_from={"block_id": original}))
    night()
    assert indexed(page).body == "Once."


def test_nesting_past_the_limit_is_reported(notion, night, indexed):
    nested = block("toggle", "Bottom")
    for level in reversed(range(MAX_DEPTH + 5)):
        nested = block("toggle", f"Level {level}", [nested])
    page = notion.add_page("Deep", nested)
    assert "nested more than" in night().problems[0].reason
    assert f"Level {MAX_DEPTH}" in indexed(page).body


@pytest.mark.parametrize("listed", [True, False])
def test_meeting_notes_hold_summary_notes_and_transcript(notion, night, indexed, listed):
    page = notion.add_page("Weekly", block("meeting_notes", title=[text("Kick-off")]))
    meeting = notion.children[page][0]
    words = {"summary": "We ship in May.", "notes": "Ask legal.", "transcript": "Hello all."}
    parts = notion.append(meeting, *(block("paragraph", [], [line]) for line in words.values()))
    ids = {f"{name}_block_id": id for name, id in zip(words, parts, strict=True)}
    notion.blocks[meeting]["meeting_notes"]["children"] = ids
    notion.children[meeting] = parts if listed else []

    night()

    assert indexed(page).body == (
        "Kick-off\n\n**Summary**\n\nWe ship in May.\n\n**Notes**\n\nAsk legal."
        "\n\n**Transcript**\n\nHello all."
    )


def test_comments_name_their_authors_and_keep_their_threads(notion, night, indexed):
    page, jun = notion.add_page("Plan", "Ship in May."), notion.add_user("Jun Lee")
    thread = notion.comment(page, "Why May?")
    notion.comment(page, "Looks good.", by=jun)
    notion.comment(page, "The fair is in June.", by=jun, discussion=thread, display_name=None)
    notion.comment(notion.children[page][0], "Inline remark.")

    night()

    assert [section.text for section in indexed(page).sections[2:]] == [
        "Mina Park commented (2026-03-02): Why May?",
        "Jun Lee replied (2026-03-02): The fair is in June.",
        "Jun Lee commented (2026-03-02): Looks good.",
    ]


def test_inline_comments_are_an_option(notion, age, night, indexed):
    page = notion.add_page("Plan", block("toggle", "Dates", ["Ship in May."]))
    inner = notion.children[notion.children[page][0]][0]
    notion.comment(inner, "Too early.")
    age()
    night()

    night(comments="inline")

    comment = indexed(page).sections[-1]
    assert comment.text == "Mina Park commented on “Ship in May.” (2026-03-02): Too early."
    assert comment.url.endswith(f"#{inner.replace('-', '')}")


def test_missing_capabilities_are_reported_once_and_not_asked_for_again(notion, night, index):
    for n in range(60):
        notion.add_page(f"Page {n}")
    notion.capabilities.clear()

    report = night()

    assert (report.added, report.skipped, report.failed) == (60, 2, 0)
    assert len(notion.requests_for("comments")) < 30
    notion.capabilities.update(["comments", "users"])
    night(full=True)
    assert read_problems(index.catalog, "test") == []


def test_people_with_only_an_id_are_named_where_possible(notion, night, indexed):
    database = notion.add_database("Tasks", {"Owner": "people"})
    guest, stranger = notion.add_user("Guest"), notion.new_id()
    row = notion.add_row(database, "Task", Owner=[guest, stranger, {"id": "g", "name": "Design"}])
    assert night().problems == ()
    names = ("Guest", f"Unnamed user {stranger[-4:]}", "Design")
    assert indexed(row).properties == (Property("Owner", "people", names),)


def test_references_past_the_25th_are_read(notion, night, indexed):
    database = notion.add_database("Log", {"For": "relation", "By": "people", "Note": "rich_text"})
    pages = [notion.add_page(f"Page {n}") for n in range(105)]
    users = [notion.add_user(f"User {n}") for n in range(30)]
    note = [mention("user", user, "@Anonymous") for user in users]
    row = notion.add_row(database, "Entry", For=pages, By=users, Note=note)

    night(comments="none")

    assert [p.value for p in indexed(row).properties] == [
        tuple(f"Page {n}" for n in range(105)),
        tuple(f"User {n}" for n in range(30)),
        "".join(f"@User {n}" for n in range(30)),
    ]


def test_relation_names_pages_outside_the_roots_but_not_excluded_ones(notion, night, indexed):
    database = notion.add_database("Tasks", {"For": "relation"})
    outside, secret = notion.add_page("Client"), notion.add_page("Lawsuit")
    notion.unsearchable.add(outside)
    row = notion.add_row(database, "Task", For=[outside, secret])
    night(roots=[database], exclude=["Lawsuit"])
    assert (indexed(row).properties[0].value, indexed(outside)) == (("Client",), None)


def test_database_lists_its_columns_with_options_and_computed_types(notion, night, indexed):
    columns = {"Status": ("status", ["Open", "Done"]), "Due": "date", "Cost": "formula"}
    database = notion.add_database("Tasks", columns)
    notion.add_row(database, "Task", Cost={"type": "number", "number": 12})
    night()
    assert indexed(database).properties == (
        Property("Status", "select", ("Open", "Done")),
        Property("Due", "date", None),
        Property("Cost", "number", None),
    )


def test_files_of_blocks_properties_and_comments_are_documents(notion, night, files, catalog_text):
    database = notion.add_database("Contracts", {"Scan": "files"})
    terms = notion.hosted("terms.md", b"Pay within thirty days.")
    row = notion.add_row(database, "Acme", Scan=[terms])
    attached = notion.attach(row, "안내.txt", "주차는 지하 2층입니다.".encode("cp949"))
    reply = {"category": "productivity", "file": notion.hosted("reply.txt", b"Agreed.")["file"]}
    notion.comment(row, "See this.", attachments=[reply])

    assert night().problems == ()

    assert {name: file.body for name, file in files().items()} == {
        "terms.md": "Pay within thirty days.",
        "안내.txt": "주차는 지하 2층입니다.",
        "reply.txt": "Agreed.",
    }
    file, key = files()["안내.txt"], attached.replace("-", "")
    assert (file.id, file.url) == (f"{notion_id(row)}:{key}", f"{notion.link(row)}#{key}")
    assert (file.parent, file.path) == (notion_id(row), ("Contracts", "Acme"))
    assert [headers["Authorization"] for headers in notion.download_headers] == [None] * 3
    assert not any(part in catalog_text() for part in ("X-Amz", "/files/", notion.token))


def test_file_is_downloaded_once_and_leaves_with_its_block(notion, night, files):
    page = notion.add_page("Page", "Text.")
    attached = notion.attach(page, "notes.txt", b"Attached.")
    night()
    notion.edit(page, "Edited.")
    assert (night().updated, len(notion.download_headers)) == (1, 1)
    notion.trash(attached)
    assert (night().deleted, files()) == (1, {})


def test_unreadable_files_are_reported_by_name(notion, night, files, monkeypatch):
    monkeypatch.setattr(attachments, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr("ingest.files.formats.MAX_FILE_BYTES", 100)
    page = notion.add_page("Page")
    for name, data in {"broken.pdf": b"?", "big.txt": b"x" * 101, "app.exe": b"MZ"}.items():
        notion.attach(page, name, data)

    report = night()

    assert [(p.title, p.outcome) for p in report.problems] == [
        (name, "skipped") for name in ("broken.pdf", "big.txt", "app.exe")
    ]
    assert "over the limit" in report.problems[1].reason
    assert (files(), notion.requests_for("app.exe")) == ({}, [])


@pytest.mark.parametrize("status", [0, 403, 503])
def test_failed_download_is_tried_again_by_the_next_sync(notion, age, night, files, status):
    notion.attach(notion.add_page("Page"), "notes.txt", b"Attached.")
    age()
    notion.fail("/files/", status)
    report = night()
    assert report.failed == 1
    assert "X-Amz" not in report.problems[0].reason
    notion.faults.clear()
    night()
    assert files()["notes.txt"].body == "Attached."


def test_file_outside_notion_is_linked_and_not_fetched(notion, night, indexed):
    url = f"{notion.url}/files/elsewhere.txt"
    page = notion.add_page("Page", block("file", type="external", external={"url": url}))
    assert night().skipped == 1
    assert indexed(page).body == f"File: [elsewhere.txt]({url})"
    assert not notion.requests_for("/files/")


def test_secret_split_across_runs_is_masked_in_the_records_too(notion, night, catalog_text):
    notion.add_page("Keys", block("code", [text("ghp" + "_" + "a1" * 5), text("b2" * 13)]))
    night()
    assert "b2b2b2" not in catalog_text()


def test_links_lead_to_what_search_omits_and_dead_ones_are_dropped(notion, night, indexed):
    database = notion.add_database("Tasks")
    notion.unsearchable.add(notion.data_source(database))
    notion.objects[notion.data_source(database)]["properties"]["Due"] = {
        "type": "date",
        "description": "When it ships.",
    }
    links = [block("link_to_page", page_id=id) for id in (database, notion.new_id())]
    page = notion.add_page("Links", *links)

    assert night().problems == ()

    assert indexed(page).body == f"[Tasks]({notion.link(database)})"
    assert "Due: When it ships." in indexed(database).body
