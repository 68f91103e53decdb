"""The settings of a GitHub source."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from index.settings import HTTP_URL
from ingest.source_settings import SourceSettings

TOKEN = "GITHUB_TOKEN"
_REPOSITORY = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)


class GitHubSettings(SourceSettings):
    kind: Literal["github"] = "github"
    # Each is "owner/name".
    repositories: tuple[str, ...]
    token_env: str = TOKEN
    base_url: str = Field(default="https://api.github.com", pattern=HTTP_URL)
    # Says that all who can ask may read the private repositories. `readers` is the other choice.
    everyone: bool = False
    # Accounts that are bots although GitHub lists them as people.
    bots: tuple[str, ...] = ()
    # Colleagues' names by their logins, where a profile has none or another than Slack has.
    names: dict[str, str] = Field(default={})
    # Below GitHub's secondary limit of 900.
    requests_per_minute: float = Field(default=600, gt=0)
    # How many pull requests of each repository one sync checks for edited reviews.
    reread: int = Field(default=5, ge=0)

    @field_validator("repositories")
    @classmethod
    def _check_repositories(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names or not all(map(_REPOSITORY.fullmatch, names)):
            raise ValueError('list them by owner and name, such as ["acme/shop"]')
        return tuple(dict.fromkeys(name.lower() for name in names))

    @field_validator("base_url")
    @classmethod
    def _check_base_url(cls, url: str) -> str:
        if re.search(r"[@?#\s]", url):
            raise ValueError("write only the API's address, such as https://HOST/api/v3")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _check_one_choice(self) -> Self:
        if self.everyone and self.readers is not None:
            raise ValueError("give it either `readers` or `everyone = true`")
        return self

    @property
    def has_chosen_readers(self) -> bool:
        return self.everyone or self.readers is not None
