"""Responding to the person who pressed a button or sent a form, and to nobody else."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from index.errors import SunbaeError, UsageError
from sunbae.bot.blocks import Block
from sunbae.bot.client import SlackClient
from sunbae.bot.formatting import escape, quoted
from sunbae.bot.forms import Interaction, form
from sunbae.bot.team.words import TeamPhrase

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Responder:
    slack: SlackClient

    def tell(self, to: Interaction, words: str, below: Sequence[Block] = ()) -> None:
        """Show a message that only this person sees."""
        self.slack.post_ephemeral(to.channel, to.thread or None, to.user, words, below)

    def open(
        self, press: Interaction, name: str, title: str, submit: str, *blocks: Block | None
    ) -> None:
        """Open a form, which carries the press back with it. Raises `SunbaeError`."""
        view = form(name, title, submit, press.metadata, *blocks)
        self.slack.call("views.open", False, trigger_id=press.trigger, view=view)

    @contextmanager
    def reporting_errors(self, to: Interaction, typed: str = "") -> Iterator[None]:
        """Tell the person of an error in the block, and give back what they had `typed`."""
        try:
            yield
        except SunbaeError as error:
            if not isinstance(error, UsageError):
                log.warning("A press or a form in Slack failed: %s", error)
            words = TeamPhrase.NOT_DONE(to.language, escape(str(error)))
            self.tell(to, f"{words}\n{quoted(typed)}" if typed else words)
