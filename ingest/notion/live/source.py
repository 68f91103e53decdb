"""A Notion workspace, read through its API."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from index.errors import UsageError
from index.links import parse_id
from ingest.notion.api.client import NotionApi
from ingest.notion.live.crawl import NotionCrawl
from ingest.notion.live.store import PageStore
from ingest.notion.live.token import refuse_personal
from ingest.notion.settings import NotionSettings
from ingest.source import Event, SyncContext


class NotionSource:
    """The live Notion source. It checks the token's form, and runs one crawl for each sync."""

    live = True

    def __init__(self, name: str, settings: NotionSettings, environ: Mapping[str, str]) -> None:
        self._name, self._settings = name, settings
        self._token = environ.get(settings.token_env, "").strip()
        if not self._token:
            raise UsageError(
                f"{settings.token_env} is not set; put the Notion integration's secret in the "
                "environment or in the home's .env file."
            )
        if not (self._token.isascii() and self._token.isprintable()):
            raise UsageError(
                f"{settings.token_env} holds characters that no token has; copy the Notion "
                "integration's secret into it again."
            )
        self._api: NotionApi | None = None

    @property
    def requests(self) -> int:
        return self._api.requests if self._api else 0

    def read(self, sync: SyncContext) -> Iterator[Event]:
        """Yield the changes in the workspace, or only in the page that `sync.only` names."""
        if sync.only and parse_id(sync.only).service != "notion":
            return
        self._api = NotionApi(self._settings, self._token)
        with (
            closing(self._api),
            closing(PageStore(sync.state, self._name, self._settings)) as store,
        ):
            refuse_personal(self._api, self._settings)
            crawl = NotionCrawl(self._name, self._settings, sync, self._api, store)
            if sync.only:
                # It may be an attachment's id, whose container is the page to read.
                yield from crawl.sync_one(parse_id(sync.only).container)
            else:
                yield from crawl.sync_scans() if sync.files.scans else crawl.sync_all()
