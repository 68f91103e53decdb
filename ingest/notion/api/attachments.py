"""Reading the files that Notion hosts for a page, while their signed addresses still work."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from ingest.files import MAX_FILE_BYTES, UnreadableFile, check_file, read_file, readable
from ingest.notion.api.client import NotionApi, NotionApiError
from ingest.notion.records import parse_blocks
from ingest.notion.records.types import Attachment, Block, Comment, Entry, Gap, Json, digest, walk


class PageAttachments:
    """The files of one page. Those last edited before `settled` are not downloaded again."""

    def __init__(
        self, api: NotionApi, entry: Entry, previous: tuple[Attachment, ...], settled: float
    ) -> None:
        self._api, self._entry, self._settled = api, entry, settled
        self._previous = {file.key: file for file in previous}
        self._files: dict[str, Attachment] = {}
        self.gaps: list[Gap] = []

    def add_block(self, block: Block, raw: Json) -> None:
        edited = parse_blocks.seconds(raw.get("last_edited_time")) or self._entry.edited
        self._add(Attachment(block.id, block.detail, edited, block.id), parse_blocks.payload(raw))

    def add_comment(self, raw: Json, block: str) -> None:
        edited = parse_blocks.seconds(raw.get("last_edited_time")) or self._entry.edited
        for number, file in enumerate(raw.get("attachments") or ()):
            key = f"{parse_blocks.bare(raw['id'])}-{number}"
            self._add(Attachment(key, parse_blocks.file_name(file), edited, block), file)

    def add_properties(self) -> None:
        wanted: dict[str, tuple[Attachment, str, int]] = {}
        for cell in self._entry.cells:
            for place, span in enumerate(cell.spans if cell.origin == "files" else ()):
                twins = sum(other.text == span.text for other in cell.spans[:place])
                key = f"{digest(cell.id or cell.name, span.text, twins):x}"
                file = Attachment(key, span.text, self._entry.edited)
                if not (span.href or self._reuse(file)):
                    wanted[key] = file, cell.name, place
        try:
            # The addresses in the listing may be hours old by now.
            fresh = self._api.get(f"pages/{self._entry.id}") if wanted else {}
        except NotionApiError as error:
            for file, _, _ in wanted.values():
                self._failed(file, error)
            return
        for file, name, place in wanted.values():
            listed = ((fresh.get("properties") or {}).get(name) or {}).get("files") or []
            if place < len(listed):
                self._add(file, listed[place])

    def attachments(
        self, blocks: Iterable[Block], comments: Iterable[Comment]
    ) -> tuple[Attachment, ...]:
        # Blocks and comments that were carried over from the last reading bring their files along.
        owners = {block.id for block in walk(blocks) if not block.url}
        owners.update(comment.id for comment in comments if comment.files)
        carried = {key: old for key, old in self._previous.items() if key.split("-")[0] in owners}
        return tuple((carried | self._files).values())

    def _add(self, file: Attachment, raw: Json) -> None:
        url = parse_blocks.signed_url(raw)
        if not url or self._reuse(file):
            return
        # A file can be renamed to a title without its ending.
        name = file.name if readable(file.name) else parse_blocks.url_name(url)
        name = name if PurePosixPath(name).suffix else file.name
        try:
            check_file(name, 0)
            if (data := self._api.download(url, MAX_FILE_BYTES)) is None:
                check_file(name, MAX_FILE_BYTES + 1)
            text = read_file(name, data or b"")
            read = replace(file, markdown=text.markdown, left_out=text.left_out or "")
            self._files[file.key] = read
        except UnreadableFile as reason:
            self._files[file.key] = replace(file, unreadable=str(reason))
        except NotionApiError as error:
            self._failed(file, error)

    def _reuse(self, file: Attachment) -> bool:
        old = self._previous.get(file.key)
        if (
            old
            and (old.name, old.edited) == (file.name, file.edited)
            and old.edited < self._settled
        ):
            self._files[file.key] = old
        return file.key in self._files

    def _failed(self, file: Attachment, error: NotionApiError) -> None:
        reason = f"{file.name} could not be downloaded ({error}); the next sync tries again."
        self.gaps.append(Gap(reason, file.block, failed=True))
        if old := self._previous.get(file.key):
            self._files[file.key] = old
