"""Whom to ask about a topic: those who own it, answered about it or wrote about it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from agent.evidence import Evidence
from agent.tools.answerers import asks, find_answers, message_body
from agent.tools.observations import Observation, link
from agent.tools.people import NAMING_PEOPLE
from agent.tools.tool import Count, Tool, ToolContext
from index.document import Document, Person, Section
from index.people.directory import Colleague
from index.people.roles import roles_of
from index.search.hit import Hit
from index.search.scoring import RELEVANT
from index.text.terms import Analyzer, plain_words

# How many documents about a topic are read, of those found by search and of those found by title.
_MAX_DOCUMENTS = 30
# The most reasons that are shown for one person.
MAX_REASONS = 3


@dataclass(frozen=True, slots=True)
class Reason:
    """A document that shows that someone knows a topic. Its passage says what they did."""

    kind: Literal["role", "answered", "wrote"]
    hit: Hit
    # The document's score, divided among the people who share the credit for it.
    weight: float


@dataclass(frozen=True, slots=True)
class Expert:
    colleague: Colleague
    # The weightiest first.
    reasons: tuple[Reason, ...]


class ExpertsObservation(Observation):
    """The people to ask about a topic, each with the passages that show why."""

    experts: tuple[tuple[str, tuple[Evidence, ...]], ...]

    def render(self) -> str:
        lines = [f"{self.label}: Found {len(self.experts)} results."]
        for name, passages in self.experts:
            lines.append(f"\n{name}")
            lines += [f"[{e.key}] {link(e.hit)}: {e.hit.excerpt(300)}" for e in passages]
        return "\n".join(lines)


def find_experts(context: ToolContext) -> Tool:
    def run(topic: str, k: Count = 3) -> Observation:
        """Find whom to ask about a topic: who owns it, is assigned to it, or answered about it."""
        add = context.evidence_set.add
        experts = tuple(
            (expert.colleague.label, tuple(add(r.hit) for r in expert.reasons[:MAX_REASONS]))
            for expert in experts_on(context, topic)[:k]
        )
        return ExpertsObservation(
            tool="find_experts", status="ok" if experts else "empty", experts=experts
        )

    return Tool("find_experts", run, NAMING_PEOPLE)


def experts_on(context: ToolContext, topic: str) -> list[Expert]:
    """Return those who know a topic, the best first."""
    found = [hit for hit in context.view.search(topic, k=_MAX_DOCUMENTS) if hit.score >= RELEVANT]
    return rank_experts(context, topic, [*titled_hits(context, topic), *found])


def rank_experts(context: ToolContext, topic: str, hits: Iterable[Hit]) -> list[Expert]:
    """Return those whom these hits show to know their subject, the best first.

    A document counts once, by its first hit. Bots, deactivated accounts and names that fit
    several people are left out.
    """
    analyzer, seen = context.view.analyzer, set[str]()
    reasons = defaultdict[Colleague, dict[str, Reason]](dict)
    for hit in hits:
        if hit.id in seen or not (document := context.view.document(hit.id)):
            continue
        seen.add(hit.id)
        for person, reason in _credits(document, hit, topic, analyzer):
            if (colleague := context.people.directory.identify(person)) and not colleague.has_left:
                reasons[colleague].setdefault(hit.id, reason)
    experts = [
        Expert(colleague, tuple(sorted(own.values(), key=lambda reason: -reason.weight)))
        for colleague, own in reasons.items()
    ]
    return sorted(experts, key=lambda expert: -sum(reason.weight for reason in expert.reasons))


def titled_hits(context: ToolContext, topic: str) -> Iterator[Hit]:
    """Yield the pages and rows that give someone a role and have the topic in their title."""
    words, terms = plain_words(topic).split(), context.view.analyzer.terms
    ids = context.people.documents_titled(words)[:_MAX_DOCUMENTS] if words else []
    for document in filter(None, map(context.view.document, ids)):
        # The words must be the title's own, and not only letters of it: 로그 is not in 카탈로그.
        own = {*plain_words(document.title).split(), *terms(document.title).words}
        if own.issuperset(words) or own.issuperset(terms(topic).words or words):
            yield Hit.of(document, document.title)


def _credits(
    document: Document, hit: Hit, topic: str, analyzer: Analyzer
) -> Iterator[tuple[Person, Reason]]:
    """Yield those whom a document shows to know a topic. A person's first reason counts."""
    for role in sorted(roles_of(document), key=lambda role: len(role.names)):
        reason = Reason("role", Hit.of(document, role.text), hit.score / len(role.names))
        yield from ((Person(name), reason) for name in role.names)
    if document.is_discussion:
        yield from _answerers(document, hit, topic, analyzer)
    else:
        yield from _authors(document, hit)


def _authors(document: Document, hit: Hit) -> Iterator[tuple[Person, Reason]]:
    """Yield a document's authors, who count for less if it gives anyone a role."""
    sharing = len(document.authors) + sum(len(role.names) for role in roles_of(document))
    for author in document.authors:
        passage = f"Written by {author.name}: {hit.passage[hit.focus :]}"
        yield author, Reason("wrote", replace(hit, passage=passage, focus=0), hit.score / sharing)


def _answerers(
    document: Document, hit: Hit, topic: str, analyzer: Analyzer
) -> Iterator[tuple[Person, Reason]]:
    """Yield those who answered in a discussion, or in the matching part of a conversation."""
    words = set(analyzer.terms(topic).words)
    if document.kind == "conversation":
        messages = _exchange(document, hit, words, analyzer)
    else:
        messages = [section for section in document.sections if section.time or section.author]
    for message in find_answers(messages, words, analyzer) if messages else ():
        if message.author:
            kind: Literal["answered", "wrote"] = "wrote" if message is messages[0] else "answered"
            found = Hit.of(document, message.text, message.url)
            yield message.author, Reason(kind, found, hit.score)


def _exchange(
    conversation: Document, hit: Hit, topic: set[str], analyzer: Analyzer
) -> Sequence[Section]:
    """Return the unthreaded messages on a topic, and the one after each that asks something."""
    matched = [s for s in conversation.sections if s.text[:80] in hit.passage or s.url == hit.url]
    on_topic = [s for s in matched if topic.intersection(analyzer.terms(message_body(s)).words)]
    on_topic = on_topic or [s for s in matched if s.url == hit.url]
    return [
        message
        for before, message in zip((None, *matched), matched, strict=False)
        if message in on_topic or (before and before in on_topic and asks(before, analyzer))
    ]
