"""Telling by grammar alone whether a question is about a colleague, or asks for one.

The words in this module are function words: pronouns, question words and prepositions.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from agent.tools.tool import ToolContext
from index.people.labels import PEOPLE_LABEL
from index.people.mentions import Mention
from index.text.terms import Analyzer

_WHAT = {"뭐", "무엇", "무슨", "어떤", "어느", "what", "which"}
# Question words that ask for a circumstance, which no profile gives.
_CIRCUMSTANCE = {"언제", "어디", "왜", "몇", "얼마", "얼마나", "when", "where", "why", "how"}
_NOUN_TAGS = ("NNG", "NNP", "SL", "SN", "XPN", "XR")
_WHO_AM_I = re.compile(r"who am i\W*|(?:나|내|저|제)[는가]? ?누구\w*\W*", re.IGNORECASE)
_WHO = re.compile(r"\bwhom?\b", re.IGNORECASE)
# "Whom do I ask …": the asker is the subject, and the person wanted is the object.
_WHOM = re.compile(r"\bwhom? (?:\w+ (?:i|we)|to|(?:i|we) \w+)\b", re.IGNORECASE)
_TOPIC_AFTER_PREPOSITION = re.compile(
    r"whom?(?:['’]s| is| are)?+ \w.*? (?:about|regarding|for|with|of|on) (.+)", re.IGNORECASE
)
_TOPIC_AFTER_VERB = re.compile(r"whom?(?:['’]s| \w+) (.+)", re.IGNORECASE)
_PERSON_NOUNS = ("분", "사람")


@dataclass(frozen=True, slots=True)
class PersonQuestion:
    """A question such as "Who is Jun?" or "길동 님이 맡은 일이 뭐예요?"."""

    name: str
    # The question's other nouns. It may be about them more than about the person.
    nouns: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class ExpertQuestion:
    """A question whose answer is a person who has to do with a topic."""

    topic: str
    # True for whom to turn to or who owns it. False for any other "who", such as who approves
    # something, which a passage may answer better.
    wants_contact: bool


def read_person_question(context: ToolContext, question: str) -> PersonQuestion | None:
    """Return the colleague whom a question is about, if it asks who they are or what they do."""
    if _WHO_AM_I.fullmatch(question):
        return PersonQuestion("me") if context.viewer.user else None
    analyzer = context.view.analyzer
    tokens = analyzer.tokens(question)
    words = {*(token.form for token in tokens), *re.findall("[a-z]+", question.lower())}
    is_who = bool(words & {"누구", "who"})
    if not is_who and (words & _CIRCUMSTANCE or _asks_manner_or_past(tokens, words)):
        return None
    for mention in context.people.mentions(question):
        if _asks_who_it_is(question, mention, tokens):
            return PersonQuestion(question[mention.start : mention.titled_end])
        if mention.is_certain and not is_who:
            nouns = _other_nouns(question, mention, tokens, analyzer)
            if words & _WHAT or not nouns or not _asks_yes_or_no(question, mention, tokens):
                return PersonQuestion(question[mention.start : mention.end], nouns)
    return None


def read_expert_question(question: str, analyzer: Analyzer) -> ExpertQuestion | None:
    """Return the topic of a question that asks for a person."""
    tokens = analyzer.tokens(question)
    asked = _read_korean(question, tokens) if tokens else _read_english(question)
    return asked if asked and analyzer.terms(asked.topic).words else None


def _asks_who_it_is(question: str, mention: Mention, tokens: list[Any]) -> bool:
    before, after = question[: mention.start].lower(), question[mention.titled_end :]
    if re.search(r"\bwho(?:['’]s| is| was) $", before):
        return not re.match(r"['’]s| \w", after)
    if re.search(r"\bwho $", before):
        return bool(re.match(r" is\b", after))
    # Past its particles and adverbs comes 누구, as the predicate.
    rest = [t for t in tokens if t.start >= mention.titled_end and t.tag[0] not in "JXM"]
    is_predicate = len(rest) == 1 or (len(rest) > 1 and rest[1].tag[0] in "VES")
    return is_predicate and rest[0].form == "누구" and not _is_marked(rest[0], tokens, "JK")


def _is_marked(token: Any, tokens: list[Any], tag: str) -> bool:
    """Whether the token that follows has this tag."""
    return any(a is token and b.tag.startswith(tag) for a, b in pairwise(tokens))


def _asks_manner_or_past(tokens: list[Any], words: set[str]) -> bool:
    """Whether it asks how, or about an event. "어떻게 되나요" is a polite "what is"."""
    forms = [token.form for token in tokens if token.tag[0] != "E"]
    asks_how = any(a in ("어떻", "어떻게") and b != "되" for a, b in pairwise([*forms, ""]))
    is_past = any(a.form == "었" and b.tag == "EF" for a, b in pairwise(tokens))
    return asks_how or is_past or "did" in words


def _asks_yes_or_no(question: str, mention: Mention, tokens: list[Any]) -> bool:
    """Whether a question with no "what" is neither a request nor a bare phrase."""
    if not tokens:
        auxiliary = r"\b(?:is|was|does|has|can|will|should)(?: i| we)?(?: \w+)?? $"
        return bool(re.search(auxiliary, question[: mention.start], re.IGNORECASE))
    is_request = any(token.form in ("주", "있", "어떻", "어떻게") for token in tokens)
    return question.endswith("?") and any(t.tag == "EF" for t in tokens) and not is_request


def _other_nouns(
    question: str, mention: Mention, tokens: list[Any], analyzer: Analyzer
) -> frozenset[str]:
    """Return the search terms of the nouns outside a mention. In English, any word may be one."""
    if not tokens:
        rest = f"{question[: mention.start]} {question[mention.end :]}"
    else:
        outside = (t for t in tokens if not mention.start <= t.start < mention.end)
        rest = " ".join(t.form for t in outside if t.tag in _NOUN_TAGS and len(t.form) > 1)
    return frozenset(analyzer.terms(rest).words)


def _read_english(question: str) -> ExpertQuestion | None:
    if not (who := _WHO.search(question)):
        return None
    clause = re.split(r"[?!\n]|\.(?:\s|$)", question[who.start() :])[0]
    whom = _WHOM.match(clause)
    if found := _TOPIC_AFTER_PREPOSITION.match(clause):
        # A verb with a preposition, "knows about" or "is in charge of", also asks for a contact.
        is_title = re.match(r"who(?:['’]s| is| are) (?:the|our|an?) \w+ of ", clause, re.IGNORECASE)
        topic, wants_contact = found[1], not is_title
    elif whom:
        # "For parking, whom do I ask?" has its topic first.
        topic, wants_contact = question[: who.start()] or clause[whom.end() :], True
    elif found := _TOPIC_AFTER_VERB.match(clause):
        topic, wants_contact = found[1], False
    else:
        return None
    topic = re.sub(r"(?i)^(?:for |about )?(?:the |our |an? )?", "", topic.strip(" ,.?"))
    return ExpertQuestion(topic, wants_contact)


def _read_korean(question: str, tokens: list[Any]) -> ExpertQuestion | None:
    who = next((t for n, t in enumerate(tokens) if _is_wanted_person(tokens, n)), None)
    if who is None:
        return None
    is_recipient = _is_marked(who, tokens, "JKB")
    nouns: list[Any] = []
    has_role = False
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        # "X 관련", "X에 대해" and "X에 관해" say "about X", which is the whole topic.
        if nouns and token.form in ("관련", "대하", "관하"):
            return ExpertQuestion(_join(question, nouns), True)
        if token.tag in _NOUN_TAGS and PEOPLE_LABEL.fullmatch(token.form):
            has_role = True
        elif token.sent_position == who.sent_position and token.tag in _NOUN_TAGS:
            # A noun before 하다 is the verb's, and one after the person wanted is not the topic.
            is_verb = following is not None and following.tag in ("XSV", "XSA")
            if not is_verb and not (is_recipient and nouns and token.start > who.start):
                nouns.append(token)
    # In "주차 문의는 누구에게 하나요", the last noun belongs to the verb too.
    verb = next((t.form for t in tokens if t.start > who.start and t.tag[0] in "VN"), "")
    if is_recipient and len(nouns) > 1 and verb in ("하", "드리"):
        nouns.pop()
    wants_contact = is_recipient or has_role or who.form in _PERSON_NOUNS
    return ExpertQuestion(_join(question, nouns), wants_contact)


def _is_wanted_person(tokens: list[Any], position: int) -> bool:
    """Whether a token is "who", "which person", "someone who …" or a role with no name given."""
    token, before = tokens[position], tokens[position - 1] if position else None
    if token.form == "누구":
        # 누구나 and 누구든 mean "anyone".
        return not any(t.form.startswith(("나", "든")) for t in tokens[position + 1 :][:1])
    if token.form in _PERSON_NOUNS:
        # "잘 아는 사람" asks for a person, where a bare "아시는 분" is a way of asking anything.
        is_described = position > 2 and any(t.form == "잘" for t in tokens[:position][-4:])
        return before is not None and (before.form == "어느" or is_described)
    is_last_noun = not any(t.tag[0] in "NM" or t.tag == "XSV" for t in tokens[position + 1 :])
    return is_last_noun and bool(PEOPLE_LABEL.fullmatch(token.form))


def _join(question: str, nouns: list[Any]) -> str:
    """Return the nouns as the question writes them, with a space wherever they are apart."""
    pieces = [question[noun.start : noun.end] for noun in nouns[:1]]
    for before, noun in pairwise(nouns):
        gap = question[before.end : noun.start]
        pieces += [gap if gap in ("", "-") else " ", question[noun.start : noun.end]]
    return "".join(pieces)
