import csv
from collections import Counter

import pytest

from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.viewer import Viewer
from ingest.notion.export.source import NotionExportSource
from ingest.notion.settings import NotionExportSettings
from tests.agent.company import TASKS
from tests.standins.chat import citing
from tests.views import view


@pytest.fixture
def query(company):
    tool = make_tools(ToolContext(view(company, Viewer())))["query_database"]
    return lambda **args: tool(**{"database": "tasks"} | args)


def where(column, op, value=None):
    return [{"column": column, "op": op, "value": value}]


def titles(observation):
    return [row.hit.title for row in observation.rows]


def test_databases_are_listed_with_columns_options_and_counts(company):
    rendered = make_tools(ToolContext(view(company, Viewer())))["list_databases"]().render()
    assert "4 rows" in rendered and TASKS.url in rendered
    assert "Status (select: To do, In progress, Done, Dropped); Owner (people)" in rendered


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (where("status", "=", "in progress"), ["Paint", "Wire"]),
        (where("Status", "=", ["Done", "To do"]), ["Plan", "Sand"]),
        (where("Status", "=", "Dropped"), []),
        (where("Owner", "=", "bo"), ["Sand", "Wire"]),
        (where("Owner", "!=", "Ann"), ["Plan", "Sand"]),
        (where("Owner", "empty"), ["Plan"]),
        (where("Points", ">", "0.15"), ["Sand", "Wire"]),
        (where("Points", "<", 9), ["Paint", "Wire"]),
        (where("Due", "<=", "2026-03-31"), ["Paint", "Sand"]),
        (where("Due", "=", "2026-04"), ["Wire"]),
        (where("Due", ">=", 2026), ["Paint", "Wire"]),
        (where("Urgent", "=", False), ["Plan", "Sand", "Wire"]),
        (where("title", "contains", "AN"), ["Plan", "Sand"]),
        (where("title", "=", "x' OR 1=1 --"), []),
        (where("Owner", "=", "Bo") + where("Status", "!=", "Done"), ["Wire"]),
    ],
)
def test_filters_are_typed(query, filters, expected):
    observation = query(filters=filters)
    assert (titles(observation), observation.count) == (expected, len(expected))


def test_figures_cover_all_rows_however_few_are_listed(query):
    observation = query(group_by="Owner", sum="Points", limit=1)
    assert (observation.count, observation.sum, len(observation.rows)) == (4, 10.3, 1)
    assert observation.groups == {"Ann": 2, "Bo": 2, "(empty)": 1}
    assert "Owner Ann: 2, sum of Points 0.3\n" in observation.render()


def test_sorting_is_by_value_with_empty_cells_last(query):
    assert titles(query(sort="Points", descending=True)) == ["Sand", "Wire", "Paint", "Plan"]
    assert titles(query(sort="Status")) == ["Plan", "Paint", "Wire", "Sand"]


@pytest.mark.parametrize(
    ("args", "listed"),
    [
        ({"database": "Taks"}, f"Tasks ({TASKS.id})"),
        ({"group_by": "State"}, "Columns: Status, Owner, Points, Due, Urgent, title."),
        ({"filters": where("Status", "=", "Doing")}, "Options: To do, In progress, Done, Dropped."),
        ({"filters": where("Owner", "=", "Cy")}, "Options: Ann, Bo."),
        ({"filters": where("Due", ">", "soon")}, "YYYY-MM-DD"),
        ({"filters": where("Status", "like", "x")}, "'contains'"),
        ({"sum": "Status"}, "Number columns: Points."),
    ],
)
def test_a_wrong_name_gets_the_right_ones(query, args, listed):
    observation = query(**args)
    assert observation.status == "error"
    assert listed in observation.render()


def test_a_computed_count_bears_out_an_answer_and_links_to_the_database(converse):
    call = 'Action: query_database\nAction Input: {"database": "Tasks", "sum": "Points"}'
    reply = citing("The sum of points is 10.3.", "10.3")
    answer, _ = converse("How many points in all?", call, reply)
    assert (answer.mode, answer.sources[0].url) == ("react", TASKS.url)


def test_counts_of_a_real_export_match_its_csv(shared, index, crawl):
    folder = shared / "notion" / "export-en-projects-db" / "export"
    crawl(NotionExportSource("test", NotionExportSettings(path=folder), {}))
    with next(folder.rglob("Tasks *_all.csv")).open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    tool = make_tools(ToolContext(view(index, Viewer())))["query_database"]
    result = tool(
        database="Tasks", filters=where("Status", "=", "In Progress"), group_by="Assignee"
    )
    assert result.groups == Counter(r["Assignee"] for r in rows if r["Status"] == "In Progress")
    assert result.count > 0 and all("notion.so" in row.hit.url for row in result.rows)
    assert tool(database="Tasks").count == len(rows)
