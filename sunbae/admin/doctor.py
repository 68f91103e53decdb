"""Checks of everything that Sunbae depends on, each with its remedy."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from agent.journal.journal import Journal
from agent.llm.chat import ModelMessage, ModelRequest
from agent.llm.endpoint.model import EndpointModel
from agent.llm.local.granite import GraniteModel
from agent.llm.retry import model_retries
from index.curation.verified import read_answers, why_stale
from index.embedding.cross_encoder import open_cross_encoder
from index.errors import SunbaeError
from index.reports.access_faults import read_access_faults
from index.settings import SearchSettings
from index.store.catalog import Catalog
from index.store.documents import source_names
from index.store.index import Index
from index.viewer import Viewer
from index.write.access_rules import read_curators
from index.write.outbox import Outbox
from ingest.files.ocr.languages import HOW_TO_INSTALL
from ingest.files.reader import load_ocr
from ingest.slack.live.diagnose import diagnose_app_token
from ingest.slack.settings import APP_TOKEN
from ingest.source_kind import DoctorContext, Finding, Outcome
from ingest.source_settings import SourceSettings
from ingest.sync.access_rules import find_channel
from ingest.sync.kinds import kind_of
from sunbae.configuration import Configuration
from sunbae.reports.coverage import troubled_sources
from sunbae.settings import Settings

# The free disk space wanted, beyond room to copy the catalog. Under a tenth of it, the check fails.
_MIN_FREE_BYTES = 2**30
# How long a chat model has to answer the test request.
MODEL_TIMEOUT_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One finding of one check: a line of `doctor`'s output."""

    name: str
    outcome: Outcome
    detail: str


def diagnose(config: Configuration, index: Index, journal: Journal) -> Iterator[Diagnosis]:
    """Run every check, and yield each result as soon as it is known."""
    settings = config.settings
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        f"source {name}": partial(_check_source, config, name, source)
        for name, source in settings.sources.items()
    }
    checks |= {
        "bot": partial(_check_bot, config),
        "chat model": partial(_check_chat_models, config),
        "embedding model": partial(_check_embedding, index),
        "reranker": partial(_check_reranker, settings.search),
        "OCR": partial(_check_ocr, config),
        "disk": partial(_check_disk, index.catalog),
        "index": partial(_check_index, index, journal, settings),
        "access": partial(_check_access, index.catalog),
        "curation": partial(_check_curation, index.catalog, settings),
    }
    for name, check in checks.items():
        try:
            for outcome, detail in check():
                yield Diagnosis(name, outcome, detail)
        except (SunbaeError, OSError) as error:
            yield Diagnosis(name, "failed", config.masker()(str(error)))


def _check_source(config: Configuration, name: str, settings: SourceSettings) -> Iterator[Finding]:
    kind = kind_of(settings)
    # Opening a source raises if its token is missing.
    kind.open(name, settings, config.environ)
    posts_alerts = bool(config.settings.alerts.channel or config.settings.digest.channel)
    guests = config.settings.access.guests
    context = DoctorContext(config.home.folder, config.environ, posts_alerts, guests)
    return kind.diagnose(settings, context)


def _check_bot(config: Configuration) -> Iterator[Finding]:
    name, workspace = config.settings.live_slack_source()
    if token := config.environ.get(APP_TOKEN, "").strip():
        yield diagnose_app_token(workspace, token)
    elif name:
        yield "warning", f"Nobody can ask in Slack; set {APP_TOKEN}, as `sunbae init` explains."


def _check_curation(catalog: Catalog, settings: Settings) -> Iterator[Finding]:
    """Warn of each name in the settings of curation that matches nothing, and of stale answers."""
    remedy = "correct it, or sync Slack"
    for name, reader in read_curators(catalog).items():
        if reader is None:
            yield "warning", f"{name} in [bot] curators matches nobody, or several; {remedy}."
    for name in filter(None, (*settings.bot.listen, settings.digest.channel)):
        if not find_channel(catalog, name):
            yield "warning", f"{name} in [bot] listen or [digest] is no known channel; {remedy}."
    answers = read_answers(catalog, Viewer.operator())
    if stale := sum(why_stale(catalog, answer) is not None for answer in answers):
        yield (
            "warning",
            f"{stale} of {len(answers)} verified answers are stale; see `sunbae faq list`.",
        )


def _check_chat_models(config: Configuration) -> Iterator[Finding]:
    models = config.models()
    if models is None:
        yield "warning", "There is none, so answers are quotes; set [llm] or a provider's key."
    for model in models.distinct if models else ():
        if isinstance(model, GraniteModel):
            model.check_memory()
        if isinstance(model, EndpointModel):
            yield from _check_endpoint(model)
        else:
            yield "ok", f"{model.name} will run in the process."


def _check_endpoint(model: EndpointModel) -> Iterator[Finding]:
    request = ModelRequest((ModelMessage("user", "Reply with the word OK."),), stop=True)
    model_retries()(model.reply, request, MODEL_TIMEOUT_SECONDS)
    model.load()
    size = " It is small, so it gets the short prompt." if model.is_small else ""
    yield "ok", f"{model.name} answers.{size}"
    if day := model.shutdown_date():
        yield "warning", f"{model.name} shuts down on {day}; set {model.table} model to another."
    if too_small := model.check_window():
        yield "failed", too_small


def _check_embedding(index: Index) -> Iterator[Finding]:
    wanted, active = index.target_embedder, index.embedder
    yield "ok", f"{wanted.name} gives {len(wanted.embed_query('Hello'))} dimensions."
    if active is not wanted:
        yield "warning", f"The index still has {active.name}'s vectors; run `sunbae sync`."


def _check_reranker(settings: SearchSettings) -> Iterator[Finding]:
    if not settings.has_reranker:
        yield "ok", "There is none, so hits are ranked by meaning and keywords alone."
    else:
        open_cross_encoder(settings.reranker).logits("Hello", ["Hello"])
        yield "ok", f"{settings.reranker} reads the best hits."


def _check_ocr(config: Configuration) -> Iterator[Finding]:
    if not (pages := config.settings.sync.ocr_pages):
        yield "ok", "It is off, since [sync] ocr_pages is 0."
        return
    try:
        languages = load_ocr(config.environ)
    except SunbaeError as error:
        yield "warning", str(error)
        return
    better = "" if languages.is_best else f" For half the errors, {HOW_TO_INSTALL}"
    yield "ok", f"Tesseract reads up to {pages:,} pages a sync, with {languages.names}.{better}"


def _check_disk(catalog: Catalog) -> Iterator[Finding]:
    free = shutil.disk_usage(catalog.path.parent).free
    # A migration's backup, `forget` and `inspect --verify` each copy the catalog.
    needed = _MIN_FREE_BYTES + 2 * catalog.path.stat().st_size
    if free >= needed:
        yield "ok", f"{free / 1e9:,.1f} GB is free."
    else:
        outcome: Outcome = "failed" if free < _MIN_FREE_BYTES // 10 else "warning"
        yield outcome, f"Only {free / 1e9:.2f} GB is free; make it {needed / 1e9:.1f} GB."


def _check_index(index: Index, journal: Journal, settings: Settings) -> Iterator[Finding]:
    for store in (index.catalog, journal.store):
        if not store.passes_integrity_check():
            yield (
                "failed",
                f"{store.path} is damaged; `sunbae restore` a backup, or sync a new home.",
            )
            return
    outbox = Outbox(index)
    if not source_names(index.catalog):
        yield "warning", "It is empty; run `sunbae add PATH` or `sunbae sync`."
    elif not outbox.matches_catalog():
        yield "failed", "Chroma does not match the catalog; run `sunbae sync` to rebuild it."
    elif outbox.pending():
        yield "warning", f"{outbox.pending():,} chunks are not in Chroma yet; run `sunbae sync`."
    else:
        yield "ok", "The catalog is sound, and Chroma matches it."
    for name in troubled_sources(index.catalog, settings, datetime.now(UTC)):
        yield "warning", f"The sync of {name} has failed or is overdue; see `sunbae inspect`."


def _check_access(catalog: Catalog) -> Iterator[Finding]:
    return ((fault.outcome, fault.detail) for fault in read_access_faults(catalog))
