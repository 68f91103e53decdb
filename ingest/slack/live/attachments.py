"""Reading the files and canvases of a channel into its records."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count

from ingest.files import READER_VERSION, UnreadableFile, check_file, readable
from ingest.files.reader import FileReader
from ingest.slack.api.client import MissingScope, SlackApi, SlackRequestError
from ingest.slack.api.download import Downloader
from ingest.slack.fields import number, part, parts, strings
from ingest.slack.records.message import File, parse_file
from ingest.slack.records.store import FileContent, SharedFile
from ingest.slack.render.publisher import ChannelPublisher
from ingest.source import Event, Failed, Progress, Skipped

_NO_CANVAS = "Slack no longer shows the canvas to the app; share it with the channel again."


def list_canvases(api: SlackApi) -> dict[str, list[File]]:
    """Return the canvases shared in each channel, by channel id. Those in none are under ""."""
    found = defaultdict(list)
    for page in count(1):
        answer = api.call("files.list", types="canvas", count=100, page=page)
        for raw in parts(answer, "files"):
            shares = part(raw, "shares")
            places = {*strings(raw, "channels"), *strings(raw, "groups")}
            for channel in places.union(part(shares, "public"), part(shares, "private")) or {""}:
                if (file := parse_file(raw)).is_canvas and file.id:
                    found[channel].append(file)
        if page >= number(part(answer, "paging"), "pages"):
            break
    return found


def why_unreadable(share: SharedFile) -> str | None:
    """Return why a file cannot be read, judging by its details alone, or None if it may be."""
    file = share.file
    if file is None or file.is_canvas:
        return None
    if file.mode == "external":
        return "Files that live outside Slack are not read; upload a copy to index one."
    if not file.download:
        return "Slack gives the app no address for these files; upload them again to index them."
    try:
        check_file(_parser_name(file), file.size)
    except UnreadableFile as error:
        return str(error)
    return None


class ChannelAttachments:
    """Downloads files and canvases, and stores their text. With `full`, unchanged ones too."""

    def __init__(
        self, api: SlackApi, downloader: Downloader, files: FileReader, full: bool
    ) -> None:
        self._api, self._downloader, self._files, self._full = api, downloader, files, full

    def read(
        self, publisher: ChannelPublisher, oldest: int, only: str | None = None
    ) -> Iterator[Event]:
        """Store the text of new and changed files, and yield progress and problems.

        Files of messages before `oldest` are skipped. `only` limits it to one document's id.
        """
        for share in publisher.store.shared_files():
            file, message, id = share.file, share.message, publisher.renderer.file_id(share.id)
            if not file or why_unreadable(share) or only not in (None, id):
                continue
            if message and (message.ts < oldest or publisher.renderer.why_left_out(message)):
                continue
            is_due = self._full or only or _has_changed(file, share.content)
            if self._files.runs_ocr(id) if self._files.scans else is_due:
                yield Progress(0, None, f"files of {publisher.channel.label}")
                try:
                    publisher.store.keep_content(file.id, self._fetch_content(id, file))
                except (SlackRequestError, MissingScope) as error:
                    if isinstance(error, SlackRequestError) and error.code == "canvas_not_found":
                        yield Skipped(id, _NO_CANVAS, file.title, file.permalink)
                    else:
                        yield Failed(id, str(error), file.title, file.permalink)

    def _fetch_content(self, id: str, file: File) -> FileContent:
        name, content = _parser_name(file), partial(FileContent, file=file, reader=READER_VERSION)
        try:
            if file.is_canvas:
                return content(markdown=self._fetch_canvas(file))
            if self._files.must_wait(id, name):
                return content(waits=True)
            text = self._files.read(id, name, self._downloader.download(file, name))
            return content(markdown=text.markdown, left_out=text.left_out, waits=text.waits)
        except UnreadableFile as error:
            return content(problem=str(error))

    def _fetch_canvas(self, file: File) -> str:
        content = self._api.call("canvases.getContent", canvas_id=file.id).get("content")
        if not isinstance(content, str):
            raise SlackRequestError(
                "", "Slack sent the canvas without its text; the next sync tries again."
            )
        return content


def _has_changed(file: File, content: FileContent | None) -> bool:
    if content is None or (content.file, content.reader) != (file, READER_VERSION):
        return True
    # Without an `updated` time, an edit to a canvas cannot be detected, so always read it.
    return file.is_canvas and not file.updated


def _parser_name(file: File) -> str:
    """Return the name that selects a file's parser, adding .txt for text of an unknown type."""
    is_text = file.mode == "snippet" or file.mimetype.startswith("text/")
    return f"{file.name}.txt" if is_text and not readable(file.name) else file.name
