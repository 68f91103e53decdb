"""Who someone is, and what they work on."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count

from agent.evidence import Evidence
from agent.tools.databases import format_cells
from agent.tools.observations import Observation, link
from agent.tools.tool import Tool, ToolContext
from index.document import Document, Person
from index.filters import Filters
from index.links import parse_id, person_id
from index.people.directory import Colleague
from index.people.roles import roles_of
from index.search.hit import Hit

# The documents from which people can be known.
NAMING_PEOPLE = Filters(kinds=("person", "thread", "page", "row"))
_CHAT = Filters(kinds=("thread", "conversation"))
_WRITTEN_DOCUMENTS = Filters(kinds=("page", "row", "database", "file", "code"))
# How many recent messages, and how many recent pages, are shown with a profile.
_MAX_RECENT = 5
# The most people that are listed when a name fits several.
_MAX_NAMESAKES = 20
# The most rows and pages that are listed as assigned. Namesakes share this number.
_MAX_ASSIGNED = 20


@dataclass(frozen=True, slots=True)
class PersonSummary:
    """One person, with the rows and pages that name them as owner, assignee or the like."""

    name: str
    # None for someone who is not in Slack.
    profile: Evidence | None
    assigned: tuple[Evidence, ...]
    # How many more are assigned than are listed.
    unlisted: int
    # True where `name` is only what some documents say, and could be any of the people listed.
    is_unclear: bool = False


class PersonObservation(Observation):
    """The people whom a name fits, with recent messages and pages if it fits only one."""

    people: tuple[PersonSummary, ...] = ()
    messages: tuple[Evidence, ...] = ()
    pages: tuple[Evidence, ...] = ()

    @property
    def profiles(self) -> tuple[Evidence, ...]:
        return tuple(person.profile for person in self.people if person.profile)

    def render(self) -> str:
        found = sum(not person.is_unclear for person in self.people)
        advice = " Several people match; ask again with a full name or id." if found > 1 else ""
        lines = [f"{self.label}: Found {found} results.{advice}"]
        for person in self.people:
            if e := person.profile:
                lines.append(f"\n[{e.key}] {link(e.hit)}\n{e.hit.passage}")
            else:
                note = "could be any of them" if person.is_unclear else "no Slack profile"
                lines.append(f"\n{person.name} ({note})")
            lines += ["\nAssigned or owned:"] if person.assigned else []
            lines += [f"[{e.key}] {link(e.hit)}: {e.hit.passage}" for e in person.assigned]
            lines += [f"and {person.unlisted} more"] if person.unlisted else []
        for heading, items in (("Recent messages", self.messages), ("Pages edited", self.pages)):
            lines += [f"\n{heading}:"] if items else []
            lines += [f"[{e.key}] {link(e.hit)}: {e.hit.preview}" for e in items]
        return "\n".join(lines)


def get_person(context: ToolContext) -> Tool:
    def run(name: str) -> Observation:
        """Look up a colleague by any of their names, a handle, a mention or "me": profile, the
        rows and pages assigned to them, channels, recent work."""
        found = context.people.find(name)[:_MAX_NAMESAKES]
        if not found:
            return PersonObservation(tool="get_person", status="empty")
        if len(found) == 1:
            return _describe_person(context, found[0])
        limit = _MAX_ASSIGNED // len(found)
        people = [_summarise(context, colleague, limit) for colleague in found]
        for shared in context.people.directory.names_shared_by(found):
            assigned, unlisted = _assigned(context, [shared], limit)
            people += [PersonSummary(shared, None, assigned, unlisted, True)] if assigned else []
        return PersonObservation(tool="get_person", people=tuple(people))

    return Tool("get_person", run, NAMING_PEOPLE)


def _describe_person(context: ToolContext, colleague: Colleague) -> PersonObservation:
    """Return one person's summary, with their channels, recent messages and recent pages."""
    view, add, keys = context.view, context.evidence_set.add, colleague.author_keys
    their_chat = replace(_CHAT, authors=keys)
    channels = ", ".join(f"#{name}" for name in view.channels(their_chat)[:20])
    summary = _summarise(context, colleague, _MAX_ASSIGNED, channels)
    messages = [
        (section.time or document.last_edited_time, Hit.of(document, section.text, section.url))
        for document in view.newest(their_chat, 4 * _MAX_RECENT)
        for section in document.sections
        if section.author and section.author.id in keys
    ]
    messages.sort(key=lambda pair: pair[0], reverse=True)
    pages = view.newest(replace(_WRITTEN_DOCUMENTS, authors=keys), _MAX_RECENT)
    return PersonObservation(
        tool="get_person",
        people=(summary,),
        messages=tuple(add(hit) for _, hit in messages[:_MAX_RECENT]),
        pages=tuple(add(Hit.of(page, f"Edited by {colleague.name}.")) for page in pages),
    )


def _summarise(
    context: ToolContext, colleague: Colleague, limit: int, channels: str = ""
) -> PersonSummary:
    profile = None
    if colleague.profile and (document := context.view.document(person_id(colleague.slack_id))):
        text = f"Id: {colleague.slack_id}\n{document.body}"
        text += f"\nWrites in: {channels}" if channels else ""
        profile = context.evidence_set.add(Hit.of(document, text))
    identify = context.people.directory.identify
    names = {p.name for p in colleague.recorded_as if identify(Person(p.name)) is colleague}
    return PersonSummary(colleague.label, profile, *_assigned(context, names, limit))


def _assigned(
    context: ToolContext, names: Collection[str], limit: int
) -> tuple[tuple[Evidence, ...], int]:
    """Return the newest rows and pages that give these names a role, and how many more do."""
    ids = context.people.documents_naming(names)
    # Services take turns, so that someone's many pull requests do not crowd out their other work.
    turns = defaultdict[object, Iterator[int]](count)
    ids.sort(key=lambda id: next(turns[parse_id(id).service]))
    documents = sorted(
        filter(None, map(context.view.document, ids[:limit])), key=lambda d: d.kind != "row"
    )
    listed = tuple(context.evidence_set.add(Hit.of(d, _properties_text(d))) for d in documents)
    return listed, len(ids) - len(listed)


def _properties_text(document: Document) -> str:
    return format_cells(document) or "; ".join(role.text for role in roles_of(document))
