import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.conftest import ROOT
from tests.sunbae.serving import QUESTION, served


@pytest.fixture
def company(tmp_path, loaded_models):
    with served(tmp_path, bot=False) as own:
        yield own


def test_mcp_offers_the_tools_and_ask_within_the_viewers_permissions(company):
    arguments = [
        "-m",
        "sunbae",
        "--home",
        str(company.services.config.home.folder),
        "mcp",
        "--as",
        company.mina,
    ]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=ROOT)

    async def use():
        async with Client(server) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            calls = [("search_slack", {"query": "bonus invoice"}), ("ask", {"question": QUESTION})]
            return names, [await client.call_tool(*call) for call in (*calls, ("ask", {}))]

    names, (found, answer, wrong) = anyio.run(use)
    assert {"search_document", "read_document", "get_person", "ask"} <= names
    assert "billing" in found.content[0].text and "frozen" not in found.content[0].text
    assert "[1] Annual leave: file://" in answer.content[0].text
    assert answer.structured_content["status"] == "answered" and wrong.is_error
