import pytest

from index.search.hit import Hit
from index.text.chunking import Chunk
from index.text.markup import prose
from tests.documents import page


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("## Leave\n\n- **Paid**: `15` days\n  > - nested", "Leave\nPaid: 15 days\nnested"),
        ('[form]({% page "/a-b/" %}#c) ![logo](a.png "Our logo")', "form logo"),
        ("| A | B |\n|:--|---:|\n| 1    | 2 |", "| A | B |\n| 1 | 2 |"),
        ('<td class="x">one</td><td>two</td>', "one two"),
        ("- [x] done\n- [ ] open", "[x] done\n[ ] open"),
        ("-5 < x and List<User> in #general", "-5 < x and List<User> in #general"),
        ("```sh\nmake all\n```", "make all"),
    ],
)
def test_marks_go_and_words_stay(markdown, words):
    assert prose(markdown) == words


def test_a_heading_is_embedded_once():
    assert Chunk("Guide > Setup", "## Setup\n\nRun it.").passage == "Guide > Setup\nRun it."


@pytest.mark.parametrize(
    ("passage", "shown"),
    [
        (
            "<table>\n<tr><th>Day</th>\n<th>Date</th></tr>\n"
            '<tr><td class="x">New Year</td><td>1 January</td></tr></table>',
            "Day | Date // New Year | 1 January //",
        ),
        ("Close each <td> with </td>.", "Close each <td> with </td>."),
    ],
)
def test_a_preview_shows_an_html_table_without_its_tags(passage, shown):
    assert Hit.of(page("Holidays"), passage).preview == shown
