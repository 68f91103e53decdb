"""What users script against must outlast every release.

`released_surface.txt` has a line for each command, flag, JSON field, settings key, route, MCP tool
and Python method that has been released. Lines are only ever added. To add today's, run this file
with RECORD_SURFACE=1.
"""

import inspect
import json
import os
import re
import sys
from pathlib import Path

import anyio
import httpx
import pytest
import typer
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

import sunbae
from sunbae.cli import build
from sunbae.settings import Settings
from tests.conftest import ROOT
from tests.standins.chat import Chat, plan
from tests.sunbae.serving import QUESTION, served

RELEASED = Path(__file__).with_name("released_surface.txt")
METHODS = ("sync", "search", "ask", "coverage", "as_retriever", "close")
# What is inside these is data, may change as the docs say, or is empty unless a score is in range.
FREE_FORM = ("args", "signals", "spans", "everyone", "months", "nearest", "people", "origins")


def assert_kept(section, lines):
    today = {f"{section} {line}" for line in lines}
    released = set(RELEASED.read_text().splitlines())
    if os.environ.get("RECORD_SURFACE"):
        released |= today
        RELEASED.write_text("".join(f"{line}\n" for line in sorted(released)))
    promised = {line for line in released if line.startswith(f"{section} ")}
    assert promised
    assert sorted(promised - today) == []


def json_fields(value, path=""):
    """Each field's path, with its type unless it is null."""
    if isinstance(value, list):
        for item in value:
            yield from json_fields(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            if key not in FREE_FORM:
                yield from json_fields(item, f"{path}.{key}")
    elif value is not None:
        yield f"{path} is {'number' if type(value) in (int, float) else type(value).__name__}"


def schema_fields(schema, definitions, path=""):
    """Each property and allowed value of a JSON Schema, and which properties may be left out."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for value in schema.get("enum", [schema["const"]] if "const" in schema else ()):
        yield f"{path} = {value}"
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        kind = definitions.get(option.get("$ref", "").rpartition("/")[2], {})
        tag = kind.get("properties", {}).get("kind", {}).get("const")
        yield from schema_fields(option, definitions, f"{path}<{tag}>" if tag else path)
    inner = (schema.get("items"), schema.get("additionalProperties"))
    for item in (*inner, *schema.get("patternProperties", {}).values()):
        if isinstance(item, dict):
            yield from schema_fields(item, definitions, f"{path}[]")
    for name, item in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        if name not in schema.get("required", ()):
            yield f"{path}.{name} optional"
        yield from schema_fields(item, definitions, f"{path}.{name}")


@pytest.fixture
def company(cli, home, notes):
    """A released home, which has a document of every kind, and a folder with one old page."""
    assert cli("restore", ROOT / "tests" / "homes" / "format-3-1").status == 0
    (notes / "scan.xyz").write_text("Not read.")
    os.utime(notes / "leave.md", (1e9, 1e9))
    assert cli("add", notes, "--name", "notes").status == 0
    return notes


def commands():
    """Every command by its name, those of a group included."""
    found = dict(typer.main.get_command(build()).commands)
    for name, group in list(found.items()):
        found |= {f"{name} {own}": c for own, c in getattr(group, "commands", {}).items()}
    return found


def test_commands_and_flags():
    def lines():
        for name, command in {"sunbae": typer.main.get_command(build()), **commands()}.items():
            yield name
            arguments = [p for p in command.params if p.param_type_name == "argument"]
            for own in command.params:
                labels = [f"argument {arguments.index(own)}"] if own in arguments else own.opts
                for label in labels:
                    yield f"{name} {label}"
                    yield from [] if own.required else [f"{name} {label} optional"]
                    yield from [f"{name} {label} repeats"] if own.multiple or own.nargs < 0 else []

    assert_kept("command", lines())


def test_settings_keys():
    schema = Settings.model_json_schema()
    assert_kept("setting", schema_fields(schema, schema["$defs"]))


def test_json_fields(cli, home, company, tmp_path):
    (cases := tmp_path / "cases.jsonl").write_text(
        json.dumps({"question": QUESTION, "sources": "Annual leave", "words": "15"})
    )
    cli("ask", "-", stdin="\n".join([QUESTION] * 3))
    outputs = {
        "add": cli("add", company, "--json"),
        "sync": cli("sync", "--json"),
        "schedule --next": cli("schedule", "--next", "--json"),
        "search": cli("search", "leave", "--explain", "--json"),
        "ask": cli("ask", QUESTION, "--json"),
        "ask, not found": cli("ask", "What do penguins eat?", "--json"),
        "trace": cli("trace", "--json"),
        "trace --list": cli("trace", "--list", "--json"),
        "eval": cli("eval", cases, "--json"),
        "feedback": cli("feedback"),
        "inspect": cli("inspect", "--json"),
        "inspect URL": cli("inspect", (company / "leave.md").as_uri(), "--json"),
        "inspect URL, skipped": cli("inspect", (company / "scan.xyz").as_uri(), "--json"),
        "inspect --gaps": cli("inspect", "--gaps", "--json"),
        "inspect --access": cli("inspect", "--access", "--json"),
        "doctor": cli("doctor", "--json"),
        "dump": cli("dump"),
    }
    private = next(line["id"] for line in outputs["dump"].lines if line["title"] == "Pay")
    outputs["inspect URL, restricted"] = cli("inspect", private, "--json")
    (company / "leave.md").write_text("# Annual leave\n\nNow 20 days.")
    outputs["inspect --verify"] = cli("inspect", "--verify", "--json")
    with Chat(plan(("search_document", "Find it"))) as chat:
        with (home / "sunbae.toml").open("a") as settings:
            settings.write(f'\n[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"\n')
        outputs["ask --plan-only"] = cli("ask", QUESTION, "--plan-only")
        outputs["ask --plan"] = cli("ask", QUESTION, "--plan", "--json")
    assert_kept(
        "json",
        (
            f"{name}: {f}"
            for name, out in outputs.items()
            for o in out.lines
            for f in json_fields(o)
        ),
    )


def test_json_fields_of_curation(cli, home, services):
    slack, notion = services.slack, services.notion
    bo, page = slack.add_user("Bo"), notion.add_page("Leave", "Everyone gets 15 days of leave.")
    old = notion.link(notion.add_page("Old", "Leave was shorter."))
    slack.post(services.general, services.ann, "How many days of leave does everyone get?")
    slack.post(services.general, bo, "Fifteen.")
    slack.post(services.general, services.ann, "Who feeds the penguins?")
    services.configure(rest='[search]\nentailment = "none"')
    slack.scopes.add("im:write")
    cli("sync")
    link, outputs = notion.link(page), {}

    def run(name, *arguments):
        outputs[name] = cli(*name.split(",")[0].split(), *arguments, "--json").json
        return outputs[name]

    run("curate pin", link, "--for", "Leave?")
    run("curate supersede", old, link)
    run("curate list")
    run("curate clear", old)
    id = run("faq add", QUESTION, "--answer", "15 days.", "--source", link, "--also", "연차?")["id"]
    run("handoff send", run("ask, verified", QUESTION, "--as", services.ann)["id"], "--to", bo)
    run("handoff list")
    run("rehearse", "#general")
    notion.edit(page, "Everyone gets 20 days of leave.")
    cli("sync", "--full")
    for name in ("faq list", "inspect --corrections", "inspect --usage"):
        run(name)
    run("digest", "--since", "2000-01-01")
    run("faq remove", id)
    token = run("token create", bo)["id"]
    run("token list")
    run("token revoke", token)
    assert_kept("curation", (f"{n}: {f}" for n, out in outputs.items() for f in json_fields(out)))


def test_python_methods(cli, notes):
    def lines(app):
        for name in sunbae.__all__:
            yield f"sunbae.{name}"
        for name, function in {
            "open": sunbae.open,
            **{m: getattr(app, m) for m in METHODS},
        }.items():
            for place, own in enumerate(inspect.signature(function).parameters.values()):
                position = "" if own.kind is own.KEYWORD_ONLY else f" at {place}"
                default = "" if own.default is own.empty or callable(own.default) else own.default
                yield f"{name}({own.name}{position}) default {default!r}"
            yield f"{name}()"
        answer, report = app.ask(QUESTION), app.sync()
        results = {
            "answer": (answer, answer.to_json()),
            "hit": (answer.sources[0], answer.sources[0].to_json()),
            "step": (answer.steps[0], answer.to_json()["steps"][0]),
            "usage": (answer.usage, answer.to_json()["usage"]),
            "report": (report, ["sources", "exit_status"]),
            "source": (report.sources[0], report.to_json()["sources"][0]),
            "coverage": (app.coverage()[0], cli("inspect", "--json").json["sources"][0]),
        }
        for name, (value, fields) in results.items():
            yield from (f"{name}.{field}" for field in fields if hasattr(value, field))

    cli("add", notes)
    with sunbae.open() as app:
        assert_kept("python", lines(app))


def test_http_routes(tmp_path, loaded_models):
    def lines(url):
        spec = httpx.get(f"{url}/openapi.json").json()
        schemas = spec["components"]["schemas"]
        yield from (f"schema {name}" for name in schemas)
        for path, methods in spec["paths"].items():
            for method, route in methods.items():
                yield (name := f"{method.upper()} {path}")
                yield f"{name} is {route['operationId']}"
                for own in route.get("parameters", ()):
                    yield f"{name} ?{own['name']}"
                    yield from [] if own["required"] else [f"{name} ?{own['name']} optional"]
                    yield from schema_fields(own["schema"], schemas, f"{name} ?{own['name']}")
                bodies = {"body": route.get("requestBody", {}), **route["responses"]}
                bodies.pop("422", None)
                for label, body in bodies.items():
                    yield from [f"{name} {label}"] if body else []
                    schema = body.get("content", {}).get("application/json", {}).get("schema", {})
                    yield from schema_fields(schema, schemas, f"{name} {label}")
        # OpenAPI does not describe these two in full.
        yield from json_fields(httpx.get(f"{url}/api/coverage").json(), "/api/coverage")
        stream = httpx.post(f"{url}/api/ask/stream", json={"question": QUESTION}, timeout=60)
        for event in map(json.loads, stream.text.splitlines()):
            yield from json_fields(event, f"/api/ask/stream {event['type']}")
        yield f"GET / {httpx.get(url).status_code}"

    with served(tmp_path, bot=False) as server:
        assert_kept("http", lines(server.url))


def test_mcp_tools(home, company):
    async def list_tools():
        arguments = ["-m", "sunbae", "--home", str(home), "mcp"]
        server = StdioServerParameters(command=sys.executable, args=arguments, cwd=ROOT)
        async with stdio_client(server, sys.__stderr__) as pipes, ClientSession(*pipes) as session:
            await session.initialize()
            return (await session.list_tools()).tools

    def lines():
        for tool in anyio.run(list_tools):
            yield tool.name
            yield from schema_fields(
                tool.input_schema, tool.input_schema.get("$defs", {}), tool.name
            )

    assert_kept("mcp", lines())


def test_every_command_and_flag_is_in_the_docs():
    docs = " ".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for name, command in commands().items():
        assert re.search(rf"`(sunbae )?{name}\b", docs), name
        for flag in (own.opts[0] for own in command.params if own.param_type_name == "option"):
            assert re.search(rf"{flag}\b", docs), (name, flag)
