import json
import os
import re
import shutil
import subprocess
import sys

from tests.conftest import ROOT

COMMANDS = """
import sys
from sunbae.cli import main
for command in (["add", sys.argv[1]], ["search", "stapler"], ["inspect"], ["doctor"]):
    sys.argv[1:] = [*command, "--home", "home", "--json"]
    try:
        main()
    except SystemExit:
        pass
"""


def test_the_guides_example_source_takes_one_folder_and_one_entry(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)
    ingest = shutil.copytree(ROOT / "ingest", tmp_path / "ingest")
    (ingest / "tips").mkdir()
    (ingest / "tips" / "__init__.py").touch()
    (ingest / "tips" / "kind.py").write_text(example)
    with (ingest / "sync" / "kinds.py").open("a") as kinds:
        kinds.write("from ingest.tips.kind import TIPS\nKINDS = (TIPS, *KINDS)\n")
    (tmp_path / "office.tips").write_text("Lunch is at noon.\nThe stapler is in drawer 9.\n")

    # Without providers' keys, which `doctor` would try.
    environ = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    command = [sys.executable, "-c", COMMANDS, "office.tips"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environ, text=True)
    added, found, covered, checked = map(json.loads, output.splitlines())
    assert added["sources"][0]["added"] == 2
    assert found["hits"][0]["title"] == "Tip 2"
    assert [(s["name"], s["kind"]) for s in covered["sources"]] == [("office", "tips")]
    assert (checked["checks"][0]["name"], checked["checks"][0]["outcome"]) == (
        "source office",
        "ok",
    )
