"""Building the index, the journal and the agent once, for whichever interface is running."""

import logging
from collections.abc import Callable, Iterable, Mapping
from threading import Event
from typing import TYPE_CHECKING, Self

from agent.answer import Answer, Stage, Step
from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.journal.record import Origin
from agent.plan import Approve, PlanInput
from agent.settings import Effort
from index.people.name_index import NameIndex
from index.reports.access_faults import AccessFault, unlisted_limits
from index.search.searcher import Searcher
from index.search.view import IndexView
from index.store.index import Index
from index.viewer import Viewer
from sunbae.configuration import Configuration
from sunbae.erasures import resume_erasures
from sunbae.home import Home
from sunbae.syncing import apply_limits

if TYPE_CHECKING:
    from agent.journal.telemetry import Telemetry

log = logging.getLogger(__name__)


class Services:
    """The parts of an open home. Each interface holds this, and passes on only what is needed."""

    def __init__(self, home: Home) -> None:
        home.require_whole()
        self.config = config = Configuration(home)
        settings = config.settings
        self.journal = Journal(home.folder / "journal.sqlite", settings.agent.keep_days)
        # Check the journal first. If it is from a newer release, fail before opening the index
        # migrates the catalog.
        self.journal.check_version()
        self.index = Index(home.folder, settings.embedding, settings.chroma, environ=config.environ)
        self._warned_of: set[AccessFault] = set()
        self.resumed_erasures = resume_erasures(self.index, self.journal, config)
        self._apply_limits()
        self.searcher = Searcher(self.index, settings.search)
        self._names = NameIndex(self.index.catalog)
        self._telemetry = _make_telemetry(config.environ)
        self.agent = Agent(
            self.searcher,
            self.journal,
            settings.agent,
            clean=lambda text: config.masker()(text),
            on_record=self._telemetry.send if self._telemetry else lambda record: None,
            timezone=settings.timezone,
            names=self._names,
        )

    def reload(self) -> None:
        """Apply changes to the sources, tokens, readers and embedding model."""
        self.config.reload()
        self.index.set_target_embedder(self.config.settings.embedding)
        resume_erasures(self.index, self.journal, self.config)
        self._apply_limits()

    def view(self, viewer: Viewer) -> IndexView:
        """Return the part of the index that this viewer may read."""
        return IndexView(self.searcher, viewer, self.config.settings.timezone, self._names)

    def ask(
        self,
        question: str,
        *,
        viewer: Viewer,
        origin: Origin,
        model: str | None = None,
        effort: Effort | None = None,
        thread: str | None = None,
        history: Iterable[Mapping[str, str]] = (),
        plan: bool | PlanInput = False,
        approve: Approve = lambda plan: True,
        on_step: Callable[[Step], None] = lambda step: None,
        on_stage: Callable[[Stage], None] = lambda stage: None,
        stop: Event | None = None,
        waited: float = 0,
    ) -> Answer:
        """Answer a question. The command line, Python, Slack, the web and MCP all call this."""
        options = AskOptions(
            viewer=viewer,
            origin=origin,
            models=self.config.models(model),
            effort=effort,
            thread=thread,
            history=history,
            plan=plan,
            approve=approve,
            on_step=on_step,
            on_stage=on_stage,
            stop=stop or Event(),
            waited=waited,
        )
        return self.agent.ask(question, options)

    def _apply_limits(self) -> None:
        """Store the settings' limits, and warn once of each that they have lost."""
        apply_limits(self.index.catalog, self.config.home)
        unlisted = set(unlisted_limits(self.index.catalog))
        for detail in sorted(fault.detail for fault in unlisted - self._warned_of):
            log.warning("%s", detail)
        self._warned_of = unlisted

    def close(self) -> None:
        self.index.close()
        self.journal.close()
        if self._telemetry:
            self._telemetry.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _make_telemetry(environ: Mapping[str, str]) -> "Telemetry | None":
    """Return a sender of traces, if the OpenTelemetry variables name a receiver."""
    has_receiver = any(
        f"OTEL_EXPORTER_OTLP_{infix}ENDPOINT" in environ for infix in ("", "TRACES_")
    )
    disabled = environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
    if not has_receiver or disabled or environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    from agent.journal.telemetry import Telemetry

    return Telemetry(environ)
