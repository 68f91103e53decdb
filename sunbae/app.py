"""Everything built once and wired together. `sunbae.open` returns it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar

from agent.answer import Answer, Step
from agent.asking import Agent, Asking
from agent.choosing import choose_models
from agent.executor import Approve
from agent.journal import Journal
from agent.models import Models
from agent.plan import Plan
from agent.settings import Effort
from index.access import Viewer
from index.coverage import Coverage
from index.document import KINDS
from index.embedding import SentenceEmbedder
from index.errors import UsageError
from index.filters import Filters
from index.hit import Hit
from index.links import link_ids
from index.reader import Index
from ingest.engine import Sync
from ingest.masking import Cleaner
from ingest.report import SyncReport
from ingest.settings import open_source
from ingest.source import Progress
from sunbae.home import Home
from sunbae.settings import suggestion

if TYPE_CHECKING:
    from llama_index.core.retrievers import BaseRetriever

    from agent.telemetry import Telemetry

_Name = TypeVar("_Name", bound=str)
_SECRETS = (
    "NOTION_TOKEN",
    "SLACK_BOT_TOKEN",
    "SLACK_APP_TOKEN",
    "OPENROUTER_API_KEY",
    "OPENAI_API_KEY",
)


class Sunbae:
    """Public: `sync`, `search`, `ask`, `coverage`, `as_retriever` and `close`.

    `as_user` is a Slack user id, and limits a read to what that person would see in a direct
    message. Without it everything is read.
    """

    def __init__(self, home: Home) -> None:
        self.home = home
        self.settings = home.settings()
        self.environ = home.environ()
        embedder = SentenceEmbedder(self.settings.embedding.model)
        self.index = Index(home.folder, embedder, self.settings.chroma, self.settings.search)
        self.journal = Journal(home.folder / "journal.sqlite", self.settings.agent.keep_days)
        self._models: dict[str | None, Models | None] = {}
        self._telemetry = _telemetry(self.environ)
        self.agent = Agent(
            self.index,
            self.journal,
            self.settings.agent,
            clean=lambda text: self.cleaner()(text),
            on_record=self._telemetry.send if self._telemetry else lambda record: None,
        )

    def sync(
        self,
        *sources: str,
        full: bool = False,
        stop: Event | None = None,
        progress: Callable[[str, Progress], None] = lambda name, progress: None,
    ) -> SyncReport:
        """Sync the named sources, or all. One link instead reads that page or thread again."""
        names, only = self._targets(sources)
        return Sync(
            index=self.index,
            sources={
                name: partial(open_source, name, self.settings.sources[name], self.environ)
                for name in names
            },
            full=full,
            only=only,
            stop=stop or Event(),
            progress=progress,
            cleaner=self.cleaner,
        ).run()

    def search(
        self,
        query: str,
        k: int = 5,
        *,
        source: str | Sequence[str] = (),
        kind: str | Sequence[str] = (),
        channel: str | None = None,
        author: str | None = None,
        after: datetime | None = None,
        before: datetime | None = None,
        as_user: str | None = None,
    ) -> list[Hit]:
        """The best `k` documents, one hit each."""
        filters = Filters(
            sources=() if source == () else _among(source, self._source_kinds(), "source"),
            kinds=_among(kind, KINDS, "kind"),
            channel=channel,
            authors=(author,) if author else (),
            after=after,
            before=before,
        )
        return self.index.search(query, viewer=viewer(as_user), k=k, filters=filters)

    def ask(
        self,
        question: str,
        *,
        model: str | None = None,
        as_user: str | None = None,
        on_step: Callable[[Step], None] = lambda step: None,
        thread: str | None = None,
        history: Iterable[Mapping[str, str]] = (),
        effort: Effort | None = None,
        plan: bool | Mapping[str, Any] | Plan = False,
        approve: Approve = lambda plan: True,
    ) -> Answer:
        how = Asking(
            viewer=viewer(as_user),
            models=self.models(model),
            effort=effort,
            thread=thread,
            history=history,
            plan=plan,
            approve=approve,
            on_step=on_step,
        )
        return self.agent.ask(question, how)

    def models(self, name: str | None = None) -> Models | None:
        if name not in self._models:
            self._models[name] = choose_models(self.settings.llm, self.environ, name)
        return self._models[name]

    def coverage(self) -> list[Coverage]:
        return [self.index.coverage(name, kind) for name, kind in self._source_kinds().items()]

    def as_retriever(self, k: int = 5, *, as_user: str | None = None) -> "BaseRetriever":
        from sunbae.retriever import Retriever

        return Retriever(partial(self.search, k=k, as_user=as_user))

    def close(self) -> None:
        self.index.close()
        self.journal.close()
        if self._telemetry:
            self._telemetry.close()

    def __enter__(self) -> "Sunbae":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def require_sources(self) -> None:
        if not self.settings.sources:
            raise UsageError("There are no sources; run `sunbae add PATH` or `sunbae init` first.")

    def _source_kinds(self) -> dict[str, str]:
        """With the sources that are still indexed though the settings no longer name them."""
        kinds: dict[str, str] = {name: s.kind for name, s in self.settings.sources.items()}
        return kinds | {name: "unlisted" for name in self.index.sources() if name not in kinds}

    def _targets(self, names: tuple[str, ...]) -> tuple[tuple[str, ...], str | None]:
        self.require_sources()
        known = self.settings.sources
        id = link_ids(names[0])[-1 if "/archives/" in names[0] else 0] if len(names) == 1 else ""
        service, is_link, _ = id.partition(":")
        if not (is_link and service in ("notion", "slack")):
            return _among(names, known, "source") or tuple(known), None
        live = tuple(name for name, source in known.items() if source.kind == service)
        if not live:
            raise UsageError(f"Reading one link needs a live {service} source; run `sunbae init`.")
        held = self.index.document(id, Viewer.operator())
        return ((held.source,) if held and held.source in live else live), id

    def cleaner(self) -> Cleaner:
        llm = self.settings.llm
        named = (getattr(source, "token_env", None) for source in self.settings.sources.values())
        names = {*_SECRETS, *named, *(m.api_key_env for m in (llm, llm.plan, llm.step, llm.answer))}
        secrets = [value.strip() for name, value in self.environ.items() if name in names]
        return Cleaner(self.settings.masking.patterns, secrets)


def _telemetry(environ: Mapping[str, str]) -> "Telemetry | None":
    has_receiver = {"OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"} & {
        *environ
    }
    disabled = environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
    if not has_receiver or disabled or environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    from agent.telemetry import Telemetry

    return Telemetry(environ)


def viewer(as_user: str | None) -> Viewer:
    return Viewer.operator() if as_user is None else Viewer(as_user)


def _among(chosen: str | Sequence[str], known: Collection[_Name], what: str) -> tuple[_Name, ...]:
    names = (chosen,) if isinstance(chosen, str) else chosen
    for name in names:
        if name not in known:
            raise UsageError(f"There is no {what} {name}; {suggestion(name, known)}")
    return tuple(name for name in known if name in names)
