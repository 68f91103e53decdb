"""Reading a model's reply as an action or an answer, forgiving what small models get wrong."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_KEYWORD = r"(?:^[ \t*`]*|(?<=[.!?] )){}\**:\**[ \t]*"
_OBSERVATION = re.compile(_KEYWORD.format("Observation"), re.MULTILINE)
_THOUGHT = re.compile(_KEYWORD.format("Thought"), re.MULTILINE)
_ANSWER = re.compile(_KEYWORD.format("(?:Final )?Answer"), re.MULTILINE)
_ACTION = re.compile(_KEYWORD.format("Action") + r"`?(?!None\b)([\w-]+)", re.MULTILINE)
_CALL = re.compile(r"^Action:.*\nAction Input:", re.MULTILINE)
# Strings are matched too, so that a brace inside one is not counted.
_BRACE_OR_STRING = re.compile(r"""[{}]|"(?:[^"\\]|\\.)*+"|(?<!\w)'(?:[^'\\]|\\.)*+'""")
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
    thought: str
    tool: str
    args: dict[str, Any]


def parse_reply(reply: str, cut_off: bool = False) -> ToolAction | str:
    """An action, or the answer's text. Raises `ValueError`, worded for the model, for neither."""
    # Only tools observe. What follows a model's own "Observation:" is made up.
    text = _OBSERVATION.split(_THINKING.sub("", reply))[0].strip()
    action, answer = _ACTION.search(text), _ANSWER.search(text)
    if action and not (answer and answer.start() < action.start()):
        thought = _THOUGHT.sub("", text[: action.start()]).strip(" \n`")
        return ToolAction(thought, action[1], _arguments(text[action.end() :], cut_off))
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
    said = _DECLINED.match(answer) or re.search(r"(?<!404 )\bNOT FOUND\W*$", answer)
    return bool(said) and not re.search(r"\w.*\[E\d+", answer.replace("NOT FOUND", ""))


def parse_arguments(reply: str, tool: str, cut_off: bool = False) -> dict[str, Any]:
    """The arguments for this tool, bare or as an action. Raises `ValueError` for another tool's."""
    action = _ACTION.search(_THINKING.sub("", reply))
    args = (
        _arguments(action.string[action.end() :], cut_off)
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


def _arguments(text: str, cut_off: bool) -> dict[str, Any]:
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
            value = None if cut_off else _repaired(brace + rest)
        # The round trip refuses what cannot be stored or sent on, such as NaN or half a character.
        value = json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
        if isinstance(value, dict):
            return value
    raise ValueError('Action Input must be one JSON object, such as {"query": "parking"}.')


def _repaired(text: str) -> object:
    """Repair the object that starts the text. Returns None if it is never closed."""
    from json_repair import loads

    # Given two objects json-repair returns the last, so it gets only the first.
    depth = 0
    for token in _BRACE_OR_STRING.finditer(text):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return loads(text[: token.end()], skip_json_loads=True)
    return None
