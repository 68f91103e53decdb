"""Slack's buttons and modal forms: building them, and reading what comes back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from index.text.language import Language
from ingest.slack.fields import Json, part, parts, text
from sunbae.bot.blocks import Block

# The most characters in a button's label and in an option's.
_LABEL_CHARACTERS = 75


def button_row(language: Language, value: str, labels: Mapping[str, str]) -> Block:
    """Return a button for each action and label. Slack sends `value` back, after the language.

    Messages that are already in Slack send the actions' ids back, so those must not change.
    """
    elements = [
        {"type": "button", "action_id": action, "text": _label(label)}
        | {"value": f"{language} {value}"}
        for action, label in labels.items()
    ]
    return {"type": "actions", "elements": elements}


def form(name: str, title: str, submit: str, metadata: str, *blocks: Block | None) -> Block:
    """Return a modal with those of the blocks that are not None."""
    return {
        "type": "modal",
        "callback_id": name,
        "private_metadata": metadata,
        "title": _label(title),
        "submit": _label(submit),
        "blocks": [block for block in blocks if block],
    }


def text_field(
    name: str, label: str, limit: int, initial: str = "", lines: bool = True, optional: bool = False
) -> Block:
    element = {"type": "plain_text_input", "multiline": lines, "max_length": limit}
    return _field(name, label, element | ({"initial_value": initial} if initial else {}), optional)


def person_field(name: str, label: str, initial: str) -> Block:
    element = {"type": "users_select"} | ({"initial_user": initial} if initial else {})
    return _field(name, label, element)


def choice_field(name: str, label: str, options: Mapping[str, str]) -> Block:
    """Return radio buttons for these values and labels, with the first chosen."""
    listed = _options(options)
    element = {"type": "radio_buttons", "options": listed, "initial_option": listed[0]}
    return _field(name, label, element)


def checkboxes(name: str, label: str, options: Mapping[str, str], checked: bool = False) -> Block:
    listed = _options(options)
    element = {"type": "checkboxes", "options": listed}
    return _field(name, label, element | ({"initial_options": listed} if checked else {}), True)


def remark(words: str) -> Block:
    return {"type": "context", "elements": [{"type": "plain_text", "text": words}]}


@dataclass(frozen=True, slots=True)
class Interaction:
    """A press of a button, or the submission of the form that it opened."""

    user: str
    channel: str
    # The `ts` of the pressed message's thread, and its own. Either may be empty.
    thread: str
    message: str
    language: Language
    # What the button is about: the id of a question, a hand-off or a verified answer, and more.
    keys: Sequence[str]
    trigger: str = ""
    # For a form, its fields' states by name.
    fields: Json | None = None

    @classmethod
    def of_press(cls, body: Json, action: Json) -> "Interaction":
        code, *keys = text(action, "value").split(" ")
        message = part(body, "message")
        return cls(
            text(part(body, "user"), "id"),
            text(part(body, "channel"), "id"),
            text(message, "thread_ts") or text(part(body, "container"), "thread_ts"),
            text(message, "ts"),
            Language.KOREAN if code == Language.KOREAN else Language.ENGLISH,
            keys or [""],
            text(body, "trigger_id"),
        )

    @classmethod
    def of_form(cls, body: Json, view: Json) -> "Interaction":
        """Read a form whose metadata is that of the press."""
        channel, thread, message, code, keys = json.loads(text(view, "private_metadata"))
        user, fields = text(part(body, "user"), "id"), part(part(view, "state"), "values")
        return cls(user, channel, thread, message, Language(code), keys, fields=fields)

    @property
    def metadata(self) -> str:
        return json.dumps([self.channel, self.thread, self.message, self.language, self.keys])

    def value(self, name: str) -> str:
        """Return a field's text, chosen person or chosen option, or ""."""
        state = self._state(name)
        return text(state, "value", "selected_user") or text(
            part(state, "selected_option"), "value"
        )

    def checked(self, name: str) -> list[str]:
        return [text(option, "value") for option in parts(self._state(name), "selected_options")]

    def _state(self, name: str) -> Json:
        return part(part(self.fields or {}, name), "text")


def _field(name: str, label: str, element: Mapping[str, object], optional: bool = False) -> Block:
    return {
        "type": "input",
        "block_id": name,
        "label": {"type": "plain_text", "text": label},
        "element": {"action_id": "text", **element},
    } | ({"optional": True} if optional else {})


def _options(options: Mapping[str, str]) -> list[Block]:
    return [{"text": _label(label), "value": value} for value, label in options.items()]


def _label(words: str) -> Block:
    return {"type": "plain_text", "text": " ".join(words.split())[:_LABEL_CHARACTERS] or "…"}
