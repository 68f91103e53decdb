"""How a sync reads files: in a child process, and with the text of their pictures added."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from threading import Event, Lock
from typing import TypeVar

from index.errors import SunbaeError
from index.write.ocr_texts import OcrTexts, PictureTexts
from ingest.files.contents import FileText, Picture, UnreadableFile, name_places, no_text_error
from ingest.files.formats import (
    can_load_ocr,
    check_file,
    is_image,
    is_plain_text,
    read_file,
    read_picture,
)
from ingest.files.ocr.languages import HOW_TO_INSTALL, NOT_INSTALLED, OcrLanguages, find_languages
from ingest.files.worker import Worker

T = TypeVar("T")

# A reader has this long for a file, and more for each megabyte. OCR has as long for a picture.
MAX_SECONDS = 120
_SECONDS_PER_MEGABYTE = 10
_OCR_FAILED = "OCR could not read {}; save it again, or at a lower resolution."


@dataclass(frozen=True, slots=True)
class FileResult:
    """A file's text. It is empty for a scan that OCR has not read yet."""

    markdown: str = ""
    title: str | None = None
    # The sentences on parts that could not be read.
    left_out: str = ""
    # Whether it has pictures that wait for OCR.
    waits: bool = False


@dataclass(slots=True)
class OcrTask:
    """The ids of the files whose pictures are to be read, and how many more pictures may be."""

    ids: Collection[str]
    pictures: int
    languages: OcrLanguages
    # Called after each picture. It may block, so that questions are answered first.
    advance: Callable[[], None] = lambda: None


class FileReader:
    """Reads one source's files during one sync. Any thread may use it.

    With an `ocr` task it reads those files' pictures. Otherwise they get only the text that OCR has
    found before. `mask` removes secrets from what OCR reads, before that is stored.
    """

    def __init__(
        self,
        worker: Worker,
        texts: OcrTexts,
        mask: Callable[[str], str],
        ocr: OcrTask | None = None,
        retry_failed: bool = False,
    ) -> None:
        self._worker, self._texts, self._mask = worker, texts, mask
        self._ocr, self._retry_failed = ocr, retry_failed
        self._ocr_lock = Lock()
        # By document id, the hash and the pictures' text that are kept once it is stored.
        self._unsaved: dict[str, tuple[str, PictureTexts]] = {}

    @property
    def scans(self) -> Collection[str]:
        """The ids of the files for OCR. If there are any, a source reads nothing else."""
        return self._ocr.ids if self._ocr else ()

    def runs_ocr(self, id: str) -> bool:
        """Whether reading this file now would run OCR on it."""
        return bool(self._ocr and self._ocr.pictures > 0 and id in self._ocr.ids)

    def must_wait(self, id: str, name: str) -> bool:
        """Whether a file is a picture that is not worth downloading before OCR's turn comes."""
        return is_image(name) and not self.runs_ocr(id) and not self._texts.has_document(id)

    def read(self, id: str, name: str, data: bytes) -> FileResult:
        """Read the file whose document has this id. Raises `UnreadableFile`."""
        check_file(name, len(data))
        if is_plain_text(name):
            text = read_file(name, data)
            return FileResult(text.markdown, text.title)
        text = self.run(partial(read_file, name), data)
        hash = hashlib.sha256(data).hexdigest()
        found = self._read_pictures(id, name, data, hash, text.pictures) if text.pictures else {}
        # Text from the file's earlier version must not outlast it.
        if id not in self._unsaved and self._texts.has_document(id):
            self._unsaved[id] = hash, {}
        result = _with_pictures(text, found)
        if text.pictures and not (result.markdown or result.waits):
            raise UnreadableFile(result.left_out) if result.left_out else no_text_error()
        return result

    def run(self, parse: Callable[[bytes], T], data: bytes) -> T:
        """Call a module-level function on a file's bytes, within the limits of time and memory."""
        return self._worker.run(
            MAX_SECONDS + _SECONDS_PER_MEGABYTE * (len(data) >> 20), parse, data
        )

    def save_ocr(self, id: str) -> None:
        """Keep what OCR has read for a document. Call it once the document is stored."""
        if unsaved := self._unsaved.pop(id, None):
            self._texts.keep(id, *unsaved)

    def _read_pictures(
        self, id: str, name: str, data: bytes, hash: str, pictures: tuple[Picture, ...]
    ) -> PictureTexts:
        with self._ocr_lock:
            found = self._texts.get(hash)
            # A copy of the file may have been read a moment ago, by another thread.
            for other, texts in list(self._unsaved.values()):
                found |= texts if other == hash else {}
            if self._retry_failed:
                found = {key: text for key, text in found.items() if text is not None}
            known = len(found)
            for picture in pictures:
                if self._ocr and picture.key not in found and self.runs_ocr(id):
                    found[picture.key] = self._recognise(name, data, picture, self._ocr)
            if any(found.values()):
                self._unsaved[id] = hash, found
            elif len(found) > known or self._retry_failed:
                self._texts.keep_blank(hash, found)
            return found

    def _recognise(self, name: str, data: bytes, picture: Picture, task: OcrTask) -> str | None:
        task.pictures -= 1
        try:
            job = (read_picture, name, data, picture.key, task.languages)
            return self._mask(self._worker.run(MAX_SECONDS, *job))
        except UnreadableFile:
            return None
        finally:
            task.advance()


def load_ocr(environ: Mapping[str, str]) -> OcrLanguages:
    """Return OCR's models. Raises `SunbaeError`, with how to install them, if they do not load."""
    if not (languages := find_languages(environ)):
        raise SunbaeError(NOT_INSTALLED)
    with closing(Worker(Event())) as worker:
        if not worker.run(MAX_SECONDS, can_load_ocr, languages):
            raise SunbaeError(f"OCR's model in {languages.folder} is damaged; {HOW_TO_INSTALL}")
    return languages


def _with_pictures(text: FileText, found: PictureTexts) -> FileResult:
    """Return a file's text, followed by that of each picture under a heading that says OCR."""
    passages = [f"# {p.label} (OCR)\n\n{found[p.key]}" for p in text.pictures if found.get(p.key)]
    failed = [p.label.lower() for p in text.pictures if found.get(p.key, "") is None]
    return FileResult(
        "\n\n".join(filter(None, (text.markdown, *passages))),
        text.title,
        " ".join((*text.left_out, *name_places(_OCR_FAILED, failed))),
        any(picture.key not in found for picture in text.pictures),
    )
