import re

import pytest

from index.errors import UsageError
from sunbae.home import Home
from sunbae.settings import Settings, parse_settings
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("[shedule]", "shedule is not a setting; did you mean schedule?"),
        ('[llm]\nmodle = "a"', "llm.modle is not a setting; did you mean model?"),
        (
            '[sources.a]\nkind = "folder"\npth = "x"',
            "sources.a.pth is not a setting; did you mean path?",
        ),
        ('[sources.a]\nkind = "slak"', "unknown kind slak; did you mean slack?"),
        ('[sources.a]\nknd = "slack"', "sources.a has no kind"),
        ('[sources.a]\nkind = "folder"', "sources.a.path is missing"),
        ('[sources.a]\nkind = "slack"\nexclude = "random"', "write a list"),
        ('[sources.a]\nkind = "slack"\ntoken = "hunter2"', "put secrets in the environment"),
        ('[sources."a/b"]\nkind = "slack"', "a source's name takes"),
        ('[sources]\nkind = "slack"', "write it as a table"),
        ('[llm]\nbase_url = "localhost:8080"', "starts with http://"),
        ('[schedule]\ncron = "at night"', "schedule.cron is wrong"),
        ('[masking]\npatterns = ["("]', "regular expression"),
        ("[search.glossary]\nPTO = 3", "search.glossary.PTO"),
        ("[llm\n", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy(tmp_path, text, sentence):
    with pytest.raises(UsageError) as refused:
        parse_settings(text, tmp_path / "sunbae.toml")
    assert sentence in str(refused.value)
    assert "\n" not in str(refused.value) and "hunter2" not in str(refused.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_files_read_the_same_however_an_editor_saved_them(home, encoding):
    text = '[sources."문서"]\r\nkind = "folder"\r\npath = "자료"\r\n'
    (home / "sunbae.toml").write_bytes(text.encode(encoding))
    (home / ".env").write_bytes("export NOTION_TOKEN='a$b'\r\n".encode(encoding))
    assert Home(home).settings().sources["문서"].path == home / "자료"
    assert Home(home).environ()["NOTION_TOKEN"] == "a$b"


def test_the_environment_goes_before_the_homes_file(home, monkeypatch):
    (home / ".env").write_text("NOTION_TOKEN=old\n")
    monkeypatch.setenv("NOTION_TOKEN", "new")
    assert Home(home).environ()["NOTION_TOKEN"] == "new"


def test_a_file_cannot_be_the_home(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="writable folder"):
        Home.at(tmp_path / "file")


def test_the_docs_examples_are_valid_and_every_setting_is_described(tmp_path):
    docs = "\n".join(file.read_text() for file in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    examples = re.findall(r"```toml\n(.*?)```", docs, re.DOTALL)
    assert examples
    for example in examples:
        parse_settings(example, tmp_path / "sunbae.toml")
    tables = Settings.model_json_schema()["$defs"].values()
    keys = {key for table in tables for key in table["properties"]}
    assert {key for key in keys if not re.search(rf"`{key}`|\b{key} = ", docs)} == set()
