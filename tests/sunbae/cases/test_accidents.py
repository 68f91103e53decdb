"""Nothing is lost to an accident, and nothing leaves the machine unasked."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from index.embedding.engines import open_session
from index.embedding.model_cache import cached_model
from index.embedding.prepared import ModelCard, PreparedModel
from index.errors import SunbaeError
from tests.conftest import ROOT
from tests.standins.chat import Chat
from tests.sunbae.serving import QUESTION, RIGHT


@pytest.mark.parametrize("left", [{}, {"lost.bin": b"\0\1"}])
def test_a_folder_with_nothing_readable_deletes_nothing_without_the_flag(cli, notes, left):
    cli("add", notes)
    for file in notes.iterdir():
        file.unlink()
    for name, data in left.items():
        (notes / name).write_bytes(data)
    for _ in range(2):
        refused = cli("sync")
        assert refused.status == 1 and "--allow-deletions" in refused.err
        assert len(cli("dump").lines) == 2
    assert cli("sync", "--allow-deletions", "--json").json["sources"][0]["deleted"] == 2


def test_deleting_all_but_one_file_of_a_small_folder_needs_no_flag(cli, notes):
    cli("add", notes)
    (notes / "leave.md").unlink()
    assert cli("sync").status == 0 and len(cli("dump").lines) == 1


@pytest.mark.parametrize("damaged", ["card.json", "model.onnx", "sizes.json"])
def test_a_model_with_a_file_cut_short_is_prepared_again(tmp_path, monkeypatch, damaged):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    prepared = []

    def prepare(folder):
        prepared.append(folder)
        ModelCard(512, "", "", 0).write(folder)
        (folder / "model.onnx").write_bytes(b"Not a graph.")

    folder = cached_model("m", prepare)
    assert cached_model("m", prepare) == folder and len(prepared) == 1
    os.truncate(folder / damaged, 5)
    model = PreparedModel("m", cached_model("m", prepare))
    assert len(prepared) == 2
    with pytest.raises(SunbaeError, match="delete that folder"):
        open_session(model)


@pytest.mark.parametrize(
    ("step", "call"), [("shutil.copyfile", 2), ("pathlib.Path.replace", 3), ("shutil.rmtree", 2)]
)
def test_a_restore_that_was_killed_can_be_run_again(cli, notes, tmp_path, step, call):
    cli("add", notes), cli("ask", QUESTION)
    cli("backup", tmp_path / "copy")
    restore = ["restore", tmp_path / "copy", *(new := ("--home", tmp_path / "new"))]
    script = f"""
import os, pathlib, shutil, sunbae.cli
calls, real = [], {step}
def step(*arguments, **options):
    calls.append(step)
    return os._exit(9) if len(calls) == {call} else real(*arguments, **options)
{step} = step
sunbae.cli.main()
"""
    assert subprocess.run([sys.executable, "-c", script, *restore], cwd=ROOT).returncode == 9
    cli("inspect", *new)
    assert cli(*restore).status == 0 and not list((tmp_path / "new").glob("*restoring*"))
    assert cli("dump", *new).out == cli("dump").out and "annual leave" in cli("trace", *new).out
    assert cli("inspect", "--verify", *new).status == 0 and cli(*restore).status == 2


def test_a_damaged_backup_leaves_the_home_empty(cli, notes, tmp_path):
    cli("add", notes), cli("backup", tmp_path / "copy")
    os.truncate(tmp_path / "copy" / "catalog.sqlite", 40_000)
    assert cli("restore", tmp_path / "copy", "--home", tmp_path / "new").status == 1
    assert list((tmp_path / "new").iterdir()) == []


_WATCHED = """
import json, os, sys, sunbae
telemetry = []
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        telemetry.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
with sunbae.open() as app:
    print(json.dumps([app.sync().exit_status, app.ask(sys.argv[1]).mode, telemetry[0]]))
"""


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_sync_and_a_question_open_no_connection_but_the_configured_ones(
    cli, services, notes, tmp_path
):
    with Chat(RIGHT) as chat:
        folder = f'[sources.notes]\nkind = "folder"\npath = "{notes}"\n'
        services.configure(rest=f'{folder}[llm]\nbase_url = "{chat.base_url}"\nmodel = "m"')
        # The models are prepared first, since that does download them.
        cli("doctor")
        # strace also sees the libraries' native code, which Python's own audit hooks do not.
        trace = ["strace", "-f", "--seccomp-bpf", "-o", tmp_path / "calls"]
        trace += ["-e", "trace=connect,sendto,sendmsg,sendmmsg"]
        environ = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
        command = [*trace, sys.executable, "-c", _WATCHED, QUESTION]
        done = subprocess.run(command, cwd=ROOT, env=environ, capture_output=True, text=True)
    if "ptrace" in done.stderr.lower():
        pytest.skip("strace may not trace here")
    assert json.loads(done.stdout) == [0, "react", "1"], done.stderr
    calls = [line for line in (tmp_path / "calls").read_text().splitlines() if "AF_INET" in line]
    reached = {call.partition("AF_INET")[2].partition("}")[0] for call in calls}
    ports = (server.url.rpartition(":")[2] for server in (chat, services.notion, services.slack))
    assert reached == {f', sin_port=htons({p}), sin_addr=inet_addr("127.0.0.1")' for p in ports}
