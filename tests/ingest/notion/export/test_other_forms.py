"""Exports in HTML, and exports whose names have lost their ids."""

from urllib.parse import quote

import pytest

from index.links import notion_id, notion_url
from ingest.notion.export.source import NotionExportSource
from ingest.notion.settings import NotionExportSettings
from tests.views import view

HOME, CHILD, DB, A, B = (f"{n:x}" * 32 for n in range(1, 6))


@pytest.fixture
def load(tmp_path, crawl, index):
    """Returns the documents of an export by title, and its problems."""

    def load(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        report = crawl(NotionExportSource("test", NotionExportSettings(path=tmp_path), {}))
        assert report.error is None
        return {document.title: document for document in view(index).documents()}, report.problems

    return load


def dashed(id):
    return "-".join((id[:8], id[8:12], id[12:16], id[16:20], id[20:]))


def page(id, title, body="", properties=""):
    table = f'<table class="properties"><tbody>{properties}</tbody></table>' if properties else ""
    return (
        f"<html><head><title>{title}</title><style>p {{}}</style></head><body>"
        f'<article id="{dashed(id)}" class="page sans"><header>'
        '<div class="page-header-icon">🏠</div>'
        f'<h1 class="page-title">{title}</h1>{table}</header>'
        f'<div class="page-body">{body}</div></article></body></html>'
    )


def values(done, tags, related=""):
    options = "".join(f'<span class="selected-value">{tag}</span>' for tag in tags)
    box = f'<div class="checkbox checkbox-{"on" if done else "off"}"></div>'
    return {"Done": box, "Tags": options, "Due": "<time>@March 3, 2026</time>", "Page": related}


def database(folder, inline):
    """Return a database's HTML, and the files of its rows, which lie in `folder`."""
    home = f'<a href="../{quote(f"Home {HOME}")}.html"><span class="icon">🏠</span>Home</a>'
    rows = {A: ("Ship it", values(True, ["web", "app"], home)), B: ("Plan", values(False, ["web"]))}
    lines = "".join(
        f'<tr><td class="cell-title"><a href="{quote(f"{folder}/{title} {id}")}.html">{title}</a>'
        + "".join(f"<td>{cell}</td>" for cell in cells.values())
        for id, (title, cells) in rows.items()
    )
    head = "".join(f"<th><span><svg/></span>{name}</th>" for name in ("Name", *rows[A][1]))
    table = f'<table class="collection-content"><thead><tr>{head}</tr></thead>{lines}</table>'
    heading = '<h4 class="collection-title">Tasks</h4>'
    block = f'<div id="{dashed(DB)}" class="collection-content">{heading}{table}</div>'
    files = {
        f"{folder}/{title} {id}.html": page(
            id,
            title,
            f"<p>About {title}.</p>",
            "".join(f"<tr><th>{name}</th><td>{cell}</td></tr>" for name, cell in cells.items()),
        )
        for id, (title, cells) in rows.items()
    }
    return block if inline else table, files


@pytest.mark.parametrize("form", ["inline", "inline without ids", "full page", "with its CSV"])
def test_an_html_database_gives_rows_with_typed_properties(load, form):
    folder = {"inline": f"Home {HOME}/Tasks {DB}", "inline without ids": "Home/Tasks"}
    table, files = database(folder.get(form, f"Tasks {DB}"), form in folder)
    files[f"Home {HOME}.html"] = page(HOME, "Home", table if form in folder else "")
    if form not in folder:
        files[f"Tasks {DB}.html"] = page(DB, "Tasks", table)
    if form == "with its CSV":
        files[f"Tasks {DB}.csv"] = (
            'Name,Done,Tags,Due,Page\nShip it,Yes,"web, app",,\nPlan,No,web,,'
        )
    found, problems = load(files)
    kinds = {title: document.kind for title, document in found.items()}
    assert kinds == {"Home": "page", "Tasks": "database", "Ship it": "row", "Plan": "row"}
    row = found["Ship it"]
    assert (row.url, row.parent, problems) == (notion_url(A), notion_id(DB), ())
    assert {p.name: p.value for p in row.properties} == {
        "Done": True,
        "Tags": ("web", "app"),
        "Due": "2026-03-03",
        "Page": ("Home",),
    }
    assert [section.text for section in row.sections] == ["About Ship it."]


def test_an_html_page_keeps_to_dos_links_and_attachments(load):
    todo = '<ul class="to-do-list"><li><div class="checkbox checkbox-{}"></div> {}</li></ul>'.format
    body = (
        todo("on", "Laptop")
        + todo("off", "Badge")
        + f'<figure class="link-to-page"><a href="Home/Child%20{CHILD}.html">Child</a></figure>'
        + '<figure><a href="Home/list.txt">https://files.example/?sig=1</a></figure>'
    )
    found, _ = load(
        {
            "index.html": "<p>Sitemap",
            f"Home {HOME}.html": page(HOME, "Home: start", body),
            # This name has lost its id, which the page still holds.
            "Home/Child.html": page(CHILD, "Child", "<p>Hello</p>"),
            "Home/list.txt": "Bring a pen.",
        }
    )
    assert found["Home: start"].body.split() == (
        f"- [x] Laptop - [ ] Badge [Child]({notion_url(CHILD)}) list.txt".split()
    )
    assert (found["Child"].url, found["Child"].parent) == (notion_url(CHILD), notion_id(HOME))
    assert (found["list.txt"].body, len(found)) == ("Bring a pen.", 3)


def test_a_page_without_an_id_is_indexed_and_the_others_keep_their_links(load, tmp_path):
    found, problems = load(
        {
            f"Home {HOME}.md": "# Home",
            "Bicycles.md": "# Bicycles\n\nPark in B2.\n\n[Locks](Bicycles/Locks.md)",
            "Bicycles/Locks.md": "# Locks",
            f"Bicycles/Pumps {A}.md": "# Pumps",
            "Cars.md": "# Cars",
            f"Cars {B}/Fees {CHILD}.md": "# Fees",
        }
    )
    assert {title: document.url for title, document in found.items()} == {
        "Bicycles": (tmp_path / "Bicycles.md").as_uri(),
        "Locks": (tmp_path / "Bicycles/Locks.md").as_uri(),
        "Home": notion_url(HOME),
        "Pumps": notion_url(A),
        "Cars": notion_url(B),
        "Fees": notion_url(CHILD),
    }
    assert found["Pumps"].path == found["Locks"].path == ("Bicycles",)
    assert problems == ()


def test_an_export_with_no_id_at_all_still_has_databases(load):
    found, _ = load(
        {
            "Tasks.csv": "Name,Points\nShip,3",
            "Tasks_all.csv": "Name,Points\nShip,3\nPlan,5",
            "Tasks/Ship.md": "# Ship\n\nPoints: 3\n\nSoon.",
        }
    )
    assert {t: d.kind for t, d in found.items()} == {
        "Tasks": "database",
        "Ship": "row",
        "Plan": "row",
    }
