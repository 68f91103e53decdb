"""The user's cache of prepared models, in which a folder counts only while it is whole."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from index.deadline import file_lock
from index.errors import SunbaeError

# The longest that a model's download and conversion may take together.
PREPARATION_SECONDS = 2 * 3600
# Holds the size of every other file in a model's folder.
_SIZES = "sizes.json"


def turn_off_telemetry() -> None:
    """Keep ONNX Runtime and the Hugging Face client from reporting their use to their makers.

    Both read these variables when they are first imported. Subprocesses inherit them.
    """
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def cached_model(name: str, prepare: Callable[[Path], None]) -> Path:
    """Return a model's folder. If it is missing or damaged, `prepare` first fills an empty one."""
    turn_off_telemetry()
    folder = user_cache_path("sunbae") / "models" / name
    if not _is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with file_lock(f"{folder}.lock", PREPARATION_SECONDS):
            if not _is_whole(folder):
                _replace(folder, prepare)
    return folder


@contextmanager
def reading_model(folder: Path) -> Iterator[None]:
    """Turn a failure to load a file of the folder into an error that gives the remedy."""
    try:
        yield
    except Exception as error:  # Each library has its own types, and some raise `Exception`.
        raise SunbaeError(
            f"The model in {folder} cannot be loaded ({type(error).__name__}); delete that "
            "folder, and it is prepared again."
        ) from error


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def _replace(folder: Path, prepare: Callable[[Path], None]) -> None:
    """Prepare the model beside `folder`, which it replaces only once it is complete."""
    partial = Path(f"{folder}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        prepare(partial)
        files = (file for file in partial.rglob("*") if file.is_file())
        sizes = {str(file.relative_to(partial)): file.stat().st_size for file in files}
        (partial / _SIZES).write_text(json.dumps(sizes))
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
