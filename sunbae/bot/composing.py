"""Formatting an answer, a plan or a step as a Slack message."""

import re

from agent.answer import Answer, Step
from agent.plan import Plan
from index.filters import Filters
from index.links import parse_id
from index.profile import Profile
from index.search.hit import Hit
from index.search.view import IndexView
from index.text.language import Language
from sunbae.bot.formatting import escape, link, mrkdwn, styled
from sunbae.bot.words import Phrase, tool_label


class ReplyComposer:
    """Writes the mrkdwn text of replies, for one viewer and in one language."""

    def __init__(self, view: IndexView, language: Language, ask_in: str | None) -> None:
        self._view, self._language, self._ask_in = view, language, ask_in

    def answer(self, answer: Answer) -> str:
        """Return an answer with linked citations and mentions, followed by its sources."""
        language = self._language
        # A verified answer is given often, and must not notify its curator each time.
        mentions = {} if answer.verified else self._mentions(answer)
        citations = {
            f"[{n}]": link(hit.url, f"[{n}]") for n, hit in enumerate(answer.sources, start=1)
        }
        names = "|".join(map(re.escape, sorted(mentions, key=len, reverse=True))) or "(?!)"
        pattern = re.compile(rf"(\[\d+\]|(?<![\w#@/.-])(?:{names})(?![A-Za-z0-9_-]))")

        def write(text: str, quoted: bool) -> str:
            # Leave a quotation as it was written, so that it notifies nobody.
            known = {} if quoted else mentions | citations
            return "".join(known.get(piece) or escape(piece) for piece in pattern.split(text))

        parts = [mrkdwn(answer.answer, write)]
        if answer.caveat:
            parts.append(styled(Phrase.INCOMPLETE(language), "italic"))
        if answer.model_notice and answer.sources:
            parts.insert(0, styled(Phrase.QUOTING(language), "italic"))
        # With sources the asker can check it. Without any, nothing at all vouches for it.
        if answer.is_unjudged and not answer.sources:
            parts.append(styled(Phrase.UNJUDGED(language), "italic"))
        if answer.status == "not_found":
            parts.append(self._whom_to_ask(answer, mentions))
        for label, hits in ((Phrase.SOURCES, answer.sources), (Phrase.NEAREST, answer.nearest)):
            lines = [_source_line(n, hit, mentions) for n, hit in enumerate(hits, start=1)]
            parts += ["\n".join((styled(label(language), "bold"), *lines))] if lines else []
        return "\n\n".join(parts)

    def plan(self, plan: Plan) -> str:
        """Return a plan as a numbered list."""
        steps = enumerate(plan.steps, start=1)
        lines = (
            f"{n}. {tool_label(step.tool, self._language)}: {_shorten(step.goal, 250)}"
            for n, step in steps
        )
        return "\n".join((Phrase.PLAN(self._language), *lines))

    def step(self, step: Step) -> str:
        """Return the progress line for one tool call."""
        query = step.args.get("query") or step.args.get("topic")
        # The query is shown as code, so that Slack does not turn a URL in it into a link.
        shown = _shorten(str(query), 80).replace("`", "'")
        return tool_label(step.tool, self._language) + (f": `{shown}`" if query else "")

    def _whom_to_ask(self, answer: Answer, mentions: dict[str, str]) -> str:
        if answer.people:
            named = (mentions.get(person.name) or escape(person.name) for person in answer.people)
            return Phrase.ASK_PEOPLE(self._language, ", ".join(named))
        if self._ask_in:
            return Phrase.ASK_THERE(
                self._language, mentions.get(self._ask_in) or escape(self._ask_in)
            )
        return Phrase.ASK_ANYONE(self._language)

    def _mentions(self, answer: Answer) -> dict[str, str]:
        """Map each channel name, and each name or handle of just one person, to its mention."""
        found: dict[str, set[str]] = {}
        for profile in map(Profile.of, self._view.documents(Filters(kinds=("person",)))):
            names = (profile.name, profile.display_name, f"@{profile.handle}")
            for name in names:
                # Skip a name that is one English word, which is often an ordinary word too: Will,
                # May, Mark.
                if len(name) > 2 and not re.fullmatch("[A-Za-z]+", name):
                    found.setdefault(name, set()).add(f"<@{profile.user_id}>")
        for name, id in self._view.channel_ids():
            found.setdefault(f"#{name}", set()).add(f"<#{id}>")
        return {name: only.pop() for name, only in found.items() if len(only) == 1}


def _source_line(number: int, hit: Hit, mentions: dict[str, str]) -> str:
    channel = mentions.get(hit.path[0].lower()) if hit.path and parse_id(hit.id).channel else None
    return f"[{number}] {link(hit.url, hit.title)} {channel or ''}".rstrip()


def _shorten(text: str, length: int) -> str:
    """Return the text on one line, cut and escaped. Escaping may add up to 50 characters."""
    return escape(" ".join(text.split())[:length])[: length + 50]
