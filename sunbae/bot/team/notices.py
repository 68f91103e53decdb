"""What the bot posts after a sync: corrections, and requests to confirm a stale answer."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import groupby

from agent.journal.corrections import Correction
from index.curation.verified import StaleReason, VerifiedAnswer, read_answers
from index.errors import SunbaeError
from index.links import parse_id
from index.search.view import IndexView
from index.text.language import Language, question_language
from index.viewer import Viewer
from ingest.slack.api.client import SlackRequestError
from ingest.slack.fields import text
from sunbae.bot.client import SlackClient, is_temporary
from sunbae.bot.context import QuestionDeclined, authorize_asker
from sunbae.bot.formatting import escape, link, quoted, styled
from sunbae.bot.forms import button_row
from sunbae.bot.reply import ReplyTarget
from sunbae.bot.team.words import TeamPhrase
from sunbae.learning.corrections import find_corrections
from sunbae.learning.curators import Curator, find_curator
from sunbae.learning.verified import list_answers
from sunbae.services import Services

# The most of a source's new text that a correction quotes.
_QUOTED_CHARACTERS = 600

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Notices:
    """Posts each notice once, across processes and restarts."""

    services: Services
    slack: SlackClient

    def post_corrections(self) -> None:
        """Correct each outdated answer in its thread, as far as the day's cap allows."""
        journal, per_day = (
            self.services.journal,
            self.services.config.settings.bot.corrections_per_day,
        )
        found = [c for c in find_corrections(self.services, Viewer.operator()) if c.slack_thread]
        found.sort(key=lambda correction: correction.slack_thread or "")
        for thread, own in groupby(found, lambda correction: correction.slack_thread):
            if (
                journal.count_claims("correction ", datetime.now(UTC) - timedelta(days=1))
                >= per_day
            ):
                return
            self._once(f"correction {thread}", partial(self._correct, list(own)))

    def ask_owners(self) -> list[VerifiedAnswer]:
        """Ask each stale answer's owner to confirm it. Return those whose owner cannot be asked."""
        services, unowned = self.services, []
        for listed in list_answers(services, Curator.operator(services.index.catalog)):
            answer = listed.answer
            if listed.stale is None:
                continue
            readable = read_answers(
                services.index.catalog, Viewer(answer.owner.id), answer.document_id
            )
            if answer.owner.id and (readable or listed.stale == "removed"):
                key = f"stale {answer.id} {answer.verified_at}"
                self._once(key, partial(self._ask_owner, answer, listed.stale))
            else:
                unowned.append(answer)
        return unowned

    def _once(self, key: str, post: Callable[[], bool]) -> None:
        """Call `post` unless it has posted before. It returns whether it posted anything."""
        journal = self.services.journal
        if not journal.claim(key):
            return
        try:
            if not post():
                journal.release(key)
        except SunbaeError as error:
            # With no answer from Slack the message may have arrived, and twice is worse than never.
            if isinstance(error, SlackRequestError) and error.code and is_temporary(error):
                journal.release(key)
            log.warning("A notice could not be posted: %s.", str(error).rstrip("."))

    def _correct(self, corrections: Sequence[Correction]) -> bool:
        """Post what a thread's readers may know of its corrections, if anything."""
        first, access = corrections[0], self.services.config.settings.access
        view = self.services.view(Viewer(first.user, first.channel))
        language, thread = question_language(first.question), parse_id(first.slack_thread or "")
        parts = list(dict.fromkeys(self._describe(c, view, language) for c in corrections))
        if not any(parts):
            return False
        try:
            team, is_direct = text(self.slack.call("auth.test"), "team_id"), not first.channel
            place = ReplyTarget(thread.container, thread.item, first.user or "", team, is_direct)
            authorize_asker(self.slack, place, team, access)
        except (QuestionDeclined, SlackRequestError):
            return False
        words = "\n".join((styled(TeamPhrase.CORRECTION(language), "bold"), *filter(None, parts)))
        self.slack.post_whole(place.channel, place.thread, words)
        return True

    def _describe(self, correction: Correction, view: IndexView, language: Language) -> str:
        """Return what a source says now. Nothing is said of one that has been closed to them."""
        everything = self.services.view(Viewer.operator())
        if not (
            held := everything.document(correction.document) or everything.document(correction.url)
        ):
            return TeamPhrase.SOURCE_GONE(language)
        if not view.can_read([held.id]):
            return ""
        source = link(correction.url, held.title)
        if not correction.now:
            return TeamPhrase.NO_LONGER_SAYS(language, source)
        now = correction.now[:_QUOTED_CHARACTERS] + "…" * (len(correction.now) > _QUOTED_CHARACTERS)
        return f"{TeamPhrase.NOW_SAYS(language, source)}\n{quoted(now)}"

    def _ask_owner(self, answer: VerifiedAnswer, why: StaleReason) -> bool:
        language, owner = question_language(answer.question), answer.owner.id
        view = self.services.view(Viewer(owner))
        reason = TeamPhrase[why.upper()](language)
        sources = filter(None, (view.document(source.document) for source in answer.sources))
        lines = (
            TeamPhrase.STALE(language, escape(answer.question), reason),
            *(f"• {link(source.url, source.title)}" for source in sources),
        )
        labels = {} if why == "removed" else {"confirm": TeamPhrase.REVIEW(language)}
        row = button_row(
            language, answer.id, labels | {"remove_answer": TeamPhrase.REMOVE(language)}
        )
        below = [row] if find_curator(self.services, owner) else []
        self.slack.post_whole(self.slack.direct_channel(owner), None, "\n".join(lines), below)
        return True
