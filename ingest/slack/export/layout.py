"""Finding and reading the JSON files of a Slack export."""

import json
import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

from index.errors import SunbaeError
from ingest.archive import ArchiveEntry
from ingest.files import decode

# The cursor that holds the version of the export that was last read whole.
CURSOR = "read"
_LISTS = ("channels.json", "groups.json")
_USERS = ("users.json", "org_users.json")
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")


def is_slack_export(entries: list[ArchiveEntry]) -> bool:
    return top_folder(entries) is not None


def top_folder(entries: list[ArchiveEntry]) -> PurePosixPath | None:
    """Return the folder that holds the list of channels, or None if this is no Slack export.

    It need not be the root, since zipping an unpacked export again wraps it in a folder.
    """
    holds_users = {e.path.parent for e in entries if e.path.name in _USERS}
    holds_days = {e.path.parent.parent for e in entries if _DAY.fullmatch(e.path.name)}
    tops = {e.path.parent for e in entries if e.path.name in _LISTS} & (holds_users | holds_days)
    return min(tops, key=lambda top: (len(top.parts), top), default=None)


class ExportLayout:
    """An export's top-level lists and day files."""

    def __init__(self, entries: list[ArchiveEntry], top: PurePosixPath) -> None:
        self._lists = {e.path.name: e for e in entries if e.path.parent == top}
        # Each conversation's day files by its folder's name, oldest first.
        self.days: defaultdict[str, list[ArchiveEntry]] = defaultdict(list)
        for entry in entries:
            if _DAY.fullmatch(entry.path.name) and entry.path.parent.parent == top:
                self.days[entry.path.parent.name].append(entry)

    def listed(self, *names: str) -> list[dict[str, Any]]:
        """Return the objects with an id in these top-level files. Missing files are skipped."""
        found = (item for n in names if n in self._lists for item in read_list(self._lists[n]))
        return [item for item in found if isinstance(item, dict) and item.get("id")]

    def users(self) -> list[dict[str, Any]]:
        return self.listed(*_USERS)


def read_list(entry: ArchiveEntry) -> list[Any]:
    """Parse a file that holds a JSON list. Raises `SunbaeError` if it does not."""
    data = entry.read()
    try:
        content = json.loads(decode(data))
    except (ValueError, RecursionError, SunbaeError) as error:
        raise SunbaeError(
            f"{entry.path} is not valid JSON ({str(error).rstrip('.')}); download the export again."
        ) from error
    if not isinstance(content, list):
        raise SunbaeError(f"{entry.path} does not hold a list; download the export again.")
    return content
