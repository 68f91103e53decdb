"""The questions and answers that people type, checked before they are stored."""

import re
import unicodedata

from index.errors import UsageError
from sunbae.services import Services

# In characters. An answer's is the most that a field of a form in Slack can hold.
MAX_QUESTION, MAX_ANSWER = 500, 3000


def clean_text(services: Services, text: str, what: str, limit: int) -> str:
    """Return typed text, normalised and with its secrets masked. Raises if it is empty or long."""
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
    text = re.sub(r"[\0\ufeff]", "", re.sub(r"\r\n?", "\n", text)).strip()
    if len(text) > limit:
        raise UsageError(f"The {what} is over {limit:,} characters; shorten it.")
    if not text:
        raise UsageError(f"The {what} is empty; write one.")
    return services.config.masker()(text)


def clean_question(services: Services, text: str) -> str:
    """Like `clean_text`, for a question, which is kept on one line."""
    return " ".join(clean_text(services, text, "question", MAX_QUESTION).split())
