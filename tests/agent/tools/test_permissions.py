"""No tool may reveal a forbidden document's text, title or link, in any workspace."""

from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.document import Property, Section
from index.links import file_id
from index.viewer import Viewer
from index.write.access_rules import replace_rules
from index.write.writer import DocumentWriter
from ingest.notion.settings import NotionExportSettings
from ingest.source import Audience
from ingest.sync.access_rules import apply_rules
from tests.agent.company import profile
from tests.documents import ALEX, JUN, MINA, Given, day, page, thread
from tests.views import view

PEOPLE = (MINA, JUN, ALEX)
USERS = [person.id for person in PEOPLE]
# Each channel's id, and whether it is private.
CHANNELS = {"CLEADS": True, "CVAULT": True, "COPEN": False}


def below(above, title, **fields):
    line = (above.id, *above.above) if above else ()
    own = {"parent": above and above.id, "above": line, "authors": (JUN,), "source": "wiki"}
    return page(title, f"The budget is {title}text.", **own | fields)


TOP = below(None, "Quokka")
MIDDLE = below(TOP, "Narwhal")
TABLE = below(MIDDLE, "Axolotl", kind="database", properties=(Property("Cost", "number", None),))
ROW = below(TABLE, "Pangolin", kind="row", properties=(Property("Cost", "number", 7391),))
CODE = replace(
    below(None, "Tapir", kind="code", source="repo", path=("Okapi",)),
    id=file_id("repo", "Okapi/Tapir"),
    sections=(Section("budget = 'Tapirtext'", line=1),),
)
THREADS = [
    replace(
        thread(id[1:].lower(), day(5), (JUN, f"Lemur{id} budget"), (MINA, "Agreed.")),
        source="chat",
        audience=f"slack:{id}" if private else None,
    )
    for id, private in CHANNELS.items()
]
DOCUMENTS = (TOP, MIDDLE, TABLE, ROW, below(None, "Ibex"), CODE, *THREADS)

readers = st.none() | st.lists(st.sampled_from([*USERS, *CHANNELS, "#nobody"]), max_size=3)
workspaces = st.fixed_dictionaries(
    {
        "members": st.fixed_dictionaries({id: st.sets(st.sampled_from(USERS)) for id in CHANNELS}),
        "sources": st.fixed_dictionaries(dict.fromkeys(("wiki", "repo", "chat"), readers)),
        "roots": st.fixed_dictionaries({d.id: readers for d in (TOP, MIDDLE, ROW)}),
    }
)
viewers = st.builds(
    Viewer, st.sampled_from([None, "U9", *USERS]), st.sampled_from([None, *CHANNELS])
)


def may_read(viewer, document, workspace):
    """The documented rule, written apart from the index's."""

    def admits(reader):
        if reader not in CHANNELS:
            return reader == viewer.user and viewer.channel is None
        in_private = viewer.channel is None or (viewer.channel == reader and CHANNELS[reader])
        return viewer.user in workspace["members"][reader] and in_private

    limits = [workspace["sources"][document.source]]
    limits += [workspace["roots"].get(id) for id in (document.id, *document.above)]
    limits += [[document.audience.removeprefix("slack:")]] if document.audience else []
    return all(any(map(admits, names)) for names in limits if names is not None)


def all_that_tools_show(context):
    tools = make_tools(context)
    calls = [
        *((name, {"query": "budget", "k": 50}) for name in tools if name.startswith("search_")),
        *(("search_slack", {"query": "x", "channel": name}) for name in ("nowhere", *CHANNELS)),
        *(("read_document", {"page_id": key}) for d in DOCUMENTS for key in (d.id, d.url)),
        *(("get_slack_thread_conversations", {"permalink": d.sections[1].url}) for d in THREADS),
        *(("query_database", {"database": name, "sum": "Cost"}) for name in (TABLE.id, "?")),
        *(("get_person", {"name": person.name}) for person in PEOPLE),
        ("list_databases", {}),
        ("browse_slack", {}),
        ("list_changed_documents", {}),
        ("find_experts", {"topic": "budget"}),
        ("list_directory", {"depth": 5}),
        ("view_file", {"path": CODE.id}),
        ("get_code_history", {"path": CODE.id}),
    ]
    assert {name for name, _ in calls} == tools.keys()
    shown = [(tools[name](**args).render(), args) for name, args in calls]
    # An error may repeat what it was asked, which tells nothing new.
    return "\n".join(text.replace(str(next(iter(args.values()), "\0")), "") for text, args in shown)


def test_no_tool_reveals_a_forbidden_document(index, sync):
    def keep_channels(run):
        known = {id: {"id": id, "name": id.lower(), "private": p} for id, p in CHANNELS.items()}
        run.state.keep("slack:channels", known)

    profiles = [replace(profile(p, p.id.lower(), "Staff"), source="people") for p in PEOPLE]
    sync(Given(keep_channels, Audience("slack:COPEN", frozenset()), *DOCUMENTS, *profiles))

    @given(workspaces, viewers)
    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    def holds(workspace, viewer):
        for channel, members in workspace["members"].items():
            DocumentWriter(index).set_audience(f"slack:{channel}", members)
        roots = {id: names for id, names in workspace["roots"].items() if names is not None}
        sources = {
            name: NotionExportSettings(
                path=".", readers=names, root_readers=roots if name == "wiki" else {}
            )
            for name, names in workspace["sources"].items()
        }
        with index.catalog.transaction() as db:
            replace_rules(db, {})
        apply_rules(index.catalog, lambda: sources)
        shown = all_that_tools_show(ToolContext(view(index, viewer)))
        for document in DOCUMENTS:
            traces = [text in shown for text in (document.title, document.url, document.id)]
            assert any(traces) == may_read(viewer, document, workspace), document.title
        assert ("7391" in shown) == may_read(viewer, ROW, workspace)
        assert ("Okapi" in shown) == may_read(viewer, CODE, workspace)

    holds()
