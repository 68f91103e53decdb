"""The retry policy for requests to a chat model."""

import time
from collections.abc import Callable

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from agent.llm.chat import ModelError

# The seconds before each retry. They are short, because someone is waiting for the answer.
_WAITS = (0.2, 1.0, 3.0)


def model_retries(
    may_retry: Callable[[], bool] = lambda: True, sleep: Callable[[float], object] = time.sleep
) -> Retrying:
    """Return a retrier that repeats a request while `ModelError.retry` and `may_retry` allow it."""

    def is_worth_retrying(error: BaseException) -> bool:
        return isinstance(error, ModelError) and error.retry and may_retry()

    def wait(seconds: float) -> None:
        sleep(seconds)

    return Retrying(
        retry=retry_if_exception(is_worth_retrying),
        stop=stop_after_attempt(len(_WAITS) + 1),
        wait=wait_chain(*map(wait_fixed, _WAITS)),
        sleep=wait,
        reraise=True,
    )
