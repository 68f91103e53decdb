"""Which messages of a thread tell something, as against asking, agreeing or thanking."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from index.document import Person, Section
from index.text.markup import prose
from index.text.terms import Analyzer

# The name and time with which a stored message starts.
_BYLINE = re.compile(r"\A\*\*.*?\*\*(?: \([^()]*\))?: ?")
_SENTENCE_END = re.compile(r"(?<=[.!?？。])\s+|\n")
# Korean's interrogative endings, since chat often leaves the question mark out.
_ASKING_ENDING = re.compile(r"(?:나요|[ᆫ은는]가요?|까요?|냐)$")
_FIRST_PERSON = ("저", "나", "저희", "우리")
_ME_TOO = re.compile(
    r"^\W*(?:same|\+1)\b"
    r"|\b(?:i|me|we|us|mine)\b.*\b(?:too|as well|either|the same)\b(?! (?:many|much))"
    r"|\b(?:i|we)(?:['’]\w+| am| are)? also\b",
    re.IGNORECASE,
)


def message_body(message: Section) -> str:
    """Return what a message says, without its author and time."""
    return _BYLINE.sub("", message.text)


def asks(message: Section, analyzer: Analyzer) -> bool:
    """Whether any sentence of a message is a question."""
    return any(_is_question(s, analyzer.tokens(s)) for s in _sentences(message))


def find_answers(messages: Sequence[Section], topic: set[str], analyzer: Analyzer) -> list[Section]:
    """Return the most telling message of each person who answered in an exchange.

    A message tells as much as its statements add to the topic and to the messages before it.
    Whoever opened with a question answered nothing, and neither did anyone who told less than half
    as much as the one who told most.
    """
    asker = messages[0].author if asks(messages[0], analyzer) else None
    known, best = set(topic), dict[Person, tuple[int, Section]]()
    for message in messages:
        stated = _stated_words(message, analyzer)
        added = len(stated - known)
        known.update(analyzer.terms(message_body(message)).words)
        # One word, such as "thanks", states nothing.
        if message.author and message.author != asker and len(stated) > 1:
            earlier = best.get(message.author, (0, message))
            best[message.author] = max(earlier, (added, message), key=lambda pair: pair[0])
    most = max((added for added, _ in best.values()), default=0)
    answers = [message for added, message in best.values() if 2 * added > most]
    # An opening statement that drew a real answer reported a problem.
    return [message for message in answers if message is not messages[0]] or answers


def _stated_words(message: Section, analyzer: Analyzer) -> set[str]:
    """Return the words of a message's sentences, except of questions and of "me too"."""
    words: set[str] = set()
    for sentence in _sentences(message):
        tokens = analyzer.tokens(sentence)
        if not (_is_question(sentence, tokens) or _says_me_too(sentence, tokens)):
            words.update(analyzer.terms(sentence).words)
    return words


def _sentences(message: Section) -> list[str]:
    return _SENTENCE_END.split(prose(message_body(message)))


def _is_question(sentence: str, tokens: list[Any]) -> bool:
    endings = (token.form for token in tokens if token.tag == "EF")
    return bool(re.search(r"[?？]\W*$", sentence)) or any(map(_ASKING_ENDING.search, endings))


def _says_me_too(sentence: str, tokens: list[Any]) -> bool:
    """Whether the speaker only adds themselves: "저도 …", "Same here", "I see that too"."""
    pairs = pairwise(tokens)
    in_korean = any(a.tag == "NP" and a.form in _FIRST_PERSON and b.form == "도" for a, b in pairs)
    return in_korean or bool(_ME_TOO.search(sentence))
