"""The benchmark must be fair to LlamaIndex's stock agent."""

import pytest

from benchmarks.stock_agent import MAX_TURNS, ask_stock
from tests.standins.chat import Chat, action

SEARCH = action("search_document", query="annual leave")


@pytest.mark.parametrize("searches", range(MAX_TURNS + 1))
def test_the_peers_answer_counts_on_any_of_its_turns(company, searches):
    with Chat(*[SEARCH] * searches, "Thought: I know.\nAnswer: 15 days.") as chat:
        answer = ask_stock("How much leave?", company, chat.base_url, "scripted")
    expected = ("answered", "15 days.") if searches < MAX_TURNS else ("cancelled", "")
    assert (answer.status, answer.answer) == expected
    assert answer.usage.calls == len(chat.requests)
