"""Judging claims in the way that suits the model's size."""

from agent.check.large_judge import judge_together
from agent.check.small_judge import judge_one_by_one
from agent.check.verdict import Ask, JudgeInput, Verdict
from agent.llm.chat import ChatModel


def judge_claims(model: ChatModel, ask: Ask, given: JudgeInput) -> list[Verdict]:
    """Return a verdict for each statement. Raises `ModelError` if the model gives none."""
    judge = judge_one_by_one if model.is_small else judge_together
    return judge(ask, model.context_window, given)
