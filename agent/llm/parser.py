"""Reading a model's reply as an action or an answer, forgiving what small models get wrong."""

import ast
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_KEYWORD = r"(?:^[ \t*`]*|(?<=[.!?] )){}\**:\**[ \t]*"
_OBSERVATION = re.compile(_KEYWORD.format("Observation"), re.MULTILINE)
_THOUGHT = re.compile(_KEYWORD.format("Thought"), re.MULTILINE)
_ANSWER = re.compile(_KEYWORD.format("(?:Final )?Answer"), re.MULTILINE)
_ACTION = re.compile(_KEYWORD.format("Action") + r"`?(?!None\b)([\w-]+)", re.MULTILINE)
_CALL = re.compile(r"^Action:.*\nAction Input:", re.MULTILINE)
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


def parse_reply(reply: str) -> ToolAction | str:
    """An action, or the answer's text. Raises `ValueError`, worded for the model, for neither."""
    # Only tools observe. What follows a model's own "Observation:" is made up.
    text = _OBSERVATION.split(_THINKING.sub("", reply))[0].strip()
    action, answer = _ACTION.search(text), _ANSWER.search(text)
    if action and not (answer and answer.start() < action.start()):
        thought = _THOUGHT.sub("", text[: action.start()]).strip(" \n`")
        return ToolAction(thought, action[1], _arguments(text[action.end() :]))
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


def parse_arguments(reply: str, tool: str) -> dict[str, Any]:
    """The arguments for this tool, bare or as an action. Raises `ValueError` for another tool's."""
    action = _ACTION.search(_THINKING.sub("", reply))
    args = _arguments(action.string[action.end() :]) if action else parse_object(reply)
    named = action[1] if action else tool
    for name_key, args_key in (("tool", "args"), ("tool", "arguments"), ("name", "arguments")):
        if isinstance(args.get(args_key), dict) and name_key in args:
            named, args = args[name_key], args[args_key]
    if named != tool:
        raise ValueError(f"This step may call only {tool}.")
    return args


def _arguments(text: str) -> dict[str, Any]:
    text = _ACTION.split(text)[0]
    return parse_object(text) if re.sub(r"Action Input:|[\s()`*]", "", text) else {}


def parse_object(text: str) -> dict[str, Any]:
    """The first JSON object in a reply. Raises `ValueError`, worded for the model."""
    text = _THINKING.sub("", text)
    start = text.find("{")
    readers: tuple[Callable[[], Any], ...] = (
        lambda: json.JSONDecoder(strict=False).raw_decode(text, start)[0],
        lambda: ast.literal_eval(text[start : text.rfind("}") + 1]),
    )
    for read in readers if start >= 0 else ():
        try:
            # The round trip refuses what JSON cannot hold, such as a set or half a character.
            args = json.loads(json.dumps(read(), ensure_ascii=False, allow_nan=False).encode())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(args, dict):
            return args
    raise ValueError('Action Input must be one JSON object, such as {"query": "parking"}.')
