import pytest

import sunbae
from tests.conftest import ROOT
from tests.sunbae.conftest import loaded_models  # noqa: F401

SAMPLE = ROOT / "data" / "sample"


@pytest.fixture(scope="module")
def open_home(tmp_path_factory, loaded_models):  # noqa: F811
    homes = []

    def run(notion, slack=None):
        """Each argument is an export's folder, or a function that writes one."""
        home, settings = tmp_path_factory.mktemp("home"), ""
        for name, export in (("notion", notion), ("slack", slack)):
            if export:
                path = export(home / name) if callable(export) else export
                settings += f'[sources.{name}]\nkind = "{name}-export"\npath = "{path}"\n'
        settings += 'workspace_url = "https://fiction.slack.com"' if slack else ""
        (home / "sunbae.toml").write_text(settings)
        homes.append(sunbae.open(home))
        homes[-1].sync()
        return homes[-1]

    yield run
    for home in homes:
        home.close()


@pytest.fixture(scope="module")
def sample(open_home):
    return open_home(SAMPLE / "notion", SAMPLE / "slack")
