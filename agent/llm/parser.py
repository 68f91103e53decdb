"""Parsing a model's reply as a tool call or an answer, tolerating small models' mistakes."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
# A label such as "Action:" at the start of a line or a sentence, with or without Markdown.
_KEYWORD = r"(?:^[ \t*`]*|(?<=[.!?] )){}\**:\**[ \t]*"
_OBSERVATION = re.compile(_KEYWORD.format("Observation"), re.MULTILINE)
_THOUGHT = re.compile(_KEYWORD.format("Thought"), re.MULTILINE)
_ANSWER = re.compile(_KEYWORD.format("(?:Final )?Answer"), re.MULTILINE)
_ACTION = re.compile(_KEYWORD.format("Action") + r"`?(?!None\b)([\w-]+)", re.MULTILINE)
_CALL = re.compile(r"^Action:.*\nAction Input:", re.MULTILINE)
# Strings are matched too, so that a brace inside one is not counted.
_BRACE_OR_STRING = re.compile(r"""[{}]|"(?:[^"\\]|\\.)*+"|(?<!\w)'(?:[^'\\]|\\.)*+'""")
# The ways in which a model says that it found no answer, in English and Korean.
_DECLINED = re.compile(
    r"\W*(?:NOT[ _]FOUND\b(?!\W+(?:error|means))|I (?:do not|don['’]t) know\b"
    r"|(?:I['’]m sorry, but )?I (?:could not|couldn['’]t|cannot|can['’]t) (?:find|answer)"
    r"|(?:죄송하지만,? )?(?:\S+ ){0,4}(?:찾지 못했|찾을 수 없)습니다\W*$"
    r"|[^.]{0,120}\b(?:is|are) not (?:\w+ )?(?:mentioned|stated|specified|provided|given|found) in "
    r"(?:the|any|these) (?:\w+ )?(?:passages?|results?|evidence|texts?|documents?)\W*$"
    r"|There is no (?:information|mention)"
    r"|The (?:\w+ )?(?:passages?|results?|evidence|text) (?:\w+ )?(?:do|does) not"
    r"|The answer does not (?:provide|give|state|specify))",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ToolAction:
    """A tool call that the model asked for, with its stated reason."""

    thought: str
    tool: str
    args: dict[str, Any]


def parse_reply(reply: str, cut_off: bool = False) -> ToolAction | str:
    """Return the tool call that a reply asks for, or else its answer's text.

    Raises `ValueError`, worded for the model, if the reply holds neither.
    """
    # Only tools produce observations, so drop any that the model made up, and all that follows.
    text = _OBSERVATION.split(_THINKING.sub("", reply))[0].strip()
    action, answer = _ACTION.search(text), _ANSWER.search(text)
    if action and not (answer and answer.start() < action.start()):
        thought = _THOUGHT.sub("", text[: action.start()]).strip(" \n`")
        return ToolAction(thought, action[1], _parse_action_input(text[action.end() :], cut_off))
    if answer:
        fenced = text.startswith("```")
        text = text[answer.end() :].removesuffix("```" if fenced else "")
        text = _CALL.split(_THOUGHT.split(text)[0])[0].strip()
    elif _THOUGHT.match(text):
        text = ""
    if not text:
        raise ValueError("Your reply had neither an Action nor an Answer.")
    return text


def declines(answer: str) -> bool:
    """Whether an answer says that nothing was found, and cites no evidence for a claim."""
    match = _DECLINED.match(answer) or re.search(r"(?<!404 )\bNOT FOUND\W*$", answer)
    return bool(match) and not re.search(r"\w.*\[E\d+", answer.replace("NOT FOUND", ""))


def parse_arguments(reply: str, tool: str, cut_off: bool = False) -> dict[str, Any]:
    """Return the tool's arguments from a reply that is bare JSON, wrapped JSON or an action.

    Raises `ValueError` if the reply calls another tool or cannot be parsed.
    """
    action = _ACTION.search(_THINKING.sub("", reply))
    args = (
        _parse_action_input(action.string[action.end() :], cut_off)
        if action
        else parse_object(reply, cut_off)
    )
    named = action[1] if action else tool
    for name_key, args_key in (("tool", "args"), ("tool", "arguments"), ("name", "arguments")):
        if isinstance(args.get(args_key), dict) and name_key in args:
            named, args = args[name_key], args[args_key]
    if named != tool:
        raise ValueError(f"This step may call only {tool}.")
    return args


def _parse_action_input(text: str, cut_off: bool) -> dict[str, Any]:
    """Return the arguments in the text that follows "Action: name", up to any next action."""
    text = _ACTION.split(text)[0]
    # A tool may take no arguments, but a reply that was cut off may just not have reached them.
    has_none = not (cut_off or re.sub(r"Action Input:|[\s()`*]", "", text))
    return {} if has_none else parse_object(text, cut_off)


def parse_object(text: str, cut_off: bool = False) -> dict[str, Any]:
    """Return the first JSON object in a reply. Raises `ValueError`, worded for the model.

    Sloppy JSON is repaired, unless the reply was `cut_off` by its token limit: a repair would
    close the unfinished value, and pass it off as what the model meant.
    """
    _, brace, rest = _THINKING.sub("", text).partition("{")
    with suppress(ValueError, RecursionError):
        try:
            value = json.JSONDecoder(strict=False).raw_decode(brace + rest)[0]
        except ValueError:
            value = None if cut_off else _repair_object(brace + rest)
        # The round trip rejects what cannot be stored or sent on, such as NaN or a lone surrogate.
        value = json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
        if isinstance(value, dict):
            return value
    raise ValueError('Action Input must be one JSON object, such as {"query": "parking"}.')


def _repair_object(text: str) -> object:
    """Repair the object that starts the text. Returns None if it is never closed."""
    from json_repair import loads

    # Given two objects json-repair returns the last, so it gets only the first.
    depth = 0
    for token in _BRACE_OR_STRING.finditer(text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return loads(text[: token.end()], skip_json_loads=True)
    return None
