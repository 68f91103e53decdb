"""The API's requests and results, which OpenAPI describes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from agent.answer import AnswerStatus, CheckMethod, Mode, Step, Usage
from agent.plan import Plan
from agent.settings import Effort
from index.search.view import MAX_QUERY_CHARACTERS

# A link or an id. With a limit, pydantic also refuses text that is not valid Unicode.
Reference = Annotated[str, Field(max_length=2000)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str = Field(min_length=1, max_length=MAX_QUERY_CHARACTERS)
    thread: str | None = Field(
        None, max_length=200, description="Whoever knows it can go on with it."
    )
    history: list[dict[str, str]] = Field([], description="Earlier turns, as role and content.")
    effort: Effort | None = None
    plan: bool | Plan = Field(False, description="True to plan first, or a plan to run.")
    stages: bool = Field(False, description="Also stream what the question is waiting for.")


class Verdict(BaseModel):
    approve: bool
    plan: Plan | None = Field(None, description="An edited plan to run instead.")


class Found(BaseModel):
    id: str
    source: str
    kind: str
    title: str
    url: str
    score: float
    last_edited_time: str
    preview: str
    passage: str
    path: list[str]
    local_day: str = Field(description="The day of the last edit, in the company's time zone.")
    local_preview: str = Field(description="The preview, with times in the company's time zone.")
    day_known: bool = Field(description="False if the edit was only on or before that day.")
    authors: list[str]
    matches: list[str] = Field(description="A search's words, as this hit writes them.")
    html: str = Field(description="The passage rendered, with matching or supporting words marked.")


class Search(BaseModel):
    query: str
    hits: list[Found]
    notice: str | None = Field(description="Why the search was slower or weaker than usual.")


class Answered(BaseModel):
    id: str
    answer: str
    html: str = Field(description="The answer rendered, with no link, image or tag of its own.")
    status: AnswerStatus
    mode: Mode
    sources: list[Found]
    nearest: list[Found]
    people: list[str]
    steps: list[Step]
    plans: list[Plan]
    usage: Usage
    notice: str | None
    checked: CheckMethod
    dropped: int = Field(description="How many of the model's claims were left out.")


class Covered(BaseModel):
    sources: list[dict[str, Any]]
    months: dict[str, dict[str, int]] = Field(description="Threads by channel and month.")


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    syncs: Literal["ok", "failed or overdue"]
    slack: Literal["connected", "disconnected", "off"]
