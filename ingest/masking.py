"""Normalising text and masking the secrets in it, before it is stored."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from datetime import date

MASK = "[masked]"

# Control characters other than tab and line breaks, lone surrogates and byte order marks.
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
# The start of a key. Not \b, since Korean text may touch a pasted key without a space.
_START = r"(?<![A-Za-z0-9])"
_KEYS = re.compile(
    _START
    + r"""(?:
      xox[a-z](?:\.xox[a-z])?-[A-Za-z0-9%-]{10,} | xapp-\d-[A-Za-z0-9-]{10,}     # Slack
    | (?:ntn|secret)_[A-Za-z0-9]{32,}                                            # Notion
    | (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9]) | AIza[\w-]{35} | ya29\.[\w.-]{20,}  # AWS, Google
    | sk-(?=[\w-]{0,80}[A-Za-z0-9]{20})[\w-]{20,} | (?:hf|gsk)_[A-Za-z0-9]{30,}  # model providers
    | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,}         # code hosts
    | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}                                       # Stripe
    | (?<![_-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}                          # signed web tokens
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).){0,20000}-----END [A-Z ]{0,40}-----|(?:\s+[A-Za-z0-9+/=]{20,})*)",
    re.DOTALL,
)
# Secrets recognised by the text before them. Only the group `secret` is masked.
_LABELLED = (
    re.compile(r"://[^\s/:@]{0,200}:(?P<secret>(?!\[masked\])[^\s/?#<>|]{1,200})@"),
    re.compile(r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[A-Za-z0-9/]{20,})"),
    re.compile(
        r"(?:secret_?access_?key|AccountKey)[\"']?\s{0,3}[=:]\s{0,3}[\"']?"
        r"(?P<secret>[A-Za-z0-9+/=]{40,})",
        re.IGNORECASE,
    ),
    re.compile(r"X-Amz-(?:Signature|Credential|Security-Token)=(?P<secret>[\w%/+=.-]{16,})"),
)
# Digits inside an id, a decimal or a link are not a card or resident registration number.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9_/=#-])(?<!\d\.)", r"(?![A-Za-z0-9_]|[.-][0-9A-Za-z])"
# A Korean resident registration number: birth date (YYMMDD), century digit and six more digits.
_RESIDENT = re.compile(_BEFORE + r"(\d\d)(\d\d)(\d\d)( ?[-–] ?| ?)([1-8])\d{6}" + _AFTER)
_CARD = re.compile(
    _BEFORE + r"(?:[2-69]\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}|3\d{3}([ -]?)\d{6}\2\d{4,5})" + _AFTER
)
# A shorter configured token is not masked, since it could match ordinary text.
_MIN_TOKEN_LENGTH = 8


class SecretMasker:
    """A callable that replaces the secrets in a text with `MASK`.

    Besides its built-in patterns, it masks the company's own `patterns` and the literal `tokens`.
    """

    def __init__(
        self, patterns: Sequence[re.Pattern[str]] = (), tokens: Iterable[str] = ()
    ) -> None:
        token_patterns = [
            re.compile(re.escape(token)) for token in tokens if len(token) >= _MIN_TOKEN_LENGTH
        ]
        # Each pattern, with a function that confirms a match as a secret.
        self._rules: list[tuple[re.Pattern[str], Callable[[re.Match[str]], bool]]] = [
            *((p, bool) for p in (*token_patterns, _PRIVATE_KEY, _KEYS, *_LABELLED, *patterns)),
            (_CARD, _is_card),
            (_RESIDENT, _is_resident_number),
        ]
        self._seen: set[int] = set()

    @property
    def masked(self) -> int:
        """How many distinct secrets have been masked so far."""
        return len(self._seen)

    def __call__(self, text: str, keep_lines: bool = False) -> str:
        """Return the text in NFC, without control characters and with its secrets masked.

        `keep_lines` keeps the line breaks of a masked secret, so that line numbers stay right.
        """
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
        text = _UNSTORABLE.sub(lambda m: " " if m[0].isspace() else "", text)
        for pattern, confirm in self._rules:
            if pattern.search(text):
                text = self._mask(text, pattern, confirm, keep_lines)
        return text

    def _mask(
        self,
        text: str,
        pattern: re.Pattern[str],
        confirm: Callable[[re.Match[str]], bool],
        keep_lines: bool,
    ) -> str:
        group = "secret" if "secret" in pattern.groupindex else 0

        def replace(match: re.Match[str]) -> str:
            if not match[group] or match[group] == MASK or not confirm(match):
                return match[0]
            self._seen.add(hash(match[group]))
            start, end = match.span(group)
            mask = MASK + "\n" * (keep_lines * match[group].count("\n"))
            return text[match.start() : start] + mask + text[end : match.end()]

        return pattern.sub(replace, text)


def _digits(match: re.Match[str]) -> list[int]:
    return [int(character) for character in match[0] if character.isdigit()]


def _is_card(match: re.Match[str]) -> bool:
    """Whether the digits pass the Luhn check, as a card number's do."""
    digits = _digits(match)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0


def _is_resident_number(match: re.Match[str]) -> bool:
    """Whether the number has a real birth date, and a separator or a correct check digit."""
    year, month, day, separator, century = match.groups()
    try:
        date((1900 if century in "1256" else 2000) + int(year), int(month), int(day))
    except ValueError:
        return False
    # Numbers issued since October 2020 have no check digit, so a separator is enough. Without one
    # the check digit is required: thirteen bare digits are often a time in milliseconds.
    *digits, check = _digits(match)
    total = sum(d * w for d, w in zip(digits, (2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5), strict=True))
    return bool(separator) or (11 - total % 11) % 10 == check
