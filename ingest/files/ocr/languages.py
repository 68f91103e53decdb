"""Finding Tesseract's language files, which the system's package manager installs."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path

HOW_TO_INSTALL = (
    "run `apt install tesseract-ocr-script-hang`, `dnf install tesseract-script-hangul` or "
    "`brew install tesseract-lang`, or set TESSDATA_PREFIX to a folder with Hangul.traineddata."
)
NOT_INSTALLED = f"Scans and screenshots wait for OCR, whose model is missing; {HOW_TO_INSTALL}"
# The best first. The model of the Hangul script reads Korean and English, and makes under half the
# errors of the two languages' own models.
_CHOICES = ("Hangul", "script/Hangul", "kor+eng")
# Where Debian, Fedora, Alpine and Homebrew put them.
_FOLDERS = (
    "/usr/share/tesseract-ocr/5/tessdata",
    "/usr/share/tesseract-ocr/4.00/tessdata",
    "/usr/share/tesseract/tessdata",
    "/usr/share/tessdata",
    "/usr/local/share/tessdata",
    "/opt/homebrew/share/tessdata",
)


@dataclass(frozen=True, slots=True)
class OcrLanguages:
    """The folder of Tesseract's models, and the names of those to use, joined by plus signs."""

    folder: str
    names: str

    @property
    def is_best(self) -> bool:
        return self.names != _CHOICES[-1]


def find_languages(environ: Mapping[str, str]) -> OcrLanguages | None:
    """Return the best models that are installed, or None if there are none."""
    chosen = environ.get("TESSDATA_PREFIX")
    for names, folder in product(_CHOICES, (chosen,) if chosen else _FOLDERS):
        if all(Path(folder, f"{name}.traineddata").is_file() for name in names.split("+")):
            return OcrLanguages(folder, names)
    return None
