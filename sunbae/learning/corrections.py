"""Finding the recent answers that a change in their sources has outdated."""

import logging
from datetime import UTC, datetime, timedelta

from agent.check.judge import judge_claims
from agent.check.verdict import Judge, JudgeInput, Verdict
from agent.journal.corrections import Correction, CorrectionLog, SourceChange
from agent.journal.record import Reliance
from agent.llm.chat import ModelError, ModelReply, ModelRequest
from agent.llm.retry import model_retries
from index.curation.verified import fingerprint_of
from index.store.documents import find_document, read_document
from index.viewer import Viewer
from sunbae.learning.changes import ChangeFinder
from sunbae.reports.gaps import question_scope
from sunbae.services import Services

# Answers are corrected for this long after they were given.
RECENT = timedelta(days=14)

log = logging.getLogger(__name__)


def find_corrections(services: Services, viewer: Viewer) -> list[Correction]:
    """Review the recent answers, and return the corrections that the viewer may see.

    Only the operator is shown one whose source is gone, since it repeats the removed text.
    """
    since, journal = datetime.now(UTC) - RECENT, CorrectionLog(services.journal.store)
    _review(services, journal, since)
    view = services.view(viewer)
    found = journal.corrections(since, question_scope(services.index.catalog, viewer))
    return [c for c in found if viewer.holds_files or view.can_read([c.document])]


def _review(services: Services, journal: CorrectionLog, since: datetime) -> None:
    """Compare each answer with every source of it that has changed since its last review."""
    judge, has_failed = _judge_of(services), False
    for question, id, reviewed in journal.reviews(since):
        version = fingerprint_of(services.index.catalog, id)
        if version == reviewed or not (reliance := journal.reliance(question, id)):
            continue
        try:
            change = _find_change(services, reliance, None if has_failed else judge)
        except ModelError as error:
            log.warning("%s Only changed figures and removals are found for now.", error)
            change, has_failed = _find_change(services, reliance, None), True
        journal.record(question, id, None if has_failed else version, change)


def _find_change(
    services: Services, reliance: Reliance, judge: Judge | None
) -> SourceChange | None:
    catalog, operator = services.index.catalog, Viewer.operator()
    # A message keeps its link when its conversation is regrouped under another id.
    document = read_document(catalog, reliance.document, operator) or find_document(
        catalog, reliance.url, operator
    )
    if document is None or not fingerprint_of(catalog, document.id):
        return SourceChange(reliance.url, " ".join(reliance.sentences), "")
    return ChangeFinder(services.index, document).find(reliance, judge)


def _judge_of(services: Services) -> Judge | None:
    """Return the judge of `[llm]`, which is asked each thing once, within the day's tokens."""
    models, settings = services.config.models(), services.agent.settings
    if not (model := models and models.check):
        return None
    verdicts: dict[tuple[str, str], list[Verdict]] = {}

    def ask(request: ModelRequest) -> ModelReply:
        daily = settings.daily_tokens
        if daily is not None and services.journal.spent_today() >= daily:
            raise ModelError("Today's token budget is used up.")
        reply: ModelReply = model_retries()(model.reply, request, settings.max_seconds)
        services.journal.spend((reply.prompt_tokens or request.tokens) + reply.completion_tokens)
        return reply

    def judge(given: JudgeInput) -> list[Verdict]:
        key = given.statements[0].text, given.evidence[0].text
        if key not in verdicts:
            model.load()
            verdicts[key] = judge_claims(model, ask, given)
        return verdicts[key]

    return judge
