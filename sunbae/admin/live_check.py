"""`doctor --live`: trying each service for real, with a report that is safe to share.

No line holds a name, an address, an id or a service's own words, only calls, fields and codes.
"""

import platform
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version

from agent.llm.chat import ChatModel, ModelError, ModelMessage, ModelRequest, ToolsRefused
from agent.llm.endpoint.model import EndpointModel
from agent.llm.parser import parse_object
from agent.llm.retry import model_retries
from agent.plan import closed_object
from index.store.index import Index
from ingest.source_kind import DoctorContext, Finding
from ingest.source_settings import SourceSettings
from ingest.sync.kinds import kind_of
from sunbae.admin.doctor import MODEL_TIMEOUT_SECONDS, Diagnosis
from sunbae.configuration import Configuration

_PACKAGES = ("sunbae", "openai", "slack-sdk", "notion-client", "chromadb")
_ASK = ModelMessage("user", "Call the tool look_up with the word parking, then say what it gave.")
_TOOL = {
    "name": "look_up",
    "description": "Look a word up.",
    "parameters": closed_object(word={"type": "string"}),
}


def check_live(config: Configuration, index: Index) -> Iterator[Diagnosis]:
    """Make each call that Sunbae relies on, without changing anything, and yield what differs."""
    versions = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    yield Diagnosis("versions", "ok", f"{versions}, Python {platform.python_version()}.")
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        f"source {number} ({source.kind})": partial(_probe_source, config, name, source)
        for number, (name, source) in enumerate(config.settings.sources.items(), start=1)
    }
    checks |= {"chat model": partial(_probe_models, config)}
    if config.settings.embedding.base_url:
        checks["embedding endpoint"] = partial(_probe_embeddings, index)
    if not index.chroma.embedded:
        checks["Chroma server"] = partial(_probe_chroma, index)
    for name, check in checks.items():
        try:
            for outcome, detail in check():
                yield Diagnosis(name, outcome, detail)
        except Exception as error:  # A reply of another shape is just what this looks for.
            detail = f"Stopped by {type(error).__name__}; `sunbae doctor` may say more."
            yield Diagnosis(name, "failed", detail)


def _probe_source(config: Configuration, name: str, settings: SourceSettings) -> Iterator[Finding]:
    kind = kind_of(settings)
    # Opening a source raises if its token is missing.
    kind.open(name, settings, config.environ)
    return kind.probe(settings, DoctorContext(config.home.folder, config.environ))


def _probe_models(config: Configuration) -> Iterator[Finding]:
    models = config.models()
    for model in models.distinct if models else ():
        if not isinstance(model, EndpointModel):
            continue
        try:
            yield from _probe_tool_call(model)
        except ModelError as error:
            yield "failed", f"{model.table} chat/completions: {error.summary or 'no usable reply'}."
            continue
        if refused := sorted(model.options.refused):
            yield "ok", f"{model.table} does without {', '.join(refused)}."
        if day := model.shutdown_date():
            yield "warning", f"{model.table} model shuts down on {day}."
        if model.check_window():
            yield "failed", f"{model.table} has a window of only {model.context_window:,} tokens."


def _probe_tool_call(model: ChatModel) -> Iterator[Finding]:
    """Have the model call a tool, and take back its own call with the result."""
    ask = partial(model_retries(), model.reply, seconds=MODEL_TIMEOUT_SECONDS)
    # Without function calling Sunbae describes the tools in the prompt, so then it is not needed.
    is_needed, request = model.calls_functions, ModelRequest((_ASK,), functions=(_TOOL,))
    try:
        reply = ask(request)
    except ToolsRefused:
        ask(ModelRequest((_ASK,)))
        yield "warning" if is_needed else "ok", "It replies, but refuses function calling."
        return
    if not (reply.prompt_tokens and reply.completion_tokens):
        yield "warning", "The reply has no usage, so tokens are estimated."
    if not reply.calls:
        yield "failed" if is_needed else "ok", "It replies, but made no tool call."
        return
    try:
        parse_object(reply.calls[0].arguments)["word"]
    except (ValueError, KeyError):
        yield "failed", "A tool call's arguments do not follow its schema."
    results = (ModelMessage("tool", "Level B3.", call_id=call.id) for call in reply.calls)
    ask(replace(request, messages=(_ASK, reply.message, *results)))
    yield "ok", "A tool call and its result: as expected."


def _probe_embeddings(index: Index) -> Iterator[Finding]:
    vectors = index.target_embedder.embed_passages(["Parking", "Annual leave"])
    yield "ok", f"embeddings: as expected, with {vectors.shape[1]} dimensions."


def _probe_chroma(index: Index) -> Iterator[Finding]:
    index.chroma.count()
    index.chroma.nearest(index.embedder.embed_query("Parking"), 1)
    yield "ok", "count and query: as expected."
