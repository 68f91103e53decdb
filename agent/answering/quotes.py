"""Answers that need no model: the best passages, quoted, or "not found"."""

import math
from dataclasses import replace
from typing import Any

from agent.answer import Answer, Mode
from agent.answering.citations import CitedSources, plain
from agent.answering.excerpts import excerpt
from agent.answering.people import format_experts, format_people, suggest_people
from agent.answering.supports import with_supports
from agent.run.people_questions import read_expert_question
from agent.run.question_run import QuestionRun
from agent.tools.databases import QueryObservation
from agent.tools.experts import experts_on, titled_hits
from index.search.hit import Hit
from index.search.scoring import NEAR, RELEVANT
from index.text.language import Language, Translations

# The most passages that are quoted, and the most documents that "not found" suggests.
_MAX_QUOTES = 3
# A further hit is quoted only if its odds are at least half the best one's: a rival, not padding.
_TIE = math.log(2)
_NO_TEXT = Translations(en="_This page has no text._", ko="_이 페이지에는 본문이 없습니다._")
_ROW_COUNT = Translations(
    en="**{count}** of the {total} rows in {database} have {conditions}.",
    ko="{database}의 {total}개 항목 중 {conditions}에 해당하는 것은 **{count}개**입니다.",
)
_MORE_ROWS = Translations(en="and {} more", ko="외 {}개")
_QUOTES_FOLLOW = Translations(
    en="These are quotes from the passages that match best.",
    ko="가장 관련 있는 부분을 그대로 인용합니다.",
)
_NOT_FOUND = Translations(
    en="Not found. Searched for {}.", ko="답을 찾지 못했습니다. 검색한 내용: {}"
)
_SEARCHED_AS = Translations(en="_Searched for {}._", ko="_이렇게 고쳐 검색했습니다: {}_")
_CORRECTION = Translations(en="“{indexed}” in place of “{typed}”", ko="“{typed}” → “{indexed}”")
STOPPED = Translations(en="Stopped.", ko="중단했습니다.")


def quote(run: QuestionRun, notice: str | None = None, min_score: float = RELEVANT) -> Answer:
    """Return an answer that quotes the best passage, or "not found" if none is good enough.

    A question about a person gets their profile and work, one that asks for a person gets whom to
    ask, and one that names a database's value gets its rows. A plan whose searches found nothing
    quotes what its other tools looked up. `notice` says why there is no model's answer.
    """
    sources = CitedSources()
    parts = _write_paragraphs(run, min_score, sources)
    if not parts:
        return replace(not_found(run, "quotes"), notice=notice)
    answer = Answer(
        answer="\n\n".join(parts),
        status="answered",
        mode="quotes",
        sources=sources.hits,
        notice=notice,
    )
    return with_supports(run.context, answer)


def not_found(run: QuestionRun, mode: Mode) -> Answer:
    """Return a "not found" answer, with the queries, the closest documents and whom to ask."""
    goals = [step.goal for plan in run.plans for step in plan.steps]
    searched = ", ".join(f"“{plain(query)}”" for query in run.queries or goals)
    text = _NOT_FOUND[run.language].format(searched)
    evidence = run.context.evidence_set.best_first()
    near = {e.hit.id: e.hit for e in evidence if e.searched and e.hit.score >= NEAR}
    nearest = tuple(near.values())[:_MAX_QUOTES]
    people = suggest_people(run, list(near.values()))
    return Answer(answer=text, status="not_found", mode=mode, nearest=nearest, people=people)


def with_corrections(run: QuestionRun, answer: Answer) -> Answer:
    """End an answer by saying which of the question's words were searched in another spelling."""
    corrections = [
        _CORRECTION[run.language].format(typed=plain(typed), indexed=plain(indexed))
        for typed, indexed in run.corrections
    ]
    line = _SEARCHED_AS[run.language].format(", ".join(corrections))
    return replace(answer, answer=f"{answer.answer}\n\n{line}") if corrections else answer


def cancelled(run: QuestionRun, mode: Mode) -> Answer:
    text = STOPPED[run.language]
    return Answer(answer=text, status="cancelled", mode=mode)


def _choose_quotes(run: QuestionRun, min_score: float) -> list[tuple[Hit, str]]:
    """Return the hits to quote, each with its excerpt, which is "" for a page with no text."""
    evidence = run.context.evidence_set.best_first()
    quotes: dict[str, tuple[Hit, str]] = {}
    # A page with no text answers nothing, so the first one with text sets the bar for the others.
    bar = None
    for hit in (e.hit for e in evidence if e.searched and e.hit.score >= min_score):
        if len(quotes) == _MAX_QUOTES or (
            bar is not None and hit.strength < bar and not hit.is_pinned
        ):
            break
        document = run.context.view.document(hit.id)
        text = excerpt(hit, document.body if document else hit.passage)
        if text or not quotes:
            quotes.setdefault(hit.id, (hit, text))
        if text and bar is None:
            bar = math.inf if hit.is_pinned else hit.strength - _TIE
    if run.plans and not quotes:
        looked_up = [e.hit for e in evidence if not e.searched][:_MAX_QUOTES]
        return [(hit, excerpt(hit, hit.passage)) for hit in looked_up]
    return list(quotes.values())


def _write_paragraphs(run: QuestionRun, min_score: float, sources: CitedSources) -> list[str]:
    """Return an answer's paragraphs, or none if nothing answers the question."""
    language = run.language
    rows = None if run.plans else run.query_named_rows()
    quotes = _quote_on_other_nouns(run, min_score) if run.person else _choose_quotes(run, min_score)
    if rows:
        result, query = rows
        sources.cite(result.result.hit)
        counted = {evidence.hit.id for evidence in (result.result, *result.rows)}
        # The value may have been named in passing, so the best hit stays unless it was counted.
        quotes = [(hit, text) for hit, text in quotes[:1] if hit.id not in counted]
        return [_format_rows(result, query, language), *_format_quotes(quotes, language, sources)]
    if run.person:
        parts = _format_quotes(quotes, language, sources)
        return parts + format_people(run.person, language, sources)
    asked = None if run.plans else read_expert_question(run.question, run.context.view.analyzer)
    # Any other "who" gets a name only if its topic is what some page or row is called.
    if not (asked and (asked.wants_contact or any(titled_hits(run.context, asked.topic)))):
        return _format_quotes(quotes, language, sources)
    experts = experts_on(run.context, asked.topic)
    if experts and asked.wants_contact and not asked.is_situation:
        # A page may say where such questions go, so the best passage stays.
        parts = format_experts(run, asked.topic, experts, sources)
        return parts + _format_quotes(quotes[:1], language, sources)
    parts = _format_quotes(quotes, language, sources)
    return parts + format_experts(run, asked.topic, experts, sources)


def _quote_on_other_nouns(run: QuestionRun, min_score: float) -> list[tuple[Hit, str]]:
    """Return the best passage on what else a question about a person names, if there is one."""
    nouns = run.person_question.nouns if run.person_question else frozenset()
    view, evidence = run.context.view, run.context.evidence_set
    listed = {e.hit.id for p in run.person.people for e in p.assigned} if run.person else set()
    for hit in (e.hit for e in evidence.best_first() if e.searched and e.hit.score >= min_score):
        # A database's text is only its columns, and the rows that matter are listed anyway.
        is_listing = hit.kind == "database" or (hit.kind == "row" and hit.id in listed)
        if not is_listing and nouns.intersection(view.analyzer.terms(hit.passage).words):
            document = view.document(hit.id)
            return [(hit, excerpt(hit, document.body if document else hit.passage))]
    return []


def _format_quotes(
    quotes: list[tuple[Hit, str]], language: Language, sources: CitedSources
) -> list[str]:
    parts = [
        f"**{plain(hit.title)}** {sources.cite(hit)}\n{text or _NO_TEXT[language]}"
        for hit, text in quotes
    ]
    return [_QUOTES_FOLLOW[language], *parts] if parts else []


def _format_rows(result: QueryObservation, query: dict[str, Any], language: Language) -> str:
    """Return the count of the matching rows, what was counted, and the rows with their cells."""

    def condition(column: str, value: str | list[str]) -> str:
        return f"{column} = {value if isinstance(value, str) else ' / '.join(value)}"

    count = _ROW_COUNT[language].format(
        count=result.count,
        total=result.total,
        database=plain(result.result.hit.title),
        conditions=plain(", ".join(condition(**given) for given in query["filters"])),
    )
    lines = [f"- **{plain(e.hit.title)}**: {plain(e.hit.readable)}" for e in result.rows]
    if more := result.count - len(result.rows):
        lines.append(f"- {_MORE_ROWS[language].format(more)}")
    return "\n\n".join(filter(None, (f"{count} [1]", "\n".join(lines))))
