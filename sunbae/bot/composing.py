"""An answer, a plan or a step as a Slack message."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from agent.answer import Answer, Step
from agent.plan import Plan
from index.filters import Filters
from index.links import parse_id
from index.profile import Profile
from index.search.hit import Hit
from index.search.view import IndexView
from index.text.language import Language
from sunbae.bot.formatting import escape, link, mrkdwn
from sunbae.bot.words import Phrase, tool_label

Block = dict[str, Any]
# Messages that are already in Slack send these ids back, so they must not change.
ButtonAction = Literal["approve", "cancel", "good", "bad"]
_BUTTONS = {
    "approve": Phrase.APPROVE,
    "cancel": Phrase.CANCEL,
    "good": Phrase.HELPFUL,
    "bad": Phrase.NOT_HELPFUL,
}


class ReplyComposer:
    def __init__(self, view: IndexView, language: Language, ask_in: str | None) -> None:
        self._view, self._language, self._ask_in = view, language, ask_in

    def answer(self, answer: Answer) -> str:
        language = self._language
        mentions = self._mentions(answer)
        marks = {f"[{n}]": link(hit.url, f"[{n}]") for n, hit in enumerate(answer.sources, start=1)}
        names = "|".join(map(re.escape, sorted(mentions, key=len, reverse=True))) or "(?!)"
        pattern = re.compile(rf"(\[\d+\]|(?<![\w#@/.-])(?:{names})(?![A-Za-z0-9_-]))")

        def write(text: str, quoted: bool) -> str:
            # A quotation stays as it was written, and calls nobody.
            known = {} if quoted else mentions | marks
            return "".join(known.get(piece) or escape(piece) for piece in pattern.split(text))

        parts = [mrkdwn(answer.answer, write)]
        if answer.notice and answer.sources:
            parts.insert(0, f"_{Phrase.QUOTING(language)}_")
        if answer.status == "not_found":
            parts.append(self._whom_to_ask(answer, mentions))
        for label, hits in ((Phrase.SOURCES, answer.sources), (Phrase.NEAREST, answer.nearest)):
            lines = [_source(n, hit, mentions) for n, hit in enumerate(hits, start=1)]
            parts += ["\n".join((f"*{label(language)}*", *lines))] if lines else []
        return "\n\n".join(parts)

    def plan(self, plan: Plan) -> str:
        steps = enumerate(plan.steps, start=1)
        lines = (
            f"{n}. {tool_label(step.tool, self._language)}: {_brief(step.goal, 250)}"
            for n, step in steps
        )
        return "\n".join((Phrase.PLAN(self._language), *lines))

    def step(self, step: Step) -> str:
        query = step.args.get("query") or step.args.get("topic")
        # As code, where no address in it becomes a link.
        shown = _brief(str(query), 80).replace("`", "'")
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
        """Channels, and the full names and handles that are only one person's."""
        found: dict[str, set[str]] = {}
        for profile in map(Profile.of, self._view.documents(Filters(kinds=("person",)))):
            names = (profile.name, profile.display_name, f"@{profile.handle}")
            for name in names:
                # One English word is too often an ordinary one: Will, May, Mark.
                if len(name) > 2 and not re.fullmatch("[A-Za-z]+", name):
                    found.setdefault(name, set()).add(f"<@{profile.user_id}>")
        for name, id in self._view.channel_ids():
            found.setdefault(f"#{name}", set()).add(f"<#{id}>")
        return {name: only.pop() for name, only in found.items() if len(only) == 1}


def buttons(language: Language, value: str, *actions: ButtonAction) -> Block:
    """Return a row of buttons. Slack sends `value` back, with the language before it."""
    return {
        "type": "actions",
        "elements": [
            {"type": "button", "action_id": action, "text": _plain(_BUTTONS[action](language))}
            | {"value": f"{language} {value}"}
            for action in actions
        ],
    }


def sections(text: str, below: Sequence[Block] = ()) -> list[Block]:
    # Verbatim, or Slack would make links and mentions of whatever looks like one.
    return [{"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}, *below]


def reason_form(language: Language, value: str) -> Block:
    field = {"type": "plain_text_input", "action_id": "text", "multiline": True, "max_length": 2000}
    label = _plain(Phrase.REASON(language))
    return {
        "type": "modal",
        "callback_id": "reason",
        "private_metadata": value,
        "title": _plain(Phrase.FEEDBACK(language)),
        "submit": _plain(Phrase.SEND(language)),
        "blocks": [{"type": "input", "block_id": "reason", "label": label, "element": field}],
    }


def _source(number: int, hit: Hit, mentions: dict[str, str]) -> str:
    channel = mentions.get(hit.path[0].lower()) if hit.path and parse_id(hit.id).channel else None
    return f"[{number}] {link(hit.url, hit.title)} {channel or ''}".rstrip()


def _brief(text: str, length: int) -> str:
    return escape(" ".join(text.split())[:length])[: length + 50]


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": text}
