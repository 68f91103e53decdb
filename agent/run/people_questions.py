"""Telling by grammar alone whether a question is about a colleague, or asks for one.

The words in this module are those of grammar: pronouns, question words, prepositions, auxiliaries.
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
# A "who" that asks, unlike that of "people who …".
_WHO = re.compile(r"(?:^|[^\w\s] *|\b(?:and|so|me|know|anyone|someone) )(whom?)\b", re.IGNORECASE)
# "Whom do I ask …": the asker is the subject, and the person wanted is the object.
_WHOM = re.compile(r"\bwhom? (?:\w+ (?:i|we)|to|(?:i|we) \w+)\b", re.IGNORECASE)
_TOPIC_AFTER_PREPOSITION = re.compile(
    r"whom?(?:['’]s| is| are)?+ \w.*? (about|regarding|for|with|of|on) (.+)", re.IGNORECASE
)
_TOPIC_AFTER_VERB = re.compile(r"whom?(['’]s| \w+) (.+)", re.IGNORECASE)
_ABOUT = ("관련", "대하", "관하", "about", "regarding", "with")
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
    # Whether the topic comes from a situation: "I have the flu. Whom do I tell?".
    is_situation: bool = False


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
        if not is_who and _is_subject(question, mention, tokens):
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
        return not re.match(r"['’]s| (?!from |in |on |at )\w", after)
    if re.search(r"\bwho $", before):
        return bool(re.match(r" is\b", after))
    # Past its particles and adverbs comes 누구, as the predicate.
    rest = [t for t in tokens if t.start >= mention.titled_end and t.tag[0] not in "JXM"]
    is_predicate = len(rest) == 1 or (len(rest) > 1 and rest[1].tag[0] in "VES")
    return is_predicate and rest[0].form == "누구" and not _is_marked(rest[0], tokens, "JK")


def _is_subject(question: str, mention: Mention, tokens: list[Any]) -> bool:
    """Whether a mention is surely a name, and the question is about that person."""
    before, after = question[: mention.start].lower(), question[mention.end :]
    if not tokens:
        # Where English is typed in lower case, only its place in the sentence shows a name.
        in_place = re.search(r"(?:\bis|['’]s) \0 \w+ing\b|\bdoes \0|\0['’]s", f"{before}\0{after}")
        return (mention.is_certain or bool(in_place)) and not re.search(r"\bI\b", after)
    # Someone marked with 한테 only receives something, unless a clause says what: "… 배정된 일".
    rest = [token for token in tokens if token.start >= mention.end]
    is_recipient = bool(rest) and rest[0].tag == "JKB" and rest[0].form != "에"
    if is_recipient and not any(token.tag == "ETM" for token in rest):
        return False
    return mention.is_certain or not (before + after).strip(" ?")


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
    opening = question[: who.start(1)].strip(" ,.")
    clause = re.split(r"[?!\n]|\.(?:\s|$)", question[who.start(1) :])[0]
    whom, is_situation = _WHOM.match(clause), False
    if found := _TOPIC_AFTER_PREPOSITION.match(clause):
        # "Who is in charge of X" asks for a contact, and "Who is the CEO of X" for a fact.
        title = re.match(r"who(?:['’]s| is| are) (?:(?:the|our|an?) (\w+) of )?", clause, re.I)
        is_role = title is not None and (not title[1] or PEOPLE_LABEL.fullmatch(title[1]))
        topic, wants_contact = found[2], whom or is_role or found[1] in _ABOUT
    elif whom:
        # "For parking, whom do I ask?" has its topic first.
        topic, wants_contact = opening or clause[whom.end() :], True
        is_situation = not re.match("for |about ", opening, re.IGNORECASE)
    elif found := _TOPIC_AFTER_VERB.match(clause):
        # A verb asks for a contact if it makes a role's name: owns, owner.
        topic, wants_contact = found[2], bool(PEOPLE_LABEL.fullmatch(f"{found[1].strip(' s')}er"))
    else:
        return None
    topic = re.sub(r"(?i)^(?:for |about )?(?:the |our |an? )?", "", topic.strip())
    return ExpertQuestion(topic, bool(wants_contact), is_situation)


def _read_korean(question: str, tokens: list[Any]) -> ExpertQuestion | None:
    who = next((t for n, t in enumerate(tokens) if _is_wanted_person(tokens, n)), None)
    if who is None:
        return None
    is_recipient = _is_marked(who, tokens, "JKB")
    nouns = _topic_nouns(question, tokens)
    # The topic stands in the clause that asks, or else in the situation that leads up to it.
    endings = (t.end for t in tokens if t.tag in ("EP", "EC", "EF") and t.end <= who.start)
    clause_start = max(endings, default=0)
    earlier = [noun for noun in nouns if noun.start < who.start]
    own = [noun for noun in earlier if noun.start >= clause_start]
    later = [n for n in nouns if n.start > who.start and n.sent_position == who.sent_position]
    # "X 관련", "X에 대해" and "X에 관해" say "about X", which is the whole topic.
    about = next((t for t in tokens if t.form in _ABOUT and t.start < who.start), None)
    if about and (named := [noun for noun in own or earlier if noun.start < about.start]):
        return ExpertQuestion(_join(question, named), True)
    # In "주차 문의는 누구에게 하나요", the last noun belongs to the verb.
    verb = next((t.form for t in tokens if t.start > who.start and t.tag[0] in "VN"), "")
    if is_recipient and len(own) > 1 and verb in ("하", "드리"):
        own.pop()
    has_role = any(PEOPLE_LABEL.fullmatch(token.form) for token in tokens)
    # In "결제 모듈 전문가가 누구예요", the last noun is the person.
    is_head = len(own) > 1 and not question[own[-1].end : who.start].strip("은는이가 ")
    if is_head and _is_marked(who, tokens, "VCP") and not has_role:
        own.pop()
    topic = (own or earlier or later) if is_recipient else (own + later or earlier)
    wants_contact = is_recipient or has_role or who.form in _PERSON_NOUNS
    return ExpertQuestion(_join(question, topic), wants_contact, topic is earlier)


def _topic_nouns(question: str, tokens: list[Any]) -> list[Any]:
    """Return the nouns, except names of roles and those that make a verb with 하다."""
    return [
        token
        for token, following in zip(tokens, [*tokens[1:], None], strict=True)
        if token.tag in _NOUN_TAGS
        and not PEOPLE_LABEL.fullmatch(token.form)
        and not (following and following.tag in ("XSV", "XSA"))
        # Kiwi can take the verb of "아는 사람" for a noun.
        and not question.startswith("아는 ", token.start)
    ]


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
