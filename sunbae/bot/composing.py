"""An answer, a plan or a step as a Slack message."""

import re
from collections.abc import Sequence
from typing import Any

from agent.answer import Answer, Step
from agent.plan import Plan
from index.filters import Filters
from index.search.hit import Hit
from index.store.index import Index
from index.viewer import Viewer
from sunbae.bot.formatting import escape, link, mrkdwn
from sunbae.bot.words import Words

Block = dict[str, Any]


class ReplyComposer:
    def __init__(self, index: Index, viewer: Viewer, words: Words, ask_in: str | None) -> None:
        self._index, self._viewer, self._words, self._ask_in = index, viewer, words, ask_in

    def answer(self, answer: Answer) -> str:
        words = self._words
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
            parts.insert(0, f"_{words('quoting')}_")
        if answer.status == "not_found":
            parts.append(self._whom_to_ask(answer, mentions))
        for label, hits in (("sources", answer.sources), ("nearest", answer.nearest)):
            lines = [_source(n, hit, mentions) for n, hit in enumerate(hits, start=1)]
            parts += ["\n".join((f"*{words(label)}*", *lines))] if lines else []
        return "\n\n".join(parts)

    def plan(self, plan: Plan) -> str:
        steps = enumerate(plan.steps, start=1)
        lines = (f"{n}. {self._words(step.tool)}: {_brief(step.goal, 250)}" for n, step in steps)
        return "\n".join((self._words("plan"), *lines))

    def step(self, step: Step) -> str:
        query = step.args.get("query") or step.args.get("topic")
        # As code, where no address in it becomes a link.
        shown = _brief(str(query), 80).replace("`", "'")
        return self._words(step.tool) + (f": `{shown}`" if query else "")

    def _whom_to_ask(self, answer: Answer, mentions: dict[str, str]) -> str:
        if answer.people:
            named = (mentions.get(person.name) or escape(person.name) for person in answer.people)
            return self._words("ask_people", ", ".join(named))
        if self._ask_in:
            return self._words("ask_there", mentions.get(self._ask_in) or escape(self._ask_in))
        return self._words("ask_anyone")

    def _mentions(self, answer: Answer) -> dict[str, str]:
        """Channels, and the full names and handles that are only one person's."""
        found: dict[str, set[str]] = {}
        for person in self._index.documents(self._viewer, Filters(kinds=("person",))):
            facts = {p.name: p.text for p in person.properties}
            names = (person.title, facts.get("Display name", ""), f"@{facts.get('Handle', '')}")
            for name in names:
                # One English word is too often an ordinary one: Will, May, Mark.
                if len(name) > 2 and not re.fullmatch("[A-Za-z]+", name):
                    found.setdefault(name, set()).add(f"<@{person.authors[0].id}>")
        for name, id in self._index.channel_ids(self._viewer):
            found.setdefault(f"#{name}", set()).add(f"<#{id}>")
        return {name: only.pop() for name, only in found.items() if len(only) == 1}


def buttons(words: Words, value: str, *actions: str) -> Block:
    return {
        "type": "actions",
        "elements": [
            {"type": "button", "action_id": action, "text": _plain(words(action))}
            | {"value": f"{words.language} {value}"}
            for action in actions
        ],
    }


def sections(text: str, below: Sequence[Block] = ()) -> list[Block]:
    # Verbatim, or Slack would make links and mentions of whatever looks like one.
    return [{"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}, *below]


def reason_form(words: Words, value: str) -> Block:
    field = {"type": "plain_text_input", "action_id": "text", "multiline": True, "max_length": 2000}
    label = _plain(words("reason"))
    return {
        "type": "modal",
        "callback_id": "reason",
        "private_metadata": value,
        "title": _plain(words("feedback")),
        "submit": _plain(words("send")),
        "blocks": [{"type": "input", "block_id": "reason", "label": label, "element": field}],
    }


def _source(number: int, hit: Hit, mentions: dict[str, str]) -> str:
    channel = (
        mentions.get(hit.path[0].lower()) if hit.path and hit.id.startswith("slack:") else None
    )
    return f"[{number}] {link(hit.url, hit.title)} {channel or ''}".rstrip()


def _brief(text: str, length: int) -> str:
    return escape(" ".join(text.split())[:length])[: length + 50]


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": text}
