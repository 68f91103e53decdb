"""What OCR has read, kept by the hash of each file so that no picture is read twice.

Text is kept only with a document that shows it, and is deleted with that document.
"""

import json
from collections.abc import Mapping

from index.store.catalog import Catalog

# The text of each of a file's pictures, by key. None marks a picture that could not be read.
PictureTexts = Mapping[str, str | None]


class OcrTexts:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def get(self, hash: str) -> dict[str, str | None]:
        """Return all that has been read of a file, under any name."""
        rows = self._catalog.all("SELECT texts FROM ocr_texts WHERE hash = ? ORDER BY rowid", hash)
        return {key: text for (texts,) in rows for key, text in json.loads(texts).items()}

    def has_document(self, id: str) -> bool:
        return bool(self._catalog.one("SELECT 1 FROM ocr_texts WHERE document = ?", id))

    def keep(self, id: str, hash: str, texts: PictureTexts) -> None:
        """Replace what is kept with a document. Nothing is kept if the document is not indexed."""
        with self._catalog.transaction() as db:
            db.execute("DELETE FROM ocr_texts WHERE document = ?", (id,))
            if any(texts.values()):
                sql = "INSERT INTO ocr_texts SELECT ?, id, ? FROM documents WHERE id = ?"
                db.execute(sql, (hash, json.dumps(texts, ensure_ascii=False), id))

    def keep_blank(self, hash: str, texts: PictureTexts) -> None:
        """Record pictures in which no text was found, and which may so have no document."""
        with self._catalog.transaction() as db:
            db.execute("DELETE FROM ocr_texts WHERE hash = ? AND document IS NULL", (hash,))
            db.execute("INSERT INTO ocr_texts VALUES (?, NULL, ?)", (hash, json.dumps(texts)))
