"""The exact check of what must stand in the evidence word for word: commands and quotations."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from agent.check.claims import Claim
from agent.check.keys import INLINE_CODE
from index.text.language import passage_language
from index.text.markup import without_link_targets
from index.text.terms import fold

# A flag, or a word of a command or a path.
_TOKEN = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*|[A-Za-z0-9_]+", re.ASCII)
# What the reader is to fill in, such as <service>, {name}, $TOKEN or YOUR_NAME.
_PLACEHOLDER = re.compile(r"<[^<>\n]{1,40}>|\{\w+\}|\$\{?\w+\}?|\b(?i:your|my)[-_][\w-]+")
_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|//|-- ).*")
# Code blocks in these languages may hold a message or a form instead of commands.
_TEXT_LANGUAGES = ("", "text", "txt", "plaintext", "markdown", "md")
_STARTS_LIKE_A_COMMAND = re.compile(r"\s*(?:\$ |[a-z./~]|[A-Z_]{2,}\b)")
_QUOTATION = re.compile(r'"([^"\n]+)"|“([^“”\n]+)”')
# Fewer words in quotation marks are a name or a term, not something that was said.
_MIN_QUOTED_WORDS = 3


def split_code(claim: Claim, plain: str) -> tuple[list[str], str]:
    """Return a claim's commands, and the prose beside them. `plain` is its text without keys."""
    if claim.kind != "code":
        pieces = INLINE_CODE.split(plain)
        # A lone word in backticks, such as `null`, is a term and no command.
        commands = [code.strip("`") for code in pieces[1::2]]
        return [c for c in commands if not c.isalpha()], " ".join(pieces[::2])
    commands, prose = [], []
    for line in claim.code.splitlines():
        if claim.language in _TEXT_LANGUAGES and not _STARTS_LIKE_A_COMMAND.match(line):
            prose.append(line)
        else:
            commands.append(_COMMENT.sub("", line))
    return commands, "\n".join(prose)


def invented_tokens(commands: Sequence[str], evidence: str, asked: str) -> list[str]:
    """Return the words and flags of the commands that neither the evidence nor the asker gave.

    Words are compared one by one, so a command may be filled in with the asker's own values.
    """
    text = fold(f"{evidence}\n{asked}")
    known = {*_TOKEN.findall(text), *re.findall(r"[a-z0-9_]+", text)}
    asked_numbers = set(re.findall(r"\d+", asked))

    def is_known(token: str) -> bool:
        # "30m" is the asker's "30 minutes".
        amount = re.fullmatch(r"0*(\d+)[a-z]{0,2}", token)
        return token in known or bool(amount and amount[1] in asked_numbers)

    tokens = (t for command in commands for t in _TOKEN.findall(_PLACEHOLDER.sub(" ", command)))
    return [token for token in dict.fromkeys(tokens) if not is_known(fold(token))]


def invented_quotations(prose: str, cited: Sequence[str], asked: str) -> Iterator[str]:
    """Yield the quotations that stand in none of the cited texts. Translated ones are let pass."""
    for match in _QUOTATION.finditer(prose):
        quotation = match[1] or match[2]
        is_translated = all(passage_language(t) is not passage_language(quotation) for t in cited)
        is_speech = len(quotation.split()) >= _MIN_QUOTED_WORDS and not is_translated
        if is_speech and not any(stands_in(quotation, text) for text in (*cited, asked)):
            yield quotation


def stands_in(quotation: str, text: str) -> bool:
    """Whether a text holds the quotation, apart from case, spacing, punctuation and "…"."""
    letters = _letters(without_link_targets(text))
    parts = [_letters(part) for part in re.split(r"…|\.\.\.", without_link_targets(quotation))]
    return any(parts) and all(part in letters for part in parts)


def is_sentence_of(sentence: str, text: str) -> bool:
    """Whether a text has this very sentence, apart from case, spacing and punctuation."""
    return len(sentence.split()) >= _MIN_QUOTED_WORDS and _letters(sentence) in _sentences(text)


@lru_cache(256)
def _sentences(text: str) -> frozenset[str]:
    sentences = re.split(r"(?<=[.!?])\s+|\n", without_link_targets(text))
    return frozenset(filter(None, map(_letters, sentences)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
