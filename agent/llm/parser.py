"""Parsing a model's reply as a tool call or an answer, tolerating small models' mistakes."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

# Some chat templates write the opening tag themselves, so that the reply has only the closing one.
_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)|\A.*?</think>", re.DOTALL)
# A label such as "Action:" at the start of a line or a sentence, with or without Markdown.
_KEYWORD = r"(?:^[ \t*`]*|(?<=[.!?] )){}\**:\**[ \t]*"
_OBSERVATION = re.compile(_KEYWORD.format("Observation"), re.MULTILINE)
_THOUGHT = re.compile(_KEYWORD.format("Thought"), re.MULTILINE)
_ANSWER = re.compile(_KEYWORD.format("(?:Final )?Answer"), re.MULTILINE)
_ACTION = re.compile(_KEYWORD.format("Action") + r"`?(?!None\b)([\w-]+)", re.MULTILINE)
# What follows a tool's name, and does not follow the first word of "Action: Call the help desk".
_ARGUMENTS = re.compile(r"[`*]*\s*(?:[`*]*Action Input|(?:```\w*\s*|\()?\{|\(\))")
# A reply that starts with one of ReAct's labels follows its format.
_STARTS_AS_REACT = re.compile(
    r"(?:```\w*\s*)?[*`]*(?:(?:Thought|(?:Final )?Answer)\**:|Action: None\b)"
)
# A further ReAct step that a model writes after its answer. Bold labels are the answer's own.
_NEXT_STEP = re.compile(r"^(?:Thought:|Action:.*\nAction Input:)", re.MULTILINE)
# Strings are matched too, so that a brace inside one is not counted.
_BRACE_OR_STRING = re.compile(r"""[{}]|"(?:[^"\\]|\\.)*+"|(?<!\w)'(?:[^'\\]|\\.)*+'""")
# The words that the prompt asks for, at the start or the end of a reply.
_NOT_FOUND = re.compile(r"\A\W*NOT[ _]FOUND\b(?!\W+(?:error|means))|(?<!404 )\bNOT FOUND\W*\Z")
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

    @property
    def text(self) -> str:
        """The call in ReAct's format."""
        arguments = json.dumps(self.args, ensure_ascii=False)
        return f"Thought: {self.thought}\nAction: {self.tool}\nAction Input: {arguments}"


def without_reasoning(reply: str) -> str:
    """Return a reply without the reasoning that some models write into it."""
    return _THINKING.sub("", reply)


def parse_reply(reply: str, cut_off: bool = False, tools: Collection[str] = ()) -> ToolAction | str:
    """Return the tool call that a reply asks for, or else its answer's text.

    "Action:" starts a call only before arguments or one of the `tools`, since an answer may use
    the word too. Raises `ValueError`, worded for the model, if the reply holds neither.
    """
    text = without_reasoning(reply).strip()
    is_react = _STARTS_AS_REACT.match(text)
    answer = _ANSWER.search(text) if is_react else None
    actions = _ACTION.finditer(text, 0, answer.start() if answer else len(text))
    if action := next(
        (a for a in actions if a[1] in tools or _ARGUMENTS.match(text, a.end())), None
    ):
        thought = _THOUGHT.sub("", text[: action.start()]).strip(" \n`")
        # Only tools produce observations, so drop any that the model made up.
        arguments = _OBSERVATION.split(text[action.end() :])[0]
        return ToolAction(thought, action[1], _parse_action_input(arguments, cut_off))
    if answer:
        text = text[answer.end() :].removesuffix("```" if text.startswith("```") else "")
        text = _NEXT_STEP.split(text)[0].strip()
    elif is_react or text.startswith("Observation:"):
        text = ""
    if not text:
        raise ValueError("Your reply had neither an Action nor an Answer.")
    return text


def declines(answer: str) -> bool:
    """Whether an answer says that nothing was found, and nothing else."""
    if re.search(r"\w.*\[E\d+", answer.replace("NOT FOUND", ""), re.DOTALL):
        return False
    is_one_sentence = not re.search(r"[.!?]\s+\w|\n\s*\w", answer.strip())
    return bool(_NOT_FOUND.search(answer) or (is_one_sentence and _DECLINED.match(answer)))


def parse_arguments(reply: str, tool: str, cut_off: bool = False) -> dict[str, Any]:
    """Return the tool's arguments from a reply that is bare JSON, wrapped JSON or an action.

    Raises `ValueError` if the reply calls another tool or cannot be parsed.
    """
    action = _ACTION.search(without_reasoning(reply))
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
    return dict(_without_nulls(args))


def _without_nulls(value: Any) -> Any:
    """Drop the fields that are null, which is how a strict schema leaves out an optional one."""
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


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
    _, brace, rest = without_reasoning(text).partition("{")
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
