"""The home: the folder with the settings, the tokens and the index."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from dotenv import dotenv_values
from platformdirs import user_data_path

from index.deadline import file_lock
from index.errors import UsageError
from ingest.files import UnreadableFile, decode
from sunbae.settings import Settings, parse_settings

# How long to wait for another command's edit of the settings.
_EDIT_SECONDS = 30
_TEMPLATE = """\
# Sunbae's settings. Tokens belong in the environment, or in .env beside this file.

# With no [llm] and no OPENROUTER_API_KEY or OPENAI_API_KEY, answers are quotes.
# [llm]
# base_url = "http://127.0.0.1:11434/v1"
# model = "a model that the endpoint serves"

# [schedule]
# cron = "0 3 * * *"
# timezone = "Asia/Seoul"
"""


@dataclass(frozen=True, slots=True)
class Home:
    """A home folder, with methods to read and edit its `sunbae.toml` and `.env`."""

    folder: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str] | None) -> "Home":
        """Return the home at `folder`, `SUNBAE_HOME` or the default, creating it if needed."""
        chosen = Path(folder or os.environ.get("SUNBAE_HOME") or user_data_path("sunbae"))
        chosen = chosen.expanduser().absolute()
        try:
            # It will hold private channels and tokens, so only its owner may enter.
            chosen.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(
                f"{chosen} cannot be the home ({error.strerror}); give --home a writable folder."
            ) from None
        return cls(chosen)

    @property
    def settings_file(self) -> Path:
        return self.folder / "sunbae.toml"

    @property
    def env_file(self) -> Path:
        return self.folder / ".env"

    @property
    def restore_marker(self) -> Path:
        """The file that exists while `restore` runs, and after it was killed."""
        return self.folder / "restoring"

    def require_whole(self) -> None:
        """Raise if a restore has yet to put the catalog here, so that no empty one is made."""
        if self.restore_marker.exists() and not (self.folder / "catalog.sqlite").exists():
            raise UsageError(
                f"The restore into {self.folder} has not finished; run `sunbae restore` again."
            )

    def settings(self) -> Settings:
        """Read and validate the settings file. A missing file gives the defaults."""
        return parse_settings(read_text(self.settings_file), self.settings_file)

    def environ(self) -> Mapping[str, str]:
        """Return the non-empty variables of the home's .env and the environment, which wins."""
        saved = dotenv_values(stream=io.StringIO(read_text(self.env_file)), interpolate=False)
        return {name: value for name, value in (*saved.items(), *os.environ.items()) if value}

    def source(self, name: str) -> dict[str, object] | None:
        """Return a source's settings as the file has them, or None if it is not listed."""
        sources = tomlkit.parse(read_text(self.settings_file)).unwrap().get("sources", {})
        return dict(sources[name]) if name in sources else None

    def set_source(
        self, name: str, values: Mapping[str, object] | None, replace: bool = False
    ) -> None:
        """Add or update a source's settings, or remove them if `values` is None.

        With `replace`, keys that `values` lacks are deleted. The file's comments are kept.
        """
        with self._editing() as document:
            sources = document.setdefault("sources", tomlkit.table(is_super_table=True))
            if values is None:
                sources.pop(name, None)
            elif name in sources:
                for key in sources[name].keys() - values.keys() if replace else ():
                    del sources[name][key]
                sources[name].update(values)
            else:
                sources[name] = values

    def create_settings(self) -> None:
        """Write the template, unless the settings file has content already."""
        with self._editing():
            pass

    @contextmanager
    def _editing(self) -> Iterator[tomlkit.TOMLDocument]:
        """Yield the settings as TOML under a lock, then validate and save them atomically."""
        file = self.settings_file.resolve()
        with file_lock(self.folder / "settings.lock", _EDIT_SECONDS):
            # Report a file that is already invalid, before trying to edit it.
            self.settings()
            document = tomlkit.parse(read_text(file) or _TEMPLATE)
            yield document
            text = tomlkit.dumps(document)
            parse_settings(text, file)
            draft = file.with_suffix(".draft")
            try:
                draft.write_text(text, encoding="utf-8")
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)


def read_text(file: Path) -> str:
    """Return a file's text in any common encoding, or "" if the file does not exist."""
    try:
        return decode(file.read_bytes())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise UsageError(
            f"{file} cannot be read ({error.strerror}); check its permissions."
        ) from None
    except UnreadableFile:
        raise UsageError(f"{file} is not text; save it as UTF-8.") from None
