"""Who someone is, and who knows about a topic."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from agent.evidence import Evidence
from agent.tools.observations import Observation, link
from agent.tools.tool import Count, Tool, ToolContext
from index.document import Document, Person
from index.errors import SunbaeError
from index.filters import Filters
from index.profile import AccountStatus, Profile
from index.search.hit import Hit
from index.search.scoring import RELEVANT
from index.text.terms import fold

PEOPLE = Filters(kinds=("person",))
_CHAT = Filters(kinds=("thread", "conversation"))
_WRITTEN_DOCUMENTS = Filters(kinds=("page", "row", "file"))
_WHO_IS = re.compile(
    r"who(?:['’]s| is| am) (.{1,60}?)[?.]?|(.{1,30}?)[은는이가]? ?누구.{0,5}", re.IGNORECASE
)
# How many recent messages, and how many recent pages, are shown with a profile.
_MAX_RECENT = 5
# The most profiles that are listed when a name matches several people.
_MAX_NAMESAKES = 20
# The weight of a thread's first author, against 1 for the others. Whoever opens a thread is usually
# asking, which says little about what they know.
_ASKER_WEIGHT = 0.25


class PersonObservation(Observation):
    """The profiles that match a name, with recent messages and pages if only one matches."""

    profiles: tuple[Evidence, ...] = ()
    messages: tuple[Evidence, ...] = ()
    pages: tuple[Evidence, ...] = ()

    def render(self) -> str:
        count = len(self.profiles)
        advice = " Several people match; ask again with a handle or id." if count > 1 else ""
        lines = [f"{self.label}: Found {count} results.{advice}"]
        lines += [f"\n[{e.key}] {link(e.hit)}\n{e.hit.passage}" for e in self.profiles]
        for heading, items in (("Recent messages", self.messages), ("Pages edited", self.pages)):
            lines += [f"\n{heading}:"] if items else []
            lines += [f"[{e.key}] {link(e.hit)}: {e.hit.preview}" for e in items]
        return "\n".join(lines)


class ExpertsObservation(Observation):
    """The people to ask about a topic, each with the passages that they wrote about it."""

    experts: tuple[tuple[str, tuple[Evidence, ...]], ...]

    def render(self) -> str:
        lines = [f"{self.label}: Found {len(self.experts)} results."]
        for name, passages in self.experts:
            lines.append(f"\n{name}")
            lines += [f"[{e.key}] {link(e.hit)}: {e.hit.excerpt(300)}" for e in passages]
        return "\n".join(lines)


def get_person(context: ToolContext) -> Tool:
    def run(name: str) -> Observation:
        """Look up a colleague by name, handle, mention or "me": profile, channels, recent work."""
        found = matching_people(context, name)[:_MAX_NAMESAKES]
        if len(found) != 1:
            profiles = tuple(context.evidence_set.add(Hit.of(p, _profile_text(p))) for p in found)
            status = "ok" if found else "empty"
            return PersonObservation(tool="get_person", status=status, profiles=profiles)
        return _describe_person(context, found[0])

    return Tool("get_person", run, PEOPLE)


def find_experts(context: ToolContext) -> Tool:
    def run(topic: str, k: Count = 3) -> Observation:
        """Find whom to ask about a topic: who wrote and answered about it."""
        hits = context.view.search(topic, k=30)
        hits = [hit for hit in hits if hit.score >= max(RELEVANT, hits[0].score * 0.6)]
        best = rank_authors(context, hits)[:k]
        experts = tuple(
            (who.name, tuple(map(context.evidence_set.add, passages[:3]))) for who, passages in best
        )
        return ExpertsObservation(
            tool="find_experts", status="ok" if best else "empty", experts=experts
        )

    return Tool("find_experts", run, Filters(kinds=("person", "thread", "page")))


def rank_authors(context: ToolContext, hits: Iterable[Hit]) -> list[tuple[Person, list[Hit]]]:
    """Return the hits' authors, each with the passages that they wrote.

    They are ranked by the weighted sum of their hits' scores. Bots and deactivated accounts are
    left out.
    """
    weights: defaultdict[Person, float] = defaultdict(float)
    passages: defaultdict[Person, list[Hit]] = defaultdict(list)
    profiles = {p.authors[0].id: p for p in context.view.documents(PEOPLE) if p.authors}
    for hit in hits:
        document = context.document(hit.id)
        for person, weight, passage in _contributions(document, hit) if document else ():
            profile = profiles.get(person.id) or _unique_profile_by_name(profiles, person)
            if person.id.startswith("B") or (profile and _has_left(profile)):
                continue
            who = Person(profile.title, profile.authors[0].id) if profile else Person(person.name)
            weights[who] += weight * hit.score
            passages[who].append(passage)
    return [(who, passages[who]) for who in sorted(weights, key=lambda who: -weights[who])]


def matching_people(context: ToolContext, name: str) -> list[Document]:
    """Return the profiles that match a name best.

    An id beats a handle, a handle beats a full name, and a full name beats a part of a name.
    """
    wanted = _fold(name.strip("<> ").split("|")[0].lstrip("@"))
    if wanted in ("me", "myself", "i", "나", "저"):
        if context.viewer.user is None:
            raise SunbaeError("It is not known who asks; on the command line, pass --as.")
        wanted = _fold(context.viewer.user)
    wanted = re.sub(r"(?<=..)\s?(님|씨)$", "", wanted)
    people = list(context.view.documents(PEOPLE))
    ranks = [_name_match_rank(person, wanted, name.startswith("@")) for person in people]
    best = max(ranks, default=0)
    return [person for person, rank in zip(people, ranks, strict=True) if rank == best > 0]


def person_asked_about(context: ToolContext, question: str) -> str | None:
    """Return the name in "Who is Jun?" or "민아 님이 누구예요?", if it is a colleague's."""
    match = _WHO_IS.fullmatch(question)
    name = match and (match[1] or match[2])
    with suppress(SunbaeError):
        if name and matching_people(context, name):
            return name
    return None


def _name_match_rank(profile: Document, wanted: str, is_handle: bool) -> int:
    """Return 4 for a match by id, 3 by handle, 2 by full name, 1 by part of a name, or else 0."""
    fields = Profile.of(profile)
    handle = _fold(fields.handle)
    names = [n for n in (_fold(profile.title), _fold(fields.display_name), handle) if n]
    if wanted in (_fold(author.id) for author in profile.authors):
        return 4
    if is_handle and wanted == handle:
        return 3
    if wanted == _fold(profile.title) and (" " in wanted or not wanted.isascii()):
        return 2
    parts = {part for name in names for part in re.findall(r"\w+", name)}
    # A Korean given name follows the family name without a space.
    parts |= {part[1:] for part in parts if len(part) > 2 and not part.isascii()}
    words = re.findall(r"\w+", wanted)
    return int(bool(words) and parts.issuperset(words))


def _describe_person(context: ToolContext, profile: Document) -> PersonObservation:
    """Return one person's profile, with their channels, recent messages and recent pages."""
    view, add = context.view, context.evidence_set.add
    ids = tuple(author.id for author in profile.authors)
    their_chat = replace(_CHAT, authors=ids)
    channels = ", ".join(f"#{name}" for name in view.channels(their_chat)[:20])
    messages = [
        (section.time or document.last_edited_time, Hit.of(document, section.text, section.url))
        for document in view.newest(their_chat, 4 * _MAX_RECENT)
        for section in document.sections
        if section.author and section.author.id in ids
    ]
    messages.sort(key=lambda pair: pair[0], reverse=True)
    # Notion has its own user ids, so match its pages by name, unless the name is ambiguous.
    names = (profile.title,) if len(matching_people(context, profile.title)) == 1 else ()
    pages = view.newest(replace(_WRITTEN_DOCUMENTS, authors=(*ids, *names)), _MAX_RECENT)
    text = _profile_text(profile) + (f"\nWrites in: {channels}" if channels else "")
    return PersonObservation(
        tool="get_person",
        profiles=(add(Hit.of(profile, text)),),
        messages=tuple(add(hit) for _, hit in messages[:_MAX_RECENT]),
        pages=tuple(add(Hit.of(page, f"Edited by {profile.title}.")) for page in pages),
    )


def _contributions(document: Document, hit: Hit) -> list[tuple[Person, float, Hit]]:
    """Return each author of a hit, with their weight and the passage that they wrote."""
    if document.kind not in _CHAT.kinds:
        return [
            (
                author,
                1.0,
                replace(
                    hit, passage=f"Written by {author.name}: {hit.passage[hit.focus :]}", focus=0
                ),
            )
            for author in document.authors
        ]
    # In a long conversation, count only those who wrote in the part that matched.
    spoken = [s for s in document.sections if s.text[:80] in hit.passage or s.url == hit.url]
    longest = {s.author: s for s in sorted(spoken, key=lambda s: len(s.text)) if s.author}
    asker = document.sections[0].author if len(document.authors) > 1 else None
    return [
        (author, _ASKER_WEIGHT if author == asker else 1.0, Hit.of(document, s.text, s.url))
        for author, s in longest.items()
    ]


def _unique_profile_by_name(profiles: dict[str, Document], person: Person) -> Document | None:
    named = [profile for profile in profiles.values() if profile.title == person.name]
    return named[0] if len(named) == 1 else None


def _has_left(profile: Document) -> bool:
    return AccountStatus.DEACTIVATED in Profile.of(profile).statuses


def _profile_text(profile: Document) -> str:
    return "\n".join((*(f"Id: {author.id}" for author in profile.authors), profile.body))


def _fold(text: str) -> str:
    return fold(text).strip()
