"""What a judge is asked about a claim, and what it can reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from agent.evidence import Evidence
from agent.llm.chat import ModelReply, ModelRequest

# "no_claim" is a sentence that states nothing about the company, and "not_found" one that says
# what the writer could not find. "unsure" leaves a sentence as the exact checks left it.
Finding = Literal["supported", "contradicted", "unsupported", "no_claim", "not_found", "unsure"]
# Makes one request to the judge's model. Raises `ModelError`.
Ask = Callable[[ModelRequest], ModelReply]


@dataclass(frozen=True, slots=True)
class Statement:
    """A claim as a judge reads it: without its keys, and a table's row with its headings."""

    text: str
    cited: tuple[Evidence, ...] = ()
    # Whether code has settled what can be said of it, as for a sum, a command or a drafted message.
    # A small judge is not asked about these, because it refuses them.
    is_settled: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    finding: Finding
    # For a supported claim, the evidence that supports it, and the words there that do.
    keys: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    # For a refused claim, why.
    reason: str = ""


@dataclass(frozen=True, slots=True)
class JudgeInput:
    """All that a judge sees."""

    statements: Sequence[Statement]
    # What the writer was shown, best first.
    evidence: Sequence[Evidence]
    # The asker's own words, which are the evidence for what the asker told.
    asked: str
    # Whether a small model wrote the claims, so that none can be trusted without a source.
    needs_sources: bool = False


# Returns a verdict for each statement. Raises `ModelError` if the model fails or is unreadable.
Judge = Callable[[JudgeInput], list[Verdict]]
