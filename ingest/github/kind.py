"""The kind `github`."""

from collections.abc import Iterator, Mapping

from ingest.github.redact import GITHUB_RECORDS
from ingest.github.settings import TOKEN, GitHubSettings
from ingest.source import Source
from ingest.source_kind import DoctorContext, Finding, SourceKind


def _open(name: str, settings: GitHubSettings, environ: Mapping[str, str]) -> Source:
    from ingest.github.source import GitHubSource

    return GitHubSource(name, settings, environ)


def _diagnose(settings: GitHubSettings, context: DoctorContext) -> Iterator[Finding]:
    from ingest.github.checks import diagnose

    return diagnose(settings, context)


def _probe(settings: GitHubSettings, context: DoctorContext) -> Iterator[Finding]:
    from ingest.github.checks import probe

    return probe(settings, context)


GITHUB = SourceKind(
    settings=GitHubSettings,
    open=_open,
    diagnose=_diagnose,
    probe=_probe,
    token_variables=(TOKEN,),
    live_service="github",
    records=GITHUB_RECORDS,
)
