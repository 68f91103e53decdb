"""Normalising text and masking the secrets in it, before it is stored."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from ingest.secret_patterns import CREDENTIALS, PERSONAL_NUMBERS, SecretRule

MASK = "[masked]"

# Control characters other than tab and line breaks, lone surrogates and byte order marks.
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
# A terminal's control sequence, such as one that colours a log.
_CONTROL_SEQUENCE = re.compile(r"(?:\x1b\[|\x9b)[0-9;:?]{0,40}[A-Za-z]")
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
        self._rules: list[SecretRule] = [
            *map(SecretRule, token_patterns),
            *CREDENTIALS,
            *map(SecretRule, patterns),
            *PERSONAL_NUMBERS,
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
        if _UNSTORABLE.search(text):
            # A control character may part a secret from the word before it, or may split one. So
            # mask both before and after they are dropped.
            text = _CONTROL_SEQUENCE.sub("", self._mask_all(text, keep_lines))
            text = _UNSTORABLE.sub(lambda m: " " if m[0].isspace() else "", text)
        return self._mask_all(text, keep_lines)

    def _mask_all(self, text: str, keep_lines: bool) -> str:
        for pattern, confirm, hint in self._rules:
            if (hint or pattern).search(text):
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
