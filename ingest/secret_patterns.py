"""The patterns of the secrets that are always masked. Only a pattern's group `secret` is."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple


class SecretRule(NamedTuple):
    """A pattern of secrets, with a function that confirms a match as one."""

    pattern: re.Pattern[str]
    confirm: Callable[[re.Match[str]], bool] = bool
    # A quicker pattern that is in every text with a match.
    hint: re.Pattern[str] | None = None


# What ends in a letter or digit but is no part of the next word: a backslash or percent escape, or
# the end of a terminal's control sequence, whose ESC may be raw, spelt out or lost.
_ESCAPE = r"""(?:
      \\(?:u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|x[0-9A-Fa-f]{2}|[0-7]{1,3}|[A-Za-z])
    | %(?:25){0,2}[0-9A-Fa-f]{2}
    | (?:[\[\x9b]|%5[Bb])[0-9;:?]{0,40}[A-Za-z]
    | (?:\x1b|\\e|\\x1[Bb]|\\033|\\u001[Bb]|\^\[|ESC)[()\#]?[0-9A-Za-z]
)"""
# The start of a secret. Not \b, since Korean text may touch a pasted key without a space.
_START = rf"(?:(?<![A-Za-z0-9])|{_ESCAPE})"
_KEYS = r"""
      xox[a-z](?:\.xox[a-z])?-[A-Za-z0-9%-]{10,} | (?:xapp-\d|xwfp)-[A-Za-z0-9-]{10,}  # Slack
    | (?:ntn|secret|nrt)_[A-Za-z0-9]{32,}                                         # Notion
    | sunbae_[0-9a-f]{48}                                                         # personal tokens
    | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])                          # AWS
    | (?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{60,}
    | AIza[\w-]{35} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,} | 1//0[\w-]{40,}      # Google
    | AQ\.Ab[\w-]{30,}
    | sk-(?=[\w-]{0,80}[A-Za-z0-9]{20})[\w-]{20,}                                 # model providers
    | (?:hf_(?:oauth_)?|api_org_|gsk_|xai-|pplx-)[A-Za-z0-9]{30,}
    | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,}                             # GitHub
    | gl(?:pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|wt|soat|ffct)-[\w-]{20,}(?:\.\w{2}\.\w{9}|\.\w{9})?
    | GR1348941[\w-]{20,}                                                         # GitLab
    | (?:[sr]k_(?:live|test|prod|org(?:_live|_test)?)|whsec)_[A-Za-z0-9+/]{16,}={0,2}  # Stripe
    | (?<![_-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}                           # web tokens
"""
_PRIVATE_KEY = r"""
    -----BEGIN[ ][A-Z ]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----
    (?:(?:(?!-----).){0,20000}-----END[ ][A-Z ]{0,40}-----|(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{20,})*)
"""
_SLASH = r"\\{0,4}/"
# What stands between a name and its value in shell, INI, JSON, XML, Markdown or a link.
_IS = rf"""(?:[\s"'`\\=:>,|*(\[\]]|&quot;|&gt;|{_ESCAPE}|[ ]is[ ]){{1,16}}?"""
_BASE64 = rf"(?:[A-Za-z0-9+=]|{_SLASH}|%2[BbFf]|%3[Dd])"
_AWS_NAME = r"""(?i:secret[ _.-]?(?:access[ _.-]?)?key|aws[ _.-]?(?:secret|token)|AccountKey
    |SharedAccessKey|(?:session|security)[ _.-]?token)"""
_AWS_KEY_ID = r"(?:AKIA|ASIA)[A-Z0-9]{16}"
# Forty characters that stand alone. A commit's hash is as long, but has no capitals.
_AWS_SECRET = rf"""(?:(?<![A-Za-z0-9+/])|{_ESCAPE})
    (?P<secret>(?![0-9a-f]{{40}})(?:[A-Za-z0-9+]|{_SLASH}){{40}}(?![A-Za-z0-9+/])
    (?:[,;:\t ]{{1,3}}{_BASE64}{{100,}})?)"""
# Digits inside an id, a decimal or a link are not a card or resident registration number.
_BEFORE_NUMBER = rf"(?:(?<![A-Za-z0-9_/=\#-])(?<!\d\.)|{_ESCAPE})"
_AFTER_NUMBER = r"(?![A-Za-z0-9_]|[.-][0-9A-Za-z])"


def _rule(
    pattern: str, confirm: Callable[[re.Match[str]], bool] = bool, hint: str | None = None
) -> SecretRule:
    flags = re.VERBOSE | re.ASCII | re.DOTALL
    return SecretRule(re.compile(pattern, flags), confirm, re.compile(hint) if hint else None)


def _is_url_password(match: re.Match[str]) -> bool:
    """Whether the text between a colon and an `@` is a password, and not a port and a path."""
    secret = match["secret"].replace("\\", "")
    scheme = match.string[max(match.start() - 5, 0) : match.start()].lower()
    after_port = "[/?#]" if scheme.endswith(("http", "https", "ws", "wss")) else "/"
    is_port = re.match(r"(?:\d{1,5}|\$?\{\w+\}|\$\w+|port|PORT)" + after_port, secret)
    return not (is_port or match["user"].startswith("git@"))


def _digits(match: re.Match[str]) -> list[int]:
    return [int(character) for character in match["secret"] if character.isdigit()]


def _is_card(match: re.Match[str]) -> bool:
    """Whether the digits pass the Luhn check, as a card number's do."""
    digits = _digits(match)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0


def _is_resident_number(match: re.Match[str]) -> bool:
    """Whether the number has a real birth date, and a separator or a correct check digit."""
    _, year, month, day, separator, century = match.groups()
    try:
        date((1900 if century in "1256" else 2000) + int(year), int(month), int(day))
    except ValueError:
        return False
    # Numbers issued since October 2020 have no check digit, so a separator is enough. Without one
    # the check digit is required: thirteen bare digits are often a time in milliseconds.
    *digits, check = _digits(match)
    total = sum(d * w for d, w in zip(digits, (2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5), strict=True))
    return bool(separator) or (11 - total % 11) % 10 == check


# In the order in which they apply: AWS's key id must still be there when its secret is sought.
CREDENTIALS = (
    _rule(rf"(?P<secret>{_PRIVATE_KEY})"),
    _rule(rf"{_AWS_KEY_ID}.{{1,60}}?{_AWS_SECRET}"),
    _rule(rf"{_AWS_SECRET}(?=.{{1,40}}?{_AWS_KEY_ID})", hint=_AWS_KEY_ID),
    _rule(rf"{_START}(?P<secret>{_KEYS})", hint=f"(?xa){_KEYS}"),
    _rule(rf"{_AWS_NAME}{_IS}(?P<secret>(?!=){_BASE64}{{40,}})"),
    _rule(
        rf""":{_SLASH}{_SLASH}(?P<user>[^\s/:\[?\#"'<>]{{0,200}}):
        (?P<secret>(?!\[masked\])(?:(?!:{_SLASH}{_SLASH})[^\s<>|"]){{1,200}})@(?=[\w\[$%{{]|$)""",
        _is_url_password,
    ),
    _rule(r"(?i:%3A%2F%2F[\w.~-]{1,100}%3A(?!\d{1,5}%2F)(?P<secret>[\w.~%-]{1,200})%40)"),
    _rule(
        r"""(?:[?&;]|&amp;|\\u0026|;[ ])(?i:password|passwd|pwd)=
        (?P<secret>(?!\[masked\])(?:\{[^}\n]{1,200}\}|[^\s&;"'`<>|)\\]{1,200}))"""
    ),
    _rule(
        rf"""hooks\.slack\.com{_SLASH}(?:services|workflows|triggers){_SLASH}
        (?P<secret>(?:[A-Za-z0-9]|{_SLASH}){{20,}})"""
    ),
    _rule(
        rf"""{_START}(?i:sig|X-(?:Amz|Goog)-(?:Signature|Credential|Security-Token)|_gitlab_session)
        (?:=|%3[Dd]|\\u003[Dd])(?P<secret>(?:[\w%+=.-]|{_SLASH}){{16,}})""",
        hint=r"=|%3|\\u003",
    ),
)
PERSONAL_NUMBERS = (
    _rule(
        rf"""{_BEFORE_NUMBER}(?P<secret>[2-69]\d{{3}}([ -]?)\d{{4}}\2\d{{4}}\2\d{{4}}
        |3\d{{3}}([ -]?)\d{{6}}\3\d{{4,5}}){_AFTER_NUMBER}""",
        _is_card,
        hint=r"\d{4}",
    ),
    # A Korean resident registration number: birth date (YYMMDD), century digit and six more digits.
    _rule(
        rf"""{_BEFORE_NUMBER}(?P<secret>(\d\d)(\d\d)(\d\d)([ ]?[-–][ ]?|[ ]?)([1-8])\d{{6}})
        {_AFTER_NUMBER}""",
        _is_resident_number,
        hint=r"\d{6}",
    ),
)
