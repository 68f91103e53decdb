"""Errors that are shown to the user as they are: one sentence, with the cause and the remedy."""


class SunbaeError(Exception):
    """Something failed for a reason that the user can act on."""


class UsageError(SunbaeError):
    """A setting, an argument or a token is wrong or missing."""


def safe_cause(error: Exception) -> str:
    """For a log. Another library's message may hold a token, so only its class is named."""
    return str(error) if isinstance(error, SunbaeError) else type(error).__name__
