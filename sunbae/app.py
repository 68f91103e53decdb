"""Everything built once and wired together. `sunbae.open` returns it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar

from agent.answer import Answer, Step
from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.llm.chat import RoleModels
from agent.llm.providers import choose_models
from agent.plan import Plan
from agent.planning.executor import Approve
from agent.settings import Effort
from index.document import KINDS
from index.errors import SunbaeError, UsageError
from index.filters import Filters
from index.links import link_ids, person_id
from index.reports.coverage import Coverage
from index.search.hit import Hit
from index.store.index import Index
from index.viewer import Viewer
from ingest.masking import SecretMasker
from ingest.source import Progress
from ingest.sync.access_rules import apply_rules
from ingest.sync.engine import Sync
from ingest.sync.erase import forget_document, overwrite_deleted, remove_source
from ingest.sync.kinds import open_source
from ingest.sync.report import SyncReport
from sunbae.home import Home
from sunbae.settings import suggestion

if TYPE_CHECKING:
    from llama_index.core.retrievers import BaseRetriever

    from agent.journal.telemetry import Telemetry

_Name = TypeVar("_Name", bound=str)
_SECRETS = (
    "NOTION_TOKEN",
    "SLACK_BOT_TOKEN",
    "SLACK_APP_TOKEN",
    "SUNBAE_ACCESS_TOKEN",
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
        self.settings = settings = home.settings()
        self.environ = home.environ()
        self.journal = Journal(home.folder / "journal.sqlite", settings.agent.keep_days)
        # Both are looked at before either is touched.
        self.journal.check_version()
        self.index = Index(
            home.folder, settings.embedding, settings.chroma, settings.search, environ=self.environ
        )
        apply_rules(self.index, settings.sources)
        self._models: dict[str | None, RoleModels | None] = {}
        self._telemetry = _telemetry(self.environ)
        self.agent = Agent(
            self.index,
            self.journal,
            settings.agent,
            clean=lambda text: self.masker()(text),
            on_record=self._telemetry.send if self._telemetry else lambda record: None,
        )

    def reload(self) -> None:
        """Take up changed sources, tokens, readers and embedding model."""
        self.settings, self.environ = self.home.settings(), self.home.environ()
        self.index.set_target_embedder(self.settings.embedding)
        apply_rules(self.index, self.settings.sources)

    def sync(
        self,
        *sources: str,
        full: bool = False,
        allow_deletions: bool = False,
        stop: Event | None = None,
        progress: Callable[[str, Progress], None] = lambda name, progress: None,
    ) -> SyncReport:
        """Sync the named sources, or all. One link instead reads that page or thread again."""
        self.require_sources()
        options = {"full": full, "stop": stop or Event(), "progress": progress}
        return self.run_sync(self.planned_sync(sources, allow_deletions, **options))

    def planned_sync(
        self, sources: Sequence[str], allow_deletions: bool = False, **options: Any
    ) -> Sync:
        names, only = self._targets(tuple(sources))
        return Sync(
            index=self.index,
            sources={
                name: partial(open_source, name, self.settings.sources[name], self.environ)
                for name in names
            },
            only=only,
            masker=self.masker,
            max_deleted_share=1 if allow_deletions else self.settings.sync.max_deleted_share,
            **options,
        )

    def run_sync(self, sync: Sync) -> SyncReport:
        try:
            return sync.run()
        finally:
            self.resolve_readers()

    def resolve_readers(self) -> None:
        """For names that have become known. Settings that are hours old must not lift a limit."""
        with suppress(SunbaeError):
            apply_rules(self.index, self.home.settings().sources)

    def forget(self, link: str) -> None:
        self._erase(forget_document(self.index, link))

    def remove(self, source: str) -> int:
        """Returns how many documents it had."""
        _among(source, self._source_kinds(), "source")
        ids = remove_source(self.index, source)
        self.home.set_source(source, None)
        self._erase(ids)
        return len(ids)

    def viewer(self, as_user: str | None) -> Viewer:
        if as_user is None:
            return Viewer.operator()
        profile = self.index.document(person_id(as_user), Viewer.operator())
        if profile is None:
            raise UsageError(
                f"The index knows no Slack user {as_user}; give an id such as U024BE7LH."
            )
        status = {
            part for p in profile.properties if p.name == "Status" for part in p.text.split(", ")
        }
        if barred := status - ({"guest"} if self.settings.access.guests else set()):
            raise UsageError(
                f"{as_user} gets no answers ({', '.join(sorted(barred))}); see [access]."
            )
        return Viewer(as_user)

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
        return self.index.search(query, viewer=self.viewer(as_user), k=k, filters=filters)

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
        plan: bool | Mapping[str, Any] | Plan | None = False,
        approve: Approve = lambda plan: True,
    ) -> Answer:
        options = AskOptions(
            viewer=self.viewer(as_user),
            models=self.models(model),
            effort=effort,
            thread=thread,
            history=history,
            plan=False if plan is None else plan,
            approve=approve,
            on_step=on_step,
        )
        return self.agent.ask(question, options)

    def models(self, name: str | None = None) -> RoleModels | None:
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

    def _erase(self, ids: list[str]) -> None:
        self.journal.forget(ids)
        overwrite_deleted(self.index)
        # A migration's safety copies hold it too.
        for copy in self.home.folder.glob("*.sqlite.format-*.backup"):
            copy.unlink()

    def _source_kinds(self) -> dict[str, str]:
        """With the sources that are still indexed though the settings no longer name them."""
        kinds: dict[str, str] = {name: s.kind for name, s in self.settings.sources.items()}
        return kinds | {name: "unlisted" for name in self.index.sources() if name not in kinds}

    def _targets(self, names: tuple[str, ...]) -> tuple[tuple[str, ...], str | None]:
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

    def masker(self) -> SecretMasker:
        own, llm = self.settings, self.settings.llm
        keyed = (llm, llm.plan, llm.step, llm.answer, own.embedding, own.chroma)
        named = (getattr(source, "token_env", None) for source in self.settings.sources.values())
        names = {*_SECRETS, *named, own.alerts.webhook_env, *(k.api_key_env for k in keyed)}
        secrets = [value.strip() for name, value in self.environ.items() if name in names]
        return SecretMasker(self.settings.masking.patterns, secrets)


def _telemetry(environ: Mapping[str, str]) -> "Telemetry | None":
    has_receiver = any(f"OTEL_EXPORTER_OTLP_{own}ENDPOINT" in environ for own in ("", "TRACES_"))
    disabled = environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
    if not has_receiver or disabled or environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    from agent.journal.telemetry import Telemetry

    return Telemetry(environ)


def _among(chosen: str | Sequence[str], known: Collection[_Name], what: str) -> tuple[_Name, ...]:
    names = (chosen,) if isinstance(chosen, str) else chosen
    for name in names:
        if name not in known:
            raise UsageError(f"There is no {what} {name}; {suggestion(name, known)}")
    return tuple(name for name in known if name in names)
