"""Downloading and reading the files that Notion hosts for a page, before their URLs expire."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from index.links import notion_id
from ingest.files import MAX_FILE_BYTES, READER_VERSION, UnreadableFile, check_file, readable
from ingest.files.reader import FileReader
from ingest.notion.api.client import NotionApi, NotionApiError
from ingest.notion.records import parse_blocks
from ingest.notion.records.types import Attachment, Block, Comment, Entry, Gap, Json, digest, walk


class PageAttachments:
    """Collects the files of one page, with their text.

    A file in `previous` is not downloaded again if its name and edit time are the same and that
    time is earlier than `settled_before`.
    """

    def __init__(
        self,
        api: NotionApi,
        reader: FileReader,
        entry: Entry,
        previous: tuple[Attachment, ...],
        settled_before: float,
    ) -> None:
        self._api, self._entry, self._settled_before = api, entry, settled_before
        self._reader = reader
        self._previous = {file.key: file for file in previous}
        self._files: dict[str, Attachment] = {}
        self.gaps: list[Gap] = []

    def add_block(self, block: Block, raw: Json) -> None:
        """Add the file of a file, PDF or image block."""
        edited = parse_blocks.epoch_seconds(raw.get("last_edited_time")) or self._entry.edited
        self._add_file(
            Attachment(block.id, block.detail, edited, block.id), parse_blocks.payload(raw)
        )

    def add_comment(self, raw: Json, block: str) -> None:
        """Add the files that are attached to a comment."""
        edited = parse_blocks.epoch_seconds(raw.get("last_edited_time")) or self._entry.edited
        for number, file in enumerate(raw.get("attachments") or ()):
            key = f"{parse_blocks.bare_id(raw['id'])}-{number}"
            self._add_file(Attachment(key, parse_blocks.file_name(file), edited, block), file)

    def add_properties(self) -> None:
        """Add the files in the page's properties of type `files`."""
        wanted: dict[str, tuple[Attachment, str, int]] = {}
        for cell in self._entry.cells:
            for position, span in enumerate(cell.spans if cell.origin == "files" else ()):
                # A file in a property has no id, so its key is made from the property, the file's
                # name and the number of earlier files with that name.
                duplicates = sum(other.text == span.text for other in cell.spans[:position])
                key = f"{digest(cell.id or cell.name, span.text, duplicates):x}"
                file = Attachment(key, span.text, self._entry.edited)
                if not (span.href or self._reuse_previous(file)):
                    wanted[key] = file, cell.name, position
        try:
            # Fetch the page again, since the signed URLs from the listing may have expired.
            fresh = self._api.get(f"pages/{self._entry.id}") if wanted else {}
        except NotionApiError as error:
            for file, _, _ in wanted.values():
                self._record_failure(file, error)
            return
        for file, name, position in wanted.values():
            listed = ((fresh.get("properties") or {}).get(name) or {}).get("files") or []
            if position < len(listed):
                self._add_file(file, listed[position])

    def attachments(
        self, blocks: Iterable[Block], comments: Iterable[Comment]
    ) -> tuple[Attachment, ...]:
        """Return the files that were added, and those carried over from the previous fetch."""
        # Where a request failed, blocks and comments are carried over from the previous fetch. Keep
        # their files too.
        owners = {block.id for block in walk(blocks) if not block.url}
        owners.update(comment.id for comment in comments if comment.files)
        carried = {key: old for key, old in self._previous.items() if key.split("-")[0] in owners}
        return tuple((carried | self._files).values())

    def _add_file(self, file: Attachment, raw: Json) -> None:
        """Download and read a file, unless it is external or its previous text is still valid."""
        url = parse_blocks.signed_url(raw)
        if not url or self._reuse_previous(file):
            return
        # A file can be renamed to a title without an extension. The name in its URL then tells the
        # format.
        name = file.name if readable(file.name) else parse_blocks.url_name(url)
        name = name if PurePosixPath(name).suffix else file.name
        file = replace(file, reader=READER_VERSION)
        try:
            # `check_file` raises the reason to report: first for a format that cannot be read,
            # before any download, and then for a file that is too large.
            check_file(name, 0)
            if self._reader.must_wait(self._document_id(file), name):
                self._files[file.key] = replace(file, waits=True)
                return
            if (data := self._api.download(url, MAX_FILE_BYTES)) is None:
                check_file(name, MAX_FILE_BYTES + 1)
            text = self._reader.read(self._document_id(file), name, data or b"")
            read = replace(file, markdown=text.markdown, left_out=text.left_out, waits=text.waits)
            self._files[file.key] = read
        except UnreadableFile as reason:
            self._files[file.key] = replace(file, unreadable=str(reason))
        except NotionApiError as error:
            self._record_failure(file, error)

    def _reuse_previous(self, file: Attachment) -> bool:
        """Keep a file's previous text if it is unchanged. Return whether the file is now added."""
        old = self._previous.get(file.key)
        if (
            old
            and (old.name, old.edited, old.reader) == (file.name, file.edited, READER_VERSION)
            and old.edited < self._settled_before
            and not self._reader.runs_ocr(self._document_id(file))
        ):
            self._files[file.key] = old
        return file.key in self._files

    def _document_id(self, file: Attachment) -> str:
        return f"{notion_id(self._entry.id)}:{file.key}"

    def _record_failure(self, file: Attachment, error: NotionApiError) -> None:
        """Record a failed download as a gap, and keep the file's previous text if there is any."""
        reason = f"{file.name} could not be downloaded ({error}); the next sync tries again."
        self.gaps.append(Gap(reason, file.block, failed=True))
        if old := self._previous.get(file.key):
            self._files[file.key] = old
