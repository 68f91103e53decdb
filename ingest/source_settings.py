"""The settings that sources of every kind take."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from index.settings import StrictSettings


class SourceSettings(StrictSettings):
    """The base class of every kind's settings.

    A subclass adds `kind`, as a `Literal` with a default, and its own keys. Three key names mean
    the same in every kind that has them: `path`, `url` and `token_env`.
    """

    if TYPE_CHECKING:
        kind: str

    # The people and channels that may read the source. If unset, everyone may.
    readers: tuple[str, ...] | None = None
    # The source's own schedule, which overrides `cron` under [schedule].
    cron: str | None = None

    @property
    def local_path(self) -> Path | None:
        """The file or folder that the source reads, if it is on this machine."""
        return getattr(self, "path", None)

    @property
    def location(self) -> str | None:
        """The absolute path or the URL that the source was added with."""
        return str(self.local_path.resolve()) if self.local_path else getattr(self, "url", None)

    @property
    def token_variable(self) -> str | None:
        """The environment variable that holds the source's token."""
        return getattr(self, "token_env", None)

    def relative_to(self, folder: Path) -> Self:
        """Return these settings with a relative `path` resolved against `folder`."""
        path = self.local_path
        return self.model_copy(update={"path": folder / path.expanduser()}) if path else self

    def restrictions(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield each restricted page's link with its readers. An empty link is the whole source."""
        if self.readers is not None:
            yield "", self.readers
