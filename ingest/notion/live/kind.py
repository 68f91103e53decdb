"""The source kind `notion`: a workspace that is read through Notion's API."""

from collections.abc import Iterator, Mapping
from contextlib import closing

from ingest.notion.records.redact import NOTION_RECORDS
from ingest.notion.settings import NotionSettings
from ingest.source import Source
from ingest.source_kind import DoctorContext, Finding, SourceKind

_GUIDE = """
Notion
  1. Create an internal integration at https://www.notion.so/profile/integrations, with the
     capabilities Read content, Read comments and Read user information.
  2. Connect it to the top pages to index (a page's ··· menu, Connections).
  3. Its secret is NOTION_TOKEN. Do not use a personal access token: it reads all that its
     owner can, so their private pages would be indexed for everyone."""


def _open(name: str, settings: NotionSettings, environ: Mapping[str, str]) -> Source:
    from ingest.notion.live.source import NotionSource

    return NotionSource(name, settings, environ)


def _diagnose(settings: NotionSettings, context: DoctorContext) -> Iterator[Finding]:
    from ingest.notion.live.diagnose import diagnose_integration

    return diagnose_integration(settings, context.environ[settings.token_env].strip())


def _probe(settings: NotionSettings, context: DoctorContext) -> Iterator[Finding]:
    from ingest.notion.live.probe import probe_integration

    return probe_integration(settings, context.environ[settings.token_env].strip())


def _check_token(settings: NotionSettings, environ: Mapping[str, str]) -> None:
    from ingest.notion.api.client import NotionApi
    from ingest.notion.live.token import refuse_personal

    with closing(NotionApi(settings, environ.get(settings.token_env, "").strip())) as api:
        refuse_personal(api, settings)


NOTION = SourceKind(
    settings=NotionSettings,
    open=_open,
    diagnose=_diagnose,
    setup_guide=lambda sources, guests: _GUIDE,
    probe=_probe,
    check_token=_check_token,
    token_variables=(NotionSettings().token_env,),
    live_service="notion",
    records=NOTION_RECORDS,
)
