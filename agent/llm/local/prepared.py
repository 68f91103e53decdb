"""The default local model in the user's cache, where it is put on its first use."""

import logging
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from threading import Timer

from agent.llm.chat import ModelError
from index.embedding.model_cache import PREPARATION_SECONDS, cached_model

# Part of the folder's name. Increase it when the export changes, so that it is made again.
_EXPORT_VERSION = 1

log = logging.getLogger(__name__)


def prepared_folder(name: str) -> Path:
    """Return the folder of the 4-bit model, after downloading and converting it if need be."""
    return cached_model(f"{Path(name).name}-int4-{_EXPORT_VERSION}", partial(_prepare, name))


def _prepare(name: str, folder: Path) -> None:
    """Fill an empty folder, by running the export in a subprocess, and log its progress."""
    log.info("Preparing %s. This happens once, downloads 5 GB and takes a few minutes.", name)
    errors = folder / "errors.log"
    packages = str(Path(__file__).parents[3])
    with (
        errors.open("w") as error_file,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "agent.llm.local.export", name, str(folder)],
            env=os.environ | {"PYTHONPATH": packages},
            stdout=subprocess.PIPE,
            stderr=error_file,
            text=True,
        ) as export,
    ):
        deadline = Timer(PREPARATION_SECONDS, export.kill)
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
        causes = [line.partition("Error: ")[2] for line in report.splitlines() if "Error: " in line]
        cause = causes[-1][:160].rstrip(".") if causes else "it was killed"
        raise ModelError(
            f"{name} could not be prepared ({cause}); check the connection to huggingface.co, "
            "and that 7 GB of disk are free."
        )
