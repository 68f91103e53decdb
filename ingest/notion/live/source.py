"""A Notion workspace, read through its API."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from index.errors import UsageError
from ingest.notion.api.client import Api
from ingest.notion.live.crawl import Crawl
from ingest.notion.live.store import Store
from ingest.notion.settings import NotionSettings
from ingest.source import Event, Run


class NotionSource:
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
        self._api: Api | None = None

    @property
    def requests(self) -> int:
        return self._api.requests if self._api else 0

    def read(self, run: Run) -> Iterator[Event]:
        if run.only and not run.only.startswith("notion:"):
            return
        self._api = Api(self._settings, self._token)
        with closing(self._api), closing(Store(run.ledger, self._name, self._settings)) as store:
            crawl = Crawl(self._name, self._settings, run, self._api, store)
            # A file's id starts with its page's.
            yield from crawl.one(run.only.split(":")[1]) if run.only else crawl.everything()
