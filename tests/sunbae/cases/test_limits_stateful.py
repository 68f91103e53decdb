"""Random syncs, sources, settings and members, against a simple model of who may see what."""

import shutil
from contextlib import ExitStack, suppress
from itertools import count
from threading import Event

import tomlkit
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from agent.tools.registry import make_tools
from agent.tools.tool import ToolContext
from index.errors import UsageError
from index.viewer import Viewer
from ingest.sync.access_rules import lift_limit
from sunbae.admin.erase import remove
from sunbae.home import Home
from sunbae.questions.queue import QuestionQueue
from sunbae.services import Services
from sunbae.syncing import plan_sync
from sunbae.web.guard import RequestPolicy
from sunbae.web.routes.api import build_api
from tests.standins.notion import Notion
from tests.standins.slack import Slack

USERS = ("UANN", "UBO")
# Each source, and the other one that reads the same workspace.
TWINS = {"wiki": "dump", "dump": "wiki", "chat": "old", "old": "chat"}
# Each document has one rare word. Quokka and narwhal are below the root; tapir is in #leads.
NOTION, SLACK = {"quokka", "narwhal", "ibex"}, {"okapi", "tapir"}
BELOW_ROOT = {"quokka", "narwhal"}
sources = st.sampled_from(sorted(TWINS))
limits = st.sampled_from([*((name, False) for name in TWINS), ("wiki", True), ("dump", True)])


class Model:
    """The rules of docs/permissions.md, written apart from the index's."""

    def __init__(self):
        # The readers of each limit, by its source and whether it is on the root.
        self.limits = {}
        # The sources that have ever been synced, and who was in #leads at the last of Slack's.
        self.synced, self.members = set(), set()
        self.are_members_exact = False

    def may_see(self, user, word):
        def covers(source, is_root):
            own = NOTION if source in ("wiki", "dump") else SLACK
            return word in BELOW_ROOT if is_root else word in own and source in self.synced

        return (word != "tapir" or user in self.members) and all(
            user in readers for limit, readers in self.limits.items() if covers(*limit)
        )


def test_nobody_sees_more_or_less_than_the_model_allows(tmp_path, loaded_models):
    numbers = count()

    class Company(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder, self.stack = tmp_path / str(next(numbers)), ExitStack()
            self.notion = notion = self.stack.enter_context(Notion())
            self.slack = slack = self.stack.enter_context(Slack())
            for user in USERS:
                slack.add_user(user.title(), id=user)
            self.leads = slack.add_channel("leads", private=True, members=USERS)
            slack.post(self.leads, USERS[0], "The budget is tapir.")
            slack.post(slack.add_channel("general"), USERS[0], "The budget is okapi.")
            people = self.add_page("People", "quokka")
            self.add_page("People/Pay", "narwhal", people)
            self.add_page("Desks", "ibex")
            self.root, self.model = notion.link(people), Model()
            home = Home.at(self.folder / "home")
            home.env_file.write_text(f"NOTION_TOKEN={notion.token}\nSLACK_BOT_TOKEN={slack.token}")
            self.services = self.stack.enter_context(Services(home))
            self.tables = {}

        def add_page(self, path, word, parent=None):
            title, text = path.rpartition("/")[2], f"The budget is {word}."
            id = self.notion.add_page(title, text, parent=parent)
            file = self.folder / "dump" / f"{path} {id.replace('-', '')}.md"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"# {title}\n\n{text}\n")
            return id

        def table(self, source):
            live, leads = {"requests_per_minute": 600_000}, {"private_channels": ["leads"]}
            new = {
                "wiki": {"kind": "notion", "base_url": self.notion.url, **live},
                "dump": {"kind": "notion-export", "path": "../dump"},
                "chat": {"kind": "slack", "base_url": self.slack.base_url, **live, **leads},
                "old": {"kind": "slack-export", "path": "../old", **leads},
            }
            return self.tables.setdefault(source, new[source])

        def save(self):
            text = tomlkit.dumps({"sources": self.tables})
            self.services.config.home.settings_file.write_text(text)
            self.services.reload()

        @initialize(first=st.lists(sources, min_size=2, max_size=4), limit=limits)
        def start(self, first, limit):
            self.set_limit(limit, {USERS[0]})
            for source in first:
                self.add_and_sync(source, False)

        @rule(source=sources, full=st.booleans())
        def add_and_sync(self, source, full):
            self.table(source)
            self.save()
            self.slack.export(self.folder / "old")
            services, model = self.services, self.model
            sync = plan_sync(services.index, services.config, [source], stop=Event(), full=full)
            assert not sync.read(source)[1].failed
            model.synced.add(source)
            if source in ("chat", "old"):
                model.members = set(self.slack.members[self.leads])
                model.are_members_exact = source == "chat"

        @rule(limit=limits, readers=st.sets(st.sampled_from(USERS)))
        def set_limit(self, limit, readers):
            source, is_root = limit
            names = sorted(readers)
            self.table(source).update(
                {"root_readers": {self.root: names}} if is_root else {"readers": names}
            )
            self.save()
            self.model.limits[limit] = readers

        @rule(limit=limits, lifts=st.booleans())
        def lose_a_line(self, limit, lifts):
            source, is_root = limit
            self.tables.get(source, {}).pop("root_readers" if is_root else "readers", None)
            self.save()
            if lifts:
                catalog, named = self.services.index.catalog, self.services.config.settings.sources
                with suppress(UsageError):
                    lift_limit(catalog, named, source, self.root if is_root else "")
                self.model.limits.pop(limit, None)

        @rule(source=sources)
        def remove_a_source(self, source):
            if self.tables.pop(source, None) is None:
                return
            remove(self.services, source)
            self.save()
            model, twin = self.model, TWINS[source]
            if not {source, twin} <= model.synced:
                model.limits.pop((source, False), None)
                if not self.words(Viewer.operator()) & BELOW_ROOT:
                    model.limits.pop((source, True), None)
            if not any(limited == source for limited, _ in model.limits):
                model.synced.discard(source)

        @rule(user=st.sampled_from(USERS))
        def join_or_leave(self, user):
            self.slack.members[self.leads] = sorted(set(self.slack.members[self.leads]) ^ {user})

        def words(self, viewer):
            return words_in(" ".join(d.text for d in self.services.view(viewer).documents()))

        @invariant()
        def each_sees_what_the_model_allows(self):
            indexed, model = self.words(Viewer.operator()), self.model
            for user in (*USERS, None):
                allowed = {word for word in indexed if model.may_see(user, word)}
                # An export cannot always show that someone has joined.
                unsure = set() if model.are_members_exact else {"tapir"}
                assert allowed - unsure <= self.words(Viewer(user)) <= allowed

        def teardown(self):
            with self.stack:
                if self.words(Viewer.operator()):
                    viewer = Viewer(USERS[1])
                    assert words_in(through_tools(self.services, viewer)) == self.words(viewer)
                    assert words_in(through_routes(self.services)) == self.words(Viewer())
            shutil.rmtree(self.folder)

    steps = settings(
        max_examples=12, stateful_step_count=20, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(Company, settings=steps)


def words_in(text):
    return {word for word in NOTION | SLACK if word in text}


def through_tools(services, viewer):
    tools = make_tools(ToolContext(services.view(viewer)))
    ids = services.view(Viewer.operator()).ids("")
    calls = [
        *((name, {"query": "budget", "k": 50}) for name in tools if name.startswith("search_")),
        *((name, {}) for name in ("list_databases", "browse_slack", "list_changed_documents")),
        *(("read_document", {"page_id": id}) for id in ids),
        *(("get_slack_thread_conversations", {"permalink": id}) for id in ids),
        *(("query_database", {"database": id}) for id in ids),
        *((name, {"path": id}) for name in ("view_file", "get_code_history") for id in ids),
        ("get_person", {"name": USERS[0].title()}),
        ("find_experts", {"topic": "budget"}),
        ("list_directory", {}),
    ]
    assert {name for name, _ in calls} == tools.keys()
    return "\n".join(tools[name](**args).render() for name, args in calls)


def through_routes(services):
    policy = RequestPolicy.of("127.0.0.1", (), {})
    api = build_api(services, QuestionQueue(1, 10), policy, None, bool)
    with TestClient(api, base_url="http://127.0.0.1") as client:
        replies = [
            *map(client.get, ("/api/search?q=budget&k=50", "/api/coverage", "/api/health")),
            client.get("/api/page/filters"),
            *(client.post(f"/api/{p}", json={"question": "budget"}) for p in ("ask", "ask/stream")),
        ]
    assert [reply.status_code for reply in replies] == [200] * 6
    return "\n".join(reply.text for reply in replies)
