"""Sharing a sync's budget for OCR among the sources whose files wait for it."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from index.errors import SunbaeError
from ingest.files.ocr.languages import OcrLanguages
from ingest.files.reader import OcrTask

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class OcrBudget:
    """How many scanned pages and pictures a sync may read, and what finds OCR's models."""

    pictures: int
    load_languages: Callable[[], OcrLanguages]

    def share(self, waiting: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, OcrTask]]:
        """Yield a task for each source, given the ids of its waiting files.

        Run each before asking for the next: what a source leaves of its share goes to the others.
        """
        names = sorted(filter(waiting.get, waiting), key=lambda name: len(waiting[name]))
        if not (names and self.pictures):
            return
        try:
            languages = self.load_languages()
        except SunbaeError as error:
            log.warning("%s", error)
            return
        left = self.pictures
        for number, name in enumerate(names):
            if share := math.ceil(left / (len(names) - number)):
                task = OcrTask(frozenset(waiting[name]), share, languages)
                yield name, task
                left -= share - task.pictures
