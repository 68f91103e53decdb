"""The settings of a git source."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from index.settings import HTTP_URL
from ingest.source_settings import SourceSettings

ForgeKind = Literal["github", "gitlab", "bitbucket", "azure"]
_REMOTE = re.compile(r"(?:https?|ssh|git|file)://\S.*|\w[\w.-]*@\w[\w.-]*:(?!:)\S+")


def is_remote(location: str) -> bool:
    """Whether a location is a git URL and not a local path."""
    return bool(_REMOTE.fullmatch(location))


class GitSettings(SourceSettings):
    kind: Literal["git"] = "git"
    path: Path | None = None
    url: str | None = None
    # By default the branch that is checked out, or the remote's default branch.
    branch: str | None = Field(default=None, min_length=1)
    # Patterns as in .gitignore.
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # The repository's web address and kind of host, for when the remote's URL does not show them.
    web_url: str | None = Field(default=None, pattern=HTTP_URL)
    forge: ForgeKind | None = None

    @model_validator(mode="before")
    @classmethod
    def _take_url_as_path(cls, values: Any) -> Any:
        """Accept a URL in `path`, by moving it to `url`."""
        if isinstance(values, dict) and is_remote(str(values.get("path"))) and "url" not in values:
            return values | {"path": None, "url": values["path"]}
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("give it either a path or a url")
        if self.url and not is_remote(self.url):
            raise ValueError("write its url as https://host/team/repo or git@host:team/repo")
        if self.branch and re.search(r"^[-+]|[\s:*?\[\\^~]|\.\.|@\{", self.branch):
            raise ValueError("its branch is not a branch's name")
        return self
