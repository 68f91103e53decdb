import pytest

from index.curation import matching
from index.errors import SunbaeError
from index.settings import DEFAULT_ENTAILMENT

LEAVE = """# Annual leave

Everyone gets 15 days of annual leave.

## Requests

Ask your team lead in the HR portal.
"""


@pytest.fixture(scope="session")
def entailment():
    try:
        matching.open_entailment(DEFAULT_ENTAILMENT)
    except SunbaeError as error:
        pytest.skip(f"needs the entailment model: {error}")


@pytest.fixture
def pages(cli, notes):
    """Writes and syncs pages of the source `notes`, and returns the link of each."""
    (notes / "leave.md").write_text(LEAVE)

    def write(**texts):
        for name, text in texts.items():
            file = notes / f"{name}.md"
            file.unlink() if text is None else file.write_text(text)
        assert cli("add", notes, "--name", "notes").status == 0
        return [(notes / f"{name}.md").as_uri() for name in texts]

    return write
