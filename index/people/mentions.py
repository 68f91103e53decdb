"""Finding where a text names a colleague, with the title and honorific that follow the name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any

from index.people.directory import Colleague, Directory
from index.people.names import is_hangul
from index.text.terms import Analyzer, fold

# A Slack mention, a run of Hangul, or a word or handle in another script.
_WORD = re.compile(r"<@[^<>]+>|[가-힣]+|@?[^\W_가-힣]+(?:[._-](?!(?:nim|ssi)\b)[^\W_가-힣]+)*")
_HONORIFIC_BEFORE = re.compile(r"\b(?:mr|mrs|ms|miss|dr)\.? $", re.IGNORECASE)
_HONORIFIC_AFTER = re.compile(r" ?[님씨]|[- ](?:nim|ssi)\b", re.IGNORECASE)
# Kiwi's tags for what a title is made of: common nouns, Latin letters, prefixes and suffixes.
_TITLE_TAGS = ("NNG", "SL", "XPN", "XSN")
# The most words that a name has, as in Hong Gil Dong.
_MAX_NAME_WORDS = 3
# How much of a text is read. A pasted log after a question would only cost time.
_MAX_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Mention:
    """A name in a text, from `start` to `end`, and everyone whom it fits."""

    colleagues: tuple[Colleague, ...]
    start: int
    end: int
    # Where it ends if the noun after it is a title, as in "길동 선배" but not in "길동 생일".
    titled_end: int
    # False where it may be an ordinary word, such as 하늘 or "mark".
    is_certain: bool


def find_mentions(text: str, directory: Directory, analyzer: Analyzer) -> list[Mention]:
    """Return the names of colleagues in the start of a text, in order."""
    text = text[:_MAX_CHARACTERS]
    tokens, words = analyzer.tokens(text), list(_WORD.finditer(text))
    mentions: list[Mention] = []
    for number, word in enumerate(words):
        if mentions and word.start() < mentions[-1].end:
            continue
        ends = _possible_ends(text, words[number : number + _MAX_NAME_WORDS], tokens)
        found = (_mention_at(text, word.start(), end, directory, tokens) for end in ends)
        if mention := next(filter(None, found), None):
            mentions.append(mention)
    return mentions


def find_named(name: str, directory: Directory, analyzer: Analyzer) -> list[Colleague]:
    """Return everyone whom a name fits, in any form: "길동 선배", "홍 팀장님", "Mr. Hong"."""
    name = name.strip()
    if found := directory.find(name) or directory.by_family_name(name):
        return found
    for mention in find_mentions(name, directory, analyzer):
        # What is left may be the 이 of 길동이, or the name again in brackets.
        rest = name[: mention.start] + name[mention.titled_end :]
        if re.fullmatch(r"이?\s*(?:\(.*\))?", rest):
            return list(mention.colleagues)
    return []


def _possible_ends(text: str, words: Sequence[re.Match[str]], tokens: list[Any]) -> Iterator[int]:
    """Yield where a name that starts at the first of these words may end, the longest first."""
    boundaries = {token.end for token in tokens}
    joined = takewhile(lambda pair: text[pair[0].end() : pair[1].start()] == " ", pairwise(words))
    for word in reversed([words[0], *(second for _, second in joined)]):
        yield word.end()
        if is_hangul(word[0]):
            # Kiwi may keep a suffix in a name that it does not know, as in 몽룡이.
            inner = range(word.end() - 1, word.start(), -1)
            yield from (n for n in inner if n in boundaries or _is_suffix(text, n, boundaries))


def _is_suffix(text: str, position: int, boundaries: set[int]) -> bool:
    return text[position] in "이님씨" and position + 1 in boundaries


def _mention_at(
    text: str, start: int, end: int, directory: Directory, tokens: list[Any]
) -> Mention | None:
    """Return the mention whose name is exactly `text[start:end]`, if that is a colleague's."""
    name = text[start:end]
    before, after = _HONORIFIC_BEFORE.search(text[:start]), _HONORIFIC_AFTER.match(text, end)
    title_start, title_end = (end, end) if after else _title_after(text, end, tokens)
    after = _HONORIFIC_AFTER.match(text, title_end)
    title = fold(text[title_start:title_end])
    tag = next((t.tag for t in tokens if (t.start, t.end) == (start, end)), "")
    is_proper_noun = tag == "NNP"

    by_name = directory.find(name)
    fits = by_name or (directory.by_family_name(name) if title or before else [])
    with_title = [c for c in fits if title and c.profile and title in fold(c.profile.title)]
    is_addressed = bool(before or after or with_title)
    # One syllable is too often another word: 이 is a family name, and also "this".
    is_family_name = title and (is_proper_noun or (title_start > end and tag != "MM"))
    if not fits or (len(name) == 1 and not (is_addressed or is_family_name)):
        return None
    titled_end = after.end() if after else title_end
    return Mention(
        tuple(with_title or fits),
        before.start() if before else start,
        titled_end if is_addressed else end,
        titled_end,
        is_certain=is_addressed
        or is_proper_noun
        or "@" in name
        or bool(directory.by_full_name(name))
        or _is_capitalised_alone(text, start, end),
    )


def _title_after(text: str, end: int, tokens: list[Any]) -> tuple[int, int]:
    """Return the span of the noun that follows a name, which is empty if none does."""
    following = [token for token in tokens if token.start >= end]
    if following and (following[0].form, following[0].tag) == ("이", "XSN"):
        end = following.pop(0).end
    start = position = end + text.startswith(" ", end)
    for token in following:
        if token.start != position or token.tag not in _TITLE_TAGS or token.form in ("님", "씨"):
            break
        position = token.end
    return (start, position) if position > start else (end, end)


def _is_capitalised_alone(text: str, start: int, end: int) -> bool:
    """Whether a word is written as a name, and is not the start of another one: "Jun Kim"."""
    return text[start].isupper() and not re.match(" [A-Z]", text[end:])
