"""An endpoint's errors, in whichever shape they come, and what to tell the operator of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agent.llm.chat import ModelError
from index.http_headers import read_retry_after

_TOO_LONG = re.compile(r"context_length_exceeded|exceed_context_size|maximum context length")


@dataclass(frozen=True, slots=True)
class EndpointError(Exception):
    """An error status, or an error inside a reply whose status is 200."""

    status: int
    message: str
    # The provider's own names for the error, and the option that it is about.
    code: str
    param: str
    retry_after: float | None
    # False if the endpoint says outright that asking again is of no use.
    may_retry: bool

    @classmethod
    def of(cls, status: int, body: Any, headers: Mapping[str, str]) -> "EndpointError":
        """Read an error's body. With the status 200, the error's own code stands in."""
        # Gemini puts its error in a list.
        body = body[0] if isinstance(body, list) and body else body
        body = body.get("error", body) if isinstance(body, dict) else body
        fields = body if isinstance(body, dict) else {"message": body}
        code, metadata = str(fields.get("code") or ""), fields.get("metadata")
        if status == 200:
            status = int(code) if code.isdecimal() else 502
        stable = metadata.get("error_type") if isinstance(metadata, dict) else None
        return cls(
            status,
            " ".join(str(fields.get("message") or "").split()),
            " ".join(str(name) for name in (code, fields.get("type"), stable) if name),
            str(fields.get("param") or ""),
            read_retry_after(headers),
            headers.get("x-should-retry") != "false" and "insufficient_quota" not in code,
        )

    @property
    def is_about_length(self) -> bool:
        """Whether the prompt and the reply's limit together exceed the model's window."""
        return bool(_TOO_LONG.search(f"{self.code} {self.message}"))

    @property
    def is_temporary(self) -> bool:
        is_usual = self.status in (408, 409, 429) or self.status >= 500
        return self.may_retry and (is_usual or self.retry_after is not None)

    @property
    def is_refusal(self) -> bool:
        """Whether the endpoint refuses something in the request, other than its length."""
        return self.status in (400, 404, 422) and not self.is_about_length

    def names(self, option: str) -> bool:
        """Whether the error refuses this option of the request."""
        if not self.is_refusal:
            return False
        said = (self.param or self.message).replace("json_schema", "response_format")
        return bool(re.search(rf"(?<!\w){option}(?!\w)", said))

    def explain(self, host: str, model: str, table: str, key: str | None) -> ModelError:
        """Return the error to show. `table` is where the settings choose the model."""
        status = self.status
        detail = (self.message.replace(key, "…") if key else self.message)[:160].rstrip(".")
        is_gone = status in (404, 410) or "model_not_found" in self.code
        if status == 401 or (status == 403 and not detail):
            said = f"refused the key ({status}); check the key"
        elif self.is_about_length:
            said = f"cannot read a prompt this long ({detail}); lower {table} context_window"
        elif is_gone or (status == 400 and model in self.message.replace("`", " ").split()):
            said = f"answered {status} ({detail}); if {model} is gone, set {table} model to another"
        elif self.is_temporary:
            said = f"answered {status} ({detail or 'no reason'}); ask again later"
        elif status in (402, 403, 429):
            said = f"answered {status} ({detail}); see your account with the provider"
        else:
            said = f"answered {status} ({detail}); check {table}"
        names = re.findall(r"\b[a-z_]{3,40}\b", f"{self.code} {self.param}")
        summary = " ".join((f"HTTP {status}", *dict.fromkeys(names)))
        return ModelError(f"The model at {host} {said}.", self.is_temporary, summary)
