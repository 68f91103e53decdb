import csv
import io
import json
import shutil
import unicodedata
import zipfile
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from index.links import notion_id, notion_url
from index.store.runs import read_problems
from ingest.archive import ArchiveEntry, open_archive
from ingest.notion.export.names import is_notion_export, page_ids
from ingest.notion.export.source import NotionExportSource
from ingest.notion.settings import NotionExportSettings
from ingest.source import Removed
from tests.conftest import ROOT
from tests.views import view

HOME, CHILD, DB, VIEW, A, B, C, D = (f"{n:x}" * 32 for n in range(1, 9))


def zipped(files, day=1):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        for name, content in files.items():
            file.writestr(zipfile.ZipInfo(name, (2026, 3, day, 9, 0, 0)), content)
    return data.getvalue()


def source(path):
    return NotionExportSource("test", NotionExportSettings(path=path), {})


class Live:
    live, requests = True, 0

    def __init__(self, *events):
        self.events = events

    def read(self, run):
        return iter(self.events)


@pytest.fixture
def load(tmp_path, crawl):
    def run(files, day=1, **options):
        (tmp_path / "export.zip").write_bytes(zipped(files, day))
        return crawl(source(tmp_path / "export.zip"), **options)

    return run


@pytest.fixture
def held(index):
    def run(kind=None):
        return [d for d in view(index).documents() if kind in (None, d.kind)]

    return run


@pytest.fixture
def get(index):
    return lambda id: view(index).document(notion_id(id))


def values(document):
    return {p.name: p.value for p in document.properties if p.value is not None}


def texts(document):
    return [section.text for section in document.sections]


def family(folder, form="NFC"):
    child = unicodedata.normalize(form, f"{folder}휴가 안내 {CHILD}.md")
    return {
        unicodedata.normalize(
            form, f"회사 위키 {HOME}.md"
        ): f"# 회사: 위키\n\n[휴가]({quote(child)})",
        child: f"# 휴가 안내?\n\n[처음으로](../{quote('회사 위키')}%20{HOME}.md) 가기",
    }


def tasks(folder="Tasks/"):
    return {
        f"Tasks {DB}.csv": "\ufeffStatus,Name\nDone,Ship\n",
        f"Tasks {DB}_all.csv": (
            "\ufeffName,Status,Due,Code\n"
            'Ship,Done,"May 2, 2026",007\nShip,Open,"May 3, 2026",008\n'
            ",Open,,009\n출시 준비,Open,,010\n"
        ),
        f"{folder}Ship {A}.md": "# Ship\n\nStatus: Open\nDue: May 3, 2026\nCode: 008\n\nSecond",
        f"{folder}Ship {B}.md": "# Ship\n\nStatus: Done\nDue: May 2, 2026\nCode: 007\n\nFirst",
        f"{folder}Untitled {C}.md": "# Untitled\n\nStatus: Open\nCode: 009",
        f"{folder}Ship {D}.md": "# Ship\n\nStatus: Open\n\nA template",
    }


def wrapped(folder, files):
    return {folder + name: content for name, content in files.items()}


@pytest.mark.parametrize(
    "files",
    [
        family("회사 위키/"),
        family(f"회사 위키 {HOME}/"),
        family("회사 위키 1111-1111/"),
        family(""),
        family("회사 위키/", "NFD"),
        {**wrapped("개인 페이지 & 공유된 페이지/", family("회사 위키/")), "index.html": "<p>List"},
        {"Export-1-Part-1.zip": zipped(family("회사 위키/")), "__MACOSX/._x": ""},
        {
            f"Export-1-Part-{n}.zip": zipped({f"Export-1-Part-{n}/{name}": content})
            for n, (name, content) in enumerate(family("회사 위키/").items(), 1)
        },
    ],
    ids=["new", "old", "short-id", "flat", "decomposed", "wrapper", "part", "two-parts"],
)
def test_every_layout_gives_the_same_pages(load, get, files):
    report = load(files)
    assert (report.added, report.problems, report.error) == (2, (), None)
    home, child = get(HOME), get(CHILD)
    assert (home.title, home.path, home.parent) == ("회사: 위키", (), None)
    assert home.body == f"[휴가]({notion_url(CHILD)})"
    assert (child.title, child.path, child.parent) == ("휴가 안내?", ("회사: 위키",), home.id)
    assert (child.url, child.edit_time_known) == (notion_url(CHILD), False)
    assert child.last_edited_time == datetime(2026, 3, 1, 9, tzinfo=UTC)


def test_namesakes_that_share_a_folder_keep_their_own_children(load, get):
    load(
        {
            f"Notes {A}.md": "# Notes",
            f"Notes {B}.md": f"# Notes\n\n[May](Notes/May%20{C}.md)",
            f"Notes/May {C}.md": f"# May\n\n[Up](../Notes%20{B}.md)",
        }
    )
    assert (get(C).parent, get(A).title, get(A).sections) == (notion_id(B), "Notes", ())


def test_a_zip_beside_a_part_is_not_taken_for_a_part(load, held):
    attached = zipped({f"Inside {A}.md": "# Inside"})
    report = load({"Export-1-Part-1.zip": zipped(family("회사 위키/")), "photos.zip": attached})
    assert {document.id for document in held()} == {notion_id(HOME), notion_id(CHILD)}
    assert [(p.outcome, p.title) for p in report.problems] == [("skipped", "photos.zip")]


@pytest.mark.parametrize("folder", ["Tasks/", f"Tasks {DB}/", ""])
def test_rows_are_joined_to_their_pages(load, get, held, folder):
    load(tasks(folder))
    assert Counter(d.kind for d in held()) == {"row": 4, "database": 1, "page": 1}
    assert values(get(B)) == {"Status": "Done", "Due": "2026-05-02", "Code": "007"}
    assert (texts(get(B)), texts(get(A)), get(D).kind) == (["First"], ["Second"], "page")
    assert {(row.parent, row.path) for row in held("row")} == {(notion_id(DB), ("Tasks",))}
    assert values(get(DB)) == {"Status": ("Done", "Open")}
    (alone,) = (row for row in held("row") if row.title == "출시 준비")
    assert alone.id.startswith(f"{notion_id(DB)}:")
    assert (alone.url, values(alone)["Code"]) == (notion_url(DB), "010")


@pytest.mark.parametrize("encoding", ["cp949", "utf-16", "utf-8"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_csv_saved_again_by_excel_changes_nothing(load, encoding, separator):
    load(tasks())
    again = (
        "Task list,,,,\r\n,,,,\r\nName,Status,Due,Code,\r\nShip,Done,2-May-26,7,\r\n"
        "Ship,Open,5/3/2026,8,\r\n,Open,,9,\r\n출시 준비,Open,,010,\r\n,,,,\r\n"
    )
    report = load(tasks() | {f"Tasks {DB}_all.csv": again.replace(",", separator).encode(encoding)})
    assert (report.added, report.updated, report.deleted, report.unchanged) == (0, 0, 0, 6)


def test_a_line_of_sums_is_reported_and_not_counted(load, held):
    files = tasks()
    files[f"Tasks {DB}_all.csv"] += "Total,,,34\n"
    assert '"Total"' in load(files).problems[0].reason
    assert len(held("row")) == 4


def test_a_decomposed_csv_matches_composed_pages(load, get):
    table = unicodedata.normalize("NFD", "이름,상태\n출시,완료\n")
    load({f"할 일 {DB}_all.csv": table, f"할 일/출시 {A}.md": "# 출시\n\n상태: 완료"})
    assert (get(A).kind, values(get(A))) == ("row", {"상태": "완료"})


def test_titles_that_excel_rewrote_still_find_their_pages(load, get, held):
    load(
        {
            f"Log {DB}_all.csv": "Name,Who\n3-Jan,Kim\n#NAME?,Lee\n7/6/2026,Cho\n",
            f"Log/1 3 {A}.md": "# 1-3\n\nWho: Kim",
            f"Log/extra {B}.md": "# +extra\n\nWho: Lee",
            f"Log/2026 07 06 {C}.md": "# 2026.07.06\n\nWho: Cho",
        }
    )
    assert {row.title for row in held("row")} == {"1-3", "+extra", "2026.07.06"}


@pytest.mark.parametrize("name", [f"Home/Untitled {VIEW}.csv", f"Tasks {'0' * 32}_all.csv"])
@pytest.mark.parametrize("rows", ["Open,Ship\nOpen,출시 준비\n", "Done,Ship\n"])
def test_a_linked_view_adds_no_rows_and_leads_to_its_database(load, get, held, name, rows):
    home = {f"Home {HOME}.md": f"# Home\n\n[Mine]({quote(name)})"}
    load(tasks() | home | {name: f"Status,Name\n{rows}"})
    assert Counter(d.kind for d in held()) == {"row": 4, "database": 1, "page": 2}
    assert (get(HOME).body, get(A).parent) == (f"[Mine]({notion_url(DB)})", notion_id(DB))


def test_another_database_with_the_same_columns_is_no_view(load, held):
    load(tasks() | {f"Old {VIEW}_all.csv": "Name,Status\nShip,Dropped\n"})
    assert Counter(d.kind for d in held()) == {"row": 5, "database": 2, "page": 1}


def test_an_old_export_s_view_is_filled_in_from_pages_and_other_views(load, get):
    load(
        {
            f"Tasks {DB}.csv": "Status,Job\nDone,Ship\n",
            f"Tasks {DB}/Ship {A}.md": "# Ship\n\nStatus: Done\nHours: 3\n\nNote: keep me",
            f"Tasks {DB}/Test {B}.md": "# Test\n\nStatus: Open\nHours: 5",
            f"Open {VIEW}.csv": "Job,Status\nTest,Open\n",
        }
    )
    assert (values(get(A)), texts(get(A))) == ({"Status": "Done", "Hours": 3}, ["Note: keep me"])
    assert (get(B).kind, values(get(B))["Hours"], get(VIEW)) == ("row", 5, None)


def test_long_values_and_bodies_are_told_apart(load, get):
    note = "One\nTwo: 2\n\nThree"
    load(
        {
            f"Tasks {DB}_all.csv": f'Name,Note,Q: why\nLong,"{note}",so\nBare,,\n',
            f"Tasks/Long {A}.md": f"# Long\n\nNote: {note}\nQ: why: so\n\nBody",
            f"Tasks/Bare {B}.md": "# Bare\n\nNote: this is the body",
        }
    )
    assert (values(get(A)), texts(get(A))) == ({"Note": note, "Q: why": "so"}, ["Body"])
    assert (get(B).kind, values(get(B)), texts(get(B))) == ("row", {}, ["Note: this is the body"])


def test_ambiguous_dates_are_reported(load):
    (problem,) = load({f"Tasks {DB}.csv": "Name,Due\nShip,01/02/2026\n"}).problems
    assert (problem.outcome, problem.title) == ("skipped", "Tasks")
    assert "Due could be day-first" in problem.reason


def test_a_last_edited_property_gives_the_time(load, get):
    load(
        {
            f"Wiki {HOME}.md": "# Wiki\n\n생성자: 김하늘\n최종 편집 일시: 2026년 2월 3일 오후 4:05",
            f"Tasks {DB}_all.csv": 'Name,Last edited time\nShip,"February 3, 2026 4:05 PM"',
            f"Tasks/Ship {A}.md": "# Ship\n\nLast edited time: February 3, 2026 4:05 PM",
        }
    )
    for page in (get(HOME), get(A)):
        assert page.last_edited_time == datetime(2026, 2, 3, 16, 5, tzinfo=UTC)
        assert page.edit_time_known
    assert [author.name for author in get(HOME).authors] == ["김하늘"]


@pytest.mark.parametrize("folder", ["Home/", ""])
def test_attachments_are_documents_of_their_page_or_are_reported(load, held, folder):
    name = quote("요금표(최종).csv", safe="()")
    links = (quote(name, safe="()"), "map.png", "broken.pdf", "gone.docx")
    body = "\n\n".join(f"[{link}]({folder}{link})" for link in links)
    report = load(
        {
            f"Home {HOME}.md": f"# Home\n\n{body}",
            folder + name: "차종,요금\n경차,2만\n".encode("cp949"),
            f"{folder}map.png": b"\x89PNG",
            f"{folder}broken.pdf": b"%PDF",
        }
    )
    (file,) = held("file")
    assert (file.title, file.parent, file.path) == ("요금표(최종).csv", notion_id(HOME), ("Home",))
    assert (file.url, file.id.rpartition(":")[0]) == (notion_url(HOME), notion_id(HOME))
    assert "| 경차 | 2만 |" in file.body
    assert {p.title: p.outcome for p in report.problems} == dict.fromkeys(links[1:], "skipped")


def test_a_file_in_a_property_belongs_to_its_row(load, get, held):
    load(
        {
            f"Tasks {DB}_all.csv": "Name,File\nShip,Tasks/plan.txt",
            f"Tasks/Ship {A}.md": "# Ship\n\nFile: plan.txt",
            "Tasks/plan.txt": "By boat",
        }
    )
    assert [(file.parent, file.body) for file in held("file")] == [(notion_id(A), "By boat")]


def test_a_newer_export_updates_the_index_in_place(load, get, held):
    load(tasks() | family("회사 위키/"))
    before = {row.title: row.id for row in held("row")}
    newer = tasks() | {f"Renamed {HOME}.md": "# Renamed"}
    newer[f"Tasks {DB}_all.csv"] = newer[f"Tasks {DB}_all.csv"].replace("010", "011")
    report = load(newer, day=9)
    assert (report.added, report.updated, report.deleted, report.unchanged) == (0, 2, 1, 5)
    assert (get(HOME).title, get(CHILD)) == ("Renamed", None)
    assert {row.title: row.id for row in held("row")} == before


def test_an_unchanged_export_is_not_read_again(load, index, monkeypatch):
    files = tasks() | {"Tasks/a.png": ""}
    load(files)
    opened, read = [], ArchiveEntry.read
    monkeypatch.setattr(ArchiveEntry, "read", lambda entry: opened.append(entry) or read(entry))
    assert (load(files).unchanged, opened, len(read_problems(index.catalog, "test"))) == (6, [], 1)
    assert load(files, full=True).unchanged == 6
    assert opened


def test_one_page_can_be_read_alone(load, get):
    load(tasks())
    report = load({f"Home {HOME}.md": "# Home", f"Away {CHILD}.md": "# Away"}, only=notion_id(HOME))
    assert (report.added, report.deleted, get(CHILD)) == (1, 0, None)


@pytest.mark.parametrize(
    ("name", "content"),
    [(f"Tasks {DB}_all.csv", b""), (f"Tasks/Ship {A}.md", bytes(range(32)) * 9)],
    ids=["csv", "page"],
)
def test_a_damaged_file_fails_alone_and_is_tried_again(load, held, name, content):
    load(tasks())
    damaged = tasks() | family("회사 위키/") | {name: content}
    report = load(damaged)
    assert (report.added, report.updated, report.deleted, report.failed) == (2, 0, 0, 1)
    assert (len(held("row")), load(damaged).failed) == (4, 1)


@pytest.mark.parametrize("live_first", [False, True])
def test_what_only_an_export_names_gives_way_with_its_parent(load, crawl, get, held, live_first):
    files = tasks() | {f"Home {HOME}.md": "# Home", "Home/a.txt": "Old"}
    load(files)
    crawl(Live(replace(get(DB), source="live"), Removed(notion_id(HOME))), name="live")
    load(files, full=live_first)
    assert (len(held("row")), held("file")) == (3, [])


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"photo.png": "x"}, "holds no Notion pages"),
        ({"notes.md": "# Notes"}, "holds no Notion pages"),
    ],
)
def test_a_wrong_export_is_refused_and_deletes_nothing(load, held, files, reason):
    load(tasks())
    report = load(files)
    assert reason in report.error
    assert "Markdown & CSV" in report.error
    assert len(held()) == 6


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (list(tasks()), True),
        ([f"Home {HOME}.html", "index.html"], True),
        ([f"Home {HOME}.md", "Home/a.md", "Home/b.csv"], True),
        (["README.md", "docs/a.md", f"docs/Pasted {HOME}.md"], False),
        ([f"{HOME}.md"], False),
        (["users.json"], False),
    ],
)
def test_an_export_is_told_from_a_folder(tmp_path, names, expected):
    (tmp_path / "e.zip").write_bytes(zipped(dict.fromkeys(names, "")))
    with open_archive(tmp_path / "e.zip") as entries:
        assert is_notion_export(entries) is expected


def test_the_sample_company_holds_the_answers_to_its_questions(crawl, held):
    sample = ROOT / "data" / "sample"
    assert crawl(source(sample / "notion")).problems == ()
    assert Counter(d.kind for d in held()) == {"page": 31, "row": 18, "database": 2, "file": 1}
    text = {document.id: document.text for document in held()}
    for question in map(json.loads, (sample / "questions.jsonl").read_text("utf-8").splitlines()):
        if any(id.startswith("file:") for id in question["sources"]):
            continue
        if found := [text[id] for id in question["sources"] if id.startswith("notion:")]:
            assert all(word in " ".join(found) for word in question["words"]), question


def test_a_real_handbook_is_read_with_its_links(shared, crawl, held):
    export = shared / "notion/export-en-blendle/export"
    report = crawl(source(export))
    assert (report.added, report.failed) == (50, 0)
    with open_archive(export) as entries:
        assert page_ids(entries) == {document.id for document in held()}
    assert not [page.title for page in held() if ".md)" in page.body]
    assert sum(page.parent is None for page in held()) == 1


@pytest.mark.parametrize("with_all", [True, False])
def test_real_databases_count_as_their_csvs_do(shared, tmp_path, crawl, held, with_all):
    export = shared / "notion/export-en-projects-db/export"
    shutil.copytree(
        export,
        tmp_path / "e",
        ignore=lambda _, names: [] if with_all else [n for n in names if "_all" in n],
    )
    crawl(source(tmp_path / "e"))
    assert Counter(d.kind for d in held()) == {"row": 21, "database": 2, "page": 3}
    (table,) = export.rglob("Tasks *_all.csv")
    lines = csv.DictReader(io.StringIO(table.read_text("utf-8-sig")))
    expected = {line["Task name"]: (line["Status"], (line["Assignee"],)) for line in lines}
    rows = [row for row in held("row") if row.path[-1] == "Tasks"]
    assert {r.title: (values(r)["Status"], values(r)["Assignee"]) for r in rows} == expected
    projects = {row.title for row in held("row") if row.path[-1] == "Projects"}
    assert {name for row in rows for name in values(row)["Project"]} == projects
