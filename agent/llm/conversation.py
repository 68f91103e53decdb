"""The turns of a conversation, and what a follow-up is searched with."""

from collections.abc import Iterable, Mapping, Sequence

from agent.llm.chat import ModelMessage
from index.errors import UsageError

MAX_TURNS = 40
_MAX_CHARACTERS = 10_000
_ANSWER_START = 300


def read_history(history: Iterable[Mapping[str, str]]) -> list[ModelMessage]:
    """The latest of the turns that a caller hands in."""
    turns = []
    for turn in history:
        match turn:
            case {"role": "user" | "assistant" as role, "content": str(content)}:
                text = content[:_MAX_CHARACTERS].encode(errors="replace").decode()
                turns.append(ModelMessage("user" if role == "user" else "assistant", text))
            case _:
                raise UsageError(
                    'A turn of the history is wrong; write {"role": "user" or "assistant", '
                    '"content": "…"}.'
                )
    return turns[-MAX_TURNS:]


def search_context(turns: Sequence[ModelMessage]) -> str:
    """The last two questions, and how the last answer began."""
    asked = [turn.content[:_ANSWER_START] for turn in turns if turn.role == "user"][-2:]
    answered = [t.content[:_ANSWER_START] for t in turns[-1:] if t.role == "assistant"]
    return " ".join((*asked, *answered))
