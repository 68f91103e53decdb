"""The scheduled digest of what has changed, as far as its channel may see."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from index.errors import SunbaeError
from index.links import slack_id
from index.reports.changes import ChangedDocument, read_changes
from index.text.language import Language, question_language
from index.viewer import Viewer
from index.write.access_rules import members_of
from ingest.sync.access_rules import find_channel
from sunbae.bot.client import SlackClient
from sunbae.bot.context import QuestionDeclined, authorize_channel
from sunbae.bot.formatting import escape, link, styled
from sunbae.bot.team.words import TeamPhrase
from sunbae.services import Services

# How many documents of each source are listed. The rest are counted.
_PER_SOURCE = 10


def post_digest(services: Services, slack: SlackClient, name: str, since: datetime) -> None:
    """Post the changes since then to the channel with this name, if there are any."""
    if not (channel := find_channel(services.index.catalog, name)):
        raise SunbaeError(f"The index knows no channel {name}; correct [digest] channel.")
    try:
        authorize_channel(slack, channel, services.config.settings.access)
    except QuestionDeclined:
        raise SunbaeError(f"Outsiders may read {name}; choose another [digest] channel.") from None
    # In a channel, a member sees only what all of its readers may see.
    member = next(iter(members_of(services.index.catalog, slack_id(channel))), None)
    if items := read_changes(services.index.catalog, Viewer(member, channel), since):
        day = since.astimezone(services.config.settings.timezone).date()
        slack.post_whole(channel, None, format_digest(items, day.isoformat()))


def format_digest(items: Sequence[ChangedDocument], day: str) -> str:
    """Return the message, in the language of most titles. Messages and code come last."""
    languages = Counter(question_language(item.title) for item in items)
    language = languages.most_common(1)[0][0]
    by_source: dict[str, list[ChangedDocument]] = {}
    for item in sorted(items, key=lambda item: item.kind in ("thread", "conversation", "code")):
        by_source.setdefault(item.source, []).append(item)
    parts = [styled(TeamPhrase.DIGEST(language, day), "bold")]
    for source, own in by_source.items():
        lines = [_line(item, language) for item in own[:_PER_SOURCE]]
        more = [TeamPhrase.MORE(language, len(own) - len(lines))] if len(own) > len(lines) else []
        parts.append("\n".join((styled(escape(source), "bold"), *lines, *more)))
    return "\n\n".join(parts)


def _line(item: ChangedDocument, language: Language) -> str:
    is_new_page = item.change == "added" and item.kind not in ("thread", "conversation")
    return f"• {link(item.url, item.title)}" + f" ({TeamPhrase.NEW(language)})" * is_new_page
