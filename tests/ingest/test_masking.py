import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.masking import SecretMasker
from ingest.source import Skipped
from tests.documents import Given, page

NOISE = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ"
SLACK = "xox" + "b-1234567890-" + NOISE
KEY_BLOCK = "-----BEGIN RSA PRIVATE " + f"KEY-----\n{NOISE}\n{NOISE}"


@pytest.mark.parametrize(
    "secret",
    [
        SLACK,
        "xapp" + "-1-A0123-" + NOISE,
        "ntn" + "_" + NOISE + "12345678",
        "secret" + "_" + NOISE + "12345678901",
        "AKIA" + "ABCDEFGH12345678",
        "AIza" + NOISE + "abc",
        "sk-" + "proj-" + NOISE,
        "sk-" + "or-v1-" + NOISE,
        "sk-" + "ant-api03-" + NOISE,
        "ghp" + "_" + NOISE + "abcd",
        KEY_BLOCK,
        KEY_BLOCK + "\n-----END RSA PRIVATE KEY-----",
        "900101-1234567",
        "050315 4123456",
        "9001011234568",
        "4111 1111 1111 1111",
        "5500-0000-0000-0004",
        "4111111111111111",
        "3782 822463 10005",
    ],
    ids=lambda secret: secret[:7],
)
def test_a_secret_is_masked_even_with_a_particle_after_it(secret):
    clean = SecretMasker()
    assert clean(f"값은 {secret}입니다") == "값은 [masked]입니다"
    assert clean.masked == 1


def test_what_names_a_secret_stays_readable():
    assert (
        SecretMasker()("postgres://app:p@ss@db.internal/x")
        == "postgres://app:[masked]@db.internal/x"
    )
    assert (
        SecretMasker()(f"aws_secret_access_key = {NOISE}12345678")
        == "aws_secret_access_key = [masked]"
    )


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1112",
        "https://a.slack.com/archives/C1/p4111111111111111",
        "1700101123456.000100",
        "0.4111111111111111",
        "12345678-1234-4111-1111-111111111111",
        "010-1234-5678",
        "901301-1234567",
        "1701011234567",
        "task-management-and-planning-guide",
        "sk-learn-is-a-library-for-many-things",
        "http://localhost:8080/users/@me",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert SecretMasker()(text) == text


def test_a_company_adds_patterns_and_its_own_tokens_are_always_masked():
    clean = SecretMasker([re.compile(r"EMP-\d+")], ["plain-looking-token"])
    assert clean("EMP-12 has plain-looking-token") == "[masked] has [masked]"


def test_text_is_composed_and_loses_control_characters():
    assert SecretMasker()(unicodedata.normalize("NFD", "주차") + "\0\x1b[0m\ud83d") == "주차[0m"


@given(st.lists(st.sampled_from([SLACK, "a://u:p@h", "900101-1234567", " ", "x", "\0", "가", "1"])))
def test_cleaning_twice_changes_nothing_more(pieces):
    once = SecretMasker()("".join(pieces))
    assert SecretMasker()(once) == once


def test_a_secret_reaches_no_file_of_the_index(index, sync):
    def keep(run):
        run.state.keep("scope", {"key": {"text": [SLACK]}})

    report = sync(Given(page(f"Key {SLACK}", f"Use {SLACK}."), keep, Skipped("x", "Big.", SLACK)))
    assert report.masked == 1
    files = [file for file in index.folder.rglob("*") if file.is_file()]
    assert not any(NOISE.lower().encode() in file.read_bytes().lower() for file in files)
