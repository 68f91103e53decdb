"""Reading a conversation's turns, and the search context of a follow-up question."""

from collections.abc import Iterable, Mapping, Sequence

from agent.llm.chat import ModelMessage
from index.errors import UsageError

# Only this many of a conversation's latest turns are used.
MAX_TURNS = 40
# A turn that a caller supplies is cut to this length.
_MAX_TURN_CHARACTERS = 10_000
# How much of the start of each turn goes into the search context.
_CONTEXT_CHARACTERS = 300


def read_history(history: Iterable[Mapping[str, str]]) -> list[ModelMessage]:
    """Validate the history that a caller supplies, and return its latest turns."""
    turns = []
    for turn in history:
        match turn:
            case {"role": "user" | "assistant" as role, "content": str(content)}:
                text = content[:_MAX_TURN_CHARACTERS].encode(errors="replace").decode()
                turns.append(ModelMessage("user" if role == "user" else "assistant", text))
            case _:
                raise UsageError(
                    'A turn of the history is wrong; write {"role": "user" or "assistant", '
                    '"content": "…"}.'
                )
    return turns[-MAX_TURNS:]


def search_context(turns: Sequence[ModelMessage]) -> str:
    """Return a follow-up's search context: how the last two questions and the last answer began."""
    asked = [turn.content[:_CONTEXT_CHARACTERS] for turn in turns if turn.role == "user"][-2:]
    answered = [t.content[:_CONTEXT_CHARACTERS] for t in turns[-1:] if t.role == "assistant"]
    return " ".join((*asked, *answered))
