import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from agent.check.checker import DraftChecker
from agent.evidence import EvidenceSet
from index.search.hit import Hit
from tests.agent.company import LEAVE, PARKING, VPN
from tests.documents import page

DEPLOY = page("Deploys", 'Run `ship up app --env prod`. Jun said "never deploy on a Friday".')
NOTE = "\n\n_Part of this answer was left out, because the sources do not confirm it._"


def checked(draft, asked="?"):
    evidence_set = EvidenceSet()
    for document in (LEAVE, PARKING, VPN, DEPLOY):
        evidence_set.add(Hit.of(document, document.body), searched=True)
    return DraftChecker(evidence_set, [asked], judge=None).check(draft)


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ("You get 15 days [E1].", "You get 15 days [1]."),
        ("You get fifteen days. (E1)", "You get fifteen days. [1]"),
        ("You get 15 days【E1】", "You get 15 days [1]"),
        (f"You get [15 days]({LEAVE.url}).", "You get 15 days [1]."),
        (f"You get 15 days ({LEAVE.url}).", "You get 15 days [1]."),
        ("A pass is 30,000 won [E2]. Ask [E1, E2].", "A pass is 30,000 won [1]. Ask [1][2]."),
        ("Ask HR [E9].", "Ask HR."),
        ("Ask Jun Park in HR.", "Ask Jun Park in HR. [1]"),
        ("You get 15 days [E1] (https://made.up/x).", "You get 15 days [1]."),
        ("Get [it](https://vpn.example.com/profile).", "Get it `https://vpn.example.com/profile`."),
    ],
)
def test_keys_become_numbered_sources(draft, shown):
    assert checked(draft).text == shown


@pytest.mark.parametrize(
    "draft",
    [
        "| Kind | Amount |\n|---|---|\n| Leave | 15 days [E1] |\n| Parking | 3만 원 |",
        "Deploy [E1]:\n\n```sh\n# As in [1]\nship up app\n\nship up <app> --env prod\n```",
        "1. Deploy [E1]:\n   ```sh\n   ship up app --env prod\n   ```\n2. Wait.",
        "Fill in [E1]:\n\nSource: HR\n출처: 인사팀\nEvidence: a note\nReferences: none\n\nWait.",
        "You get 15 days [E1]. The office closes early on public holidays.",
        "You get 15 days [E1]. Hope that helps, and enjoy the break!",
        "Hello! What would you like to know?",
        "Send this:\n\n> Hi Jun,\n>\n> I am off from May 4 to 8.\n\nAsk HR [E1].",
        "```\nHi Jun, I am off from May 4 to 8.\n```",
        "Get it from https://vpn.example.com/profile [E1].",
        "There are 2 steps, for two reasons:\n\n- Ask [E1].\n- Wait.",
    ],
)
def test_a_right_answer_arrives_as_it_was_written(draft):
    assert checked(draft, "I am off from May 4 to 8").text == draft.replace("[E1]", "[1]")


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        ("You get 16 days. [E1]", "lacks 16 days"),
        ("You get 16 days.", "lacks 16 days"),
        ("주차권은 5만 원입니다. [E2]", "lacks 5만 원"),
        ("A pass is 30,000 won. [E1]", "lacks 30,000 won"),
        ("You get 15 days from March 15. [E1]", "lacks the date 03-15"),
        ("You get 15 weeks of annual leave. [E1]", "lacks 15 weeks"),
        ("A parking pass is $30,000. [E2]", "lacks $30,000"),
        ("Apply at https://made.up/leave [E1].", "the link https://made.up/leave"),
        ("Add `--force` to it [E4].", "--force"),
        ("```sh\nship up app --env staging\n```", "staging"),
        ("```\n# See https://made.up/x\nship up\n```", "https://made.up/x"),
        ('Jun said "always deploy on a Friday" [E4].', "always deploy"),
    ],
)
def test_what_the_evidence_does_not_hold_is_dropped_and_the_rest_arrives(claim, fault):
    result = checked(f"Ask HR [E1].\n\n{claim}\n\nGood luck.")
    assert result.text == f"Ask HR [1].\n\nGood luck.{NOTE}"
    assert [fault in found for found in result.faults] == [True]


@pytest.mark.parametrize(
    ("draft", "left"),
    [
        ("- Ask HR [E1].\n- Wait 9 days.\n- Go.", "- Ask HR [1].\n- Go."),
        ("Ask HR [E1]. **Wait. It is 9 days.** Go.", "Ask HR [1]. Go."),
        ("Ask HR [E1]. Then run:\n\n```sh\nrm -rf data\n```", "Ask HR [1]."),
        ("|A|B|\n|-|-|\n|x [E1]|15 days|\n|y|9 days|", "|A|B|\n|-|-|\n|x [1]|15 days|"),
        ("Ask HR [E1].\n\n| A | B |\n|---|---|\n| y | 9 days |", "Ask HR [1]."),
        ("Ask HR [E1]. It takes\nup to 9 days.\r\nGo.", "Ask HR [1].\nGo."),
    ],
)
def test_dropping_a_claim_leaves_sound_markdown(draft, left):
    assert checked(draft).text == left + NOTE


@pytest.mark.parametrize("rest", [" [E1]. Enjoy!", ". [E1]", ".\n\n[E1]", ".\n\nSources: [E1]"])
def test_nothing_is_left_if_only_pleasantries_or_keys_are(rest):
    assert checked(f"Good question! You get 16 days{rest}").text == ""


def test_the_note_is_in_the_askers_language():
    assert checked("15일입니다 [E1]. 19일도 됩니다.", "연차?").text.endswith("뺐습니다._")


def test_a_command_may_hold_the_askers_values():
    draft = "Run `ship up billing --env prod 30m` [E4]."
    assert checked(draft).faults and not checked(draft, "Ship billing in 30 minutes?").faults


PIECES = [*"[]()<>`!:|- \n\\", "[E1]", "evil.example", "https://", "//", "a href=", "9", "```"]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_no_draft_renders_as_a_link_an_image_or_a_tag(pieces):
    text = checked("".join(pieces)).text
    assert not re.search(r"<(a|img)\b", MarkdownIt().render(text))
    assert "https://evil" not in text and not re.search("[\ue000-\ue002]", text)
