"""Which of a commit's files are read."""

from collections import Counter
from collections.abc import Iterator

from pathspec import GitIgnoreSpec

from index.errors import UsageError
from ingest.code.screening import GENERATED, VENDORED, foreign_folder, screen_name
from ingest.files import UnreadableFile
from ingest.git.repository import TreeEntry
from ingest.git.settings import GitSettings

_LINK, _SUBMODULE = "120000", "160000"


class FileSelection:
    """`attributes` is the repository's .gitattributes, whose marks for GitHub are honoured."""

    def __init__(self, settings: GitSettings, attributes: str) -> None:
        try:
            self._include = GitIgnoreSpec.from_lines(settings.include or ["*"])
            self._exclude = GitIgnoreSpec.from_lines(settings.exclude)
        except ValueError as error:
            raise UsageError(f"A pattern is wrong ({error}); write it as in .gitignore.") from None
        self._marked = {
            reason: GitIgnoreSpec.from_lines(_marked(attributes, f"linguist-{mark}"))
            for mark, reason in (("vendored", VENDORED), ("generated", GENERATED))
        }
        # How many files were left out, by their folder or their own path, and by the reason.
        self.left_out: Counter[tuple[str, str]] = Counter()

    def takes(self, entry: TreeEntry) -> bool:
        refusal = self._refusal(entry)
        if refusal:
            self.left_out[refusal] += 1
        return refusal is None

    def _refusal(self, entry: TreeEntry) -> tuple[str, str] | None:
        path, top = entry.path, entry.path.partition("/")[0]
        if self._exclude.match_file(path):
            return top, "The files are in `exclude`."
        if not self._include.match_file(path):
            return top, "The files are not in `include`."
        for reason, marked in self._marked.items():
            if marked.match_file(path):
                return top, reason
        if folder := foreign_folder(path):
            return folder
        if entry.mode == _SUBMODULE:
            return path, "A submodule is not read; add its repository as a source."
        if entry.mode == _LINK:
            return path, "Links are not followed."
        try:
            screen_name(path, entry.size or 0)
        except UnreadableFile as error:
            return path, str(error)
        return None


def _marked(attributes: str, mark: str) -> Iterator[str]:
    for pattern, *marks in filter(None, map(str.split, attributes.splitlines())):
        if "\\" in pattern or pattern.startswith(("#", "!")):
            continue
        if {mark, f"{mark}=true"} & set(marks):
            yield pattern
        elif {f"-{mark}", f"{mark}=false"} & set(marks):
            yield f"!{pattern}"
