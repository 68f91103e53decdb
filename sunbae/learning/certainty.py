"""Which answers are sure enough to post for someone who did not ask the bot."""

from agent.answer import Answer
from agent.llm.chat import RoleModels
from index.search.scoring import CLEARLY_RELEVANT


def is_sure(answer: Answer, models: RoleModels | None) -> bool:
    """Whether an answer is verified, or is a strong model's and has passed its checks whole.

    Quotes and a small model's answers are wrong too often, whatever their score.
    """
    if answer.mode == "verified":
        return True
    if models is None or models.answer.is_small or answer.mode == "quotes":
        return False
    if not answer.sources or answer.dropped or answer.notice:
        return False
    if models.check:
        return answer.checked == "judge"
    return answer.sources[0].score >= CLEARLY_RELEVANT
