"""Answers about people that need no model: who someone is, and whom to ask."""

from collections.abc import Sequence

from agent.answering.citations import CitedSources, plain
from agent.evidence import Evidence
from agent.run.question_run import QuestionRun
from agent.tools.experts import MAX_REASONS, Expert, Reason, rank_experts
from agent.tools.people import PersonObservation, PersonSummary
from index.document import Person
from index.search.hit import Hit
from index.search.scoring import RELEVANT
from index.text.language import Language, Translations

# The most people that an answer suggests asking.
_MAX_SUGGESTED = 2
_NAMESAKES = Translations(
    en="Several people have this name.", ko="같은 이름의 동료가 여러 명입니다."
)
_UNCLEAR = Translations(
    en="These say only “{}”, which could be any of them:",
    ko="“{}”(으)로만 적혀 있어 어느 분인지 알 수 없는 항목:",
)
_ASSIGNED = Translations(en="Assigned or owned:", ko="맡은 일과 문서:")
_EDITED = Translations(en="Recently edited:", ko="최근 편집한 문서:")
_MORE = Translations(en="and {} more", ko="외 {}개")
_ASK = Translations(
    en="Ask **{name}** about “{topic}”.", ko="“{topic}” 문의는 **{name}** 님에게 해 보세요."
)
_ALSO_ASK = Translations(
    en="You could also ask **{name}**.", ko="**{name}** 님에게 물어볼 수도 있습니다."
)
_REASONS = {
    "answered": Translations(en="Answered in {}", ko="답변한 글: {}"),
    "wrote": Translations(en="Wrote {}", ko="작성한 글: {}"),
}


def format_people(found: PersonObservation, language: Language, sources: CitedSources) -> list[str]:
    """Return the paragraphs that say who each person is and what is assigned to them."""
    parts = [_NAMESAKES[language]] if len(found.people) > 1 else []
    for person in found.people:
        parts += _format_person(person, language, sources)
    if edited := [e.hit for e in found.pages if not sources.has(e.hit.id)]:
        lines = (f"- **{plain(hit.title)}** {sources.cite(hit)}" for hit in edited)
        parts += [_EDITED[language], "\n".join(lines)]
    return parts


def format_experts(
    run: QuestionRun, topic: str, experts: Sequence[Expert], sources: CitedSources
) -> list[str]:
    """Return the paragraphs that name whom to ask about a topic, each with the reasons."""
    parts: list[str] = []
    for expert in experts[:_MAX_SUGGESTED]:
        name = plain(expert.colleague.name_in(run.language))
        parts.append(
            (_ALSO_ASK if parts else _ASK)[run.language].format(name=name, topic=plain(topic))
        )
        lines = []
        for reason in expert.reasons[:MAX_REASONS]:
            cited = sources.cite(run.context.evidence_set.add(reason.hit).hit)
            lines.append(f"- {_format_reason(reason, run.language)} {cited}")
        parts.append("\n".join(lines))
    return parts


def suggest_people(run: QuestionRun, near: Sequence[Hit]) -> tuple[Person, ...]:
    """Return whom to ask about a question that has no answer, if anyone knows its subject.

    Being near is no proof of that. A hit counts if it is relevant, or if the question has every
    word of its title.
    """
    terms = run.context.view.analyzer.terms
    asked = set(terms(run.question).words)

    def is_on_subject(hit: Hit) -> bool:
        title = set(terms(hit.title).words)
        return hit.score >= RELEVANT or (bool(title) and title <= asked)

    experts = rank_experts(run.context, run.question, filter(is_on_subject, near))
    others = (e.colleague for e in experts if e.colleague.slack_id != run.context.viewer.user)
    return tuple(Person(who.name, who.slack_id) for who in others)[:_MAX_SUGGESTED]


def _format_person(person: PersonSummary, language: Language, sources: CitedSources) -> list[str]:
    def row(evidence: Evidence) -> str:
        hit = evidence.hit
        return f"- **{plain(hit.title)}** ({plain(hit.readable)}) {sources.cite(hit)}"

    name = plain(person.name)
    parts = [_UNCLEAR[language].format(name) if person.is_unclear else f"**{name}**"]
    if person.profile:
        # The first line is the Slack id, which only a model needs.
        details = filter(None, person.profile.hit.passage.splitlines()[1:])
        parts[0] += f" {sources.cite(person.profile.hit)}"
        parts.append("\n".join(f"- {plain(line)}" for line in details))
    if person.assigned:
        more = [f"- {_MORE[language].format(person.unlisted)}"] if person.unlisted else []
        parts += [] if person.is_unclear else [_ASSIGNED[language]]
        parts.append("\n".join((*map(row, person.assigned), *more)))
    return list(filter(None, parts))


def _format_reason(reason: Reason, language: Language) -> str:
    title = f"**{plain(reason.hit.title)}**"
    if reason.kind == "role":
        return f"{title} ({plain(reason.hit.passage)})"
    return _REASONS[reason.kind][language].format(title)
