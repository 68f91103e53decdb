"""The kind `slack`."""

import json
from collections.abc import Iterator, Mapping, Sequence

from ingest.slack.manifest import manifest
from ingest.slack.records.redact import SLACK_RECORDS
from ingest.slack.settings import APP_TOKEN, SlackSettings
from ingest.source import Source
from ingest.source_kind import DoctorContext, Finding, SourceKind

_GUIDE = """
Slack
  1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste this:

{manifest}

  2. Install the app, and invite it to the channels to index: /invite @Sunbae
  3. Its Bot User OAuth Token is SLACK_BOT_TOKEN.
  4. For the bot, create an app-level token with the scope connections:write, under Basic
     Information. That is SLACK_APP_TOKEN.
  Guests cannot use an app with `agent_view`; `sunbae init --guests` leaves it out.
  Slack's rate limits make years of history take many hours. It is far quicker to export the
  workspace and `sunbae add` the export first; the live sync then fetches only what has changed."""


def _open(name: str, settings: SlackSettings, environ: Mapping[str, str]) -> Source:
    from ingest.slack.live.source import SlackSource

    return SlackSource(name, settings, environ)


def _diagnose(settings: SlackSettings, context: DoctorContext) -> Iterator[Finding]:
    from ingest.slack.live.diagnose import diagnose_app

    return diagnose_app(settings, context)


def _probe(settings: SlackSettings, context: DoctorContext) -> Iterator[Finding]:
    from ingest.slack.live.probe import probe_app

    return probe_app(settings, context.environ)


def _setup_guide(sources: Sequence[SlackSettings], guests: bool) -> str:
    joins = any(source.join for source in sources)
    return _GUIDE.format(manifest=json.dumps(manifest(join=joins, guests=guests), indent=2))


SLACK = SourceKind(
    settings=SlackSettings,
    open=_open,
    diagnose=_diagnose,
    probe=_probe,
    setup_guide=_setup_guide,
    token_variables=(SlackSettings().token_env, APP_TOKEN),
    live_service="slack",
    records=SLACK_RECORDS,
)
