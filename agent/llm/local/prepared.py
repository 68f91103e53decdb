"""The default local model in the user's cache, where it is put on its first use."""

import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path
from threading import Timer

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from agent.llm.chat import ModelError

# Part of the folder's name. Increase it when the export changes, so that it is made again.
_EXPORT_VERSION = 1
# The longest that the download and the conversion may take together.
_PREPARATION_SECONDS = 2 * 3600
# These keep ONNX Runtime and the Hugging Face client from reporting their use to their makers.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

log = logging.getLogger(__name__)


def prepared_folder(name: str) -> Path:
    """Return the folder of the 4-bit model, after downloading and converting it if need be."""
    folder = user_cache_path("sunbae") / "models" / f"{Path(name).name}-int4-{_EXPORT_VERSION}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(f"{folder}.lock", timeout=_PREPARATION_SECONDS):
                if not folder.exists():
                    _prepare(name, folder)
        except Timeout:
            raise ModelError(f"Another process is still preparing {name}; try later.") from None
    return folder


def _prepare(name: str, folder: Path) -> None:
    """Run the export and log its progress. `folder` appears only once it is complete."""
    log.info("Preparing %s. This happens once, downloads 5 GB and takes a few minutes.", name)
    partial = Path(f"{folder}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    errors = partial / "errors.log"
    packages = str(Path(__file__).parents[3])
    with (
        errors.open("w") as error_file,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "agent.llm.local.export", name, str(partial)],
            env=os.environ | NO_TELEMETRY | {"PYTHONPATH": packages},
            stdout=subprocess.PIPE,
            stderr=error_file,
            text=True,
        ) as export,
    ):
        deadline = Timer(_PREPARATION_SECONDS, export.kill)
        deadline.start()
        try:
            for line in export.stdout or ():
                log.info("%s", line.rstrip())
        finally:
            deadline.cancel()
    report = errors.read_text(errors="replace")
    errors.unlink()
    if export.returncode:
        log.debug("%s", report)
        shutil.rmtree(partial)
        causes = [line.partition("Error: ")[2] for line in report.splitlines() if "Error: " in line]
        cause = causes[-1][:160].rstrip(".") if causes else "it was killed"
        raise ModelError(
            f"{name} could not be prepared ({cause}); check the connection to huggingface.co, "
            "and that 7 GB of disk are free."
        )
    partial.rename(folder)
