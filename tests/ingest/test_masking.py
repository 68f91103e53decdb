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
FORTY = NOISE + "x+Y/z123"
KEY_ID = "AKIA" + "ABCDEFGH12345678"
COMMIT = "0123456789abcdef0123456789abcdef01234567"
KEY_BLOCK = "-----BEGIN RSA PRIVATE " + f"KEY-----\n{NOISE}\n{NOISE}"


GITLAB = "pat oas dt rt rtr cbt ptt ft imt agent wt soat ffct".split()
SECRETS = [
    SLACK,
    "whsec" + "_" + NOISE,
    "GOCSPX" + "-" + NOISE[:28],
    "GR1348941" + NOISE[:20],
    "sk_" + "live_" + NOISE,
    *(f"gl{kind}-{NOISE[:20]}" for kind in GITLAB),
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
]
ESCAPES = (
    *(r"\n", r"\t", r"\\r\\n", r"\u003d", r"\x20", r"\040", "%20", "%3D", "%2520"),
    *("\x1b[32m", "\x1b[1;31m", "\x1b[0K", "\x1b(B", "\x9b32m", "\x07", "\x1b7"),
    *(r"\x1b[32m", r"\033[0;32m", r"\u001b[38;5;2m", r"\e[1m", "^[[32m", "[32m", r"\e(B"),
)


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret[:7])
def test_a_secret_is_masked_even_with_a_particle_after_it(secret):
    clean = SecretMasker()
    assert clean(f"값은 {secret}입니다") == "값은 [masked]입니다"
    assert clean.masked == 1


@pytest.mark.parametrize("escape", ESCAPES, ids=ascii)
def test_a_secret_is_masked_after_any_escape(escape):
    for secret in SECRETS:
        masked = SecretMasker()(f"error{escape}{secret} end")
        assert masked.startswith("error") and masked.endswith("[masked] end"), secret


def test_a_token_that_is_coloured_in_part_is_masked():
    assert SecretMasker()(f"\x1b[31m{SLACK[:4]}\x1b[m\x1b[K{SLACK[4:]}") == "[masked]"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("aws configure set aws_secret_access_key §", FORTY),
        ("Secret access key: §", FORTY),
        ("**Secret key**: `§`", FORTY),
        ("export AWS_SECRET_KEY='§'", FORTY),
        ("aws_session_token = §", FORTY * 8),
        ('{"SecretAccessKey": "§"}', FORTY.replace("/", r"\/")),
        (r'"{\"SessionToken\":\"§\"}"', FORTY * 8),
        ("<SecretAccessKey>§</SecretAccessKey>", FORTY),
        ("postgres://app:§@db.example/x", "ab#" + NOISE[:10]),
        ("postgres://app:§@db.example/x", "a/b?c@" + NOISE[:10]),
        ("smtp://ann@example.com:§@mail.example", NOISE[:10]),
        (r"postgres:\/\/app:§@db.example\/x", NOISE[:10]),
        ("to=redis%3A%2F%2Fapp%3A§%40db.example", NOISE[:10]),
        ("https://db.example/?password=§", NOISE[:12]),
        ("https://db.example/?user=a&amp;pwd=§&x=1", NOISE[:12]),
        ("jdbc:sqlserver://db.example:1433;user=a;Password=§;ssl=true", NOISE[:12]),
        ("https://files.example/f?sv=2024-11-04&sig=§", FORTY + "abc%3D"),
        ("https://files.example/f?sig=§&sv=2024-11-04", FORTY + "abc%3D"),
        (r"https://files.example/f?sv=1\u0026sig=§", FORTY + "abc%3D"),
        ("SharedAccessSignature=sig=§;Endpoint=x", FORTY + "abc%3D"),
    ],
    ids=lambda text: text[:20],
)
def test_a_secret_is_known_by_what_stands_around_it(text, secret):
    assert SecretMasker()(text.replace("§", secret)) == text.replace("§", "[masked]")


@pytest.mark.parametrize(
    "text", ["{id},{secret}", "{secret} {id}", "아이디 {id}\n비밀 키 {secret}"]
)
def test_an_aws_secret_is_known_by_its_key_id_and_a_commit_is_not(text):
    masked = SecretMasker()(text.format(id=KEY_ID, secret=FORTY))
    assert masked == text.format(id="[masked]", secret="[masked]")
    assert COMMIT in SecretMasker()(text.format(id=KEY_ID, secret=COMMIT))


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
        "http://localhost:${PORT}/@vite/client",
        "https://example.com:8443?mail=ann@example.com",
        "postgres://db.example:5432/app?user=ann@example.com",
        "https://medium.example/@ann/a-post",
        "git+ssh://git@git.example:acme/shop.git@v1",
        f"Fixed in {COMMIT}.",
        "Rotate the secret access key and the session token every month.",
        "Tokens start with glrt- or whsec_, and a link's sig= parameter is secret.",
        "The password: ask IT for it.",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert SecretMasker()(text) == text


def test_a_company_adds_patterns_and_its_own_tokens_are_always_masked():
    clean = SecretMasker([re.compile(r"EMP-\d+")], ["plain-looking-token"])
    assert clean("EMP-12 has plain-looking-token") == "[masked] has [masked]"


def test_text_is_composed_and_loses_control_characters():
    assert SecretMasker()(unicodedata.normalize("NFD", "주차") + "\0\x1b[0m\ud83d") == "주차"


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
