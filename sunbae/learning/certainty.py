"""Which answers are sure enough to post for someone who did not ask the bot."""

from agent.answer import Answer

# The score that the first source of an answer needs if no judge has read that answer.
SURE_SCORE = 0.9


def is_sure(answer: Answer) -> bool:
    """Whether an answer is verified, or is whole, has sources and has passed its checks."""
    if answer.mode == "verified":
        return True
    if answer.status != "answered" or not answer.sources or answer.dropped or answer.notice:
        return False
    return answer.checked == "judge" or answer.sources[0].score >= SURE_SCORE
