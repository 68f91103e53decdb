"""Which of a commit's files are read."""

from collections import Counter
from collections.abc import Iterator

from pathspec import GitIgnoreSpec

from index.errors import UsageError
from ingest.code.screening import GENERATED, VENDORED, find_excluded_folder, screen_name
from ingest.files import UnreadableFile
from ingest.git.repository import TreeEntry
from ingest.git.settings import GitSettings

# git's file modes for a symbolic link and a submodule.
_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"


class FileSelection:
    """Decides which files are read, and counts those left out.

    `attributes` is the text of the repository's .gitattributes. Files that it marks
    `linguist-vendored` or `linguist-generated` are left out.
    """

    def __init__(self, settings: GitSettings, attributes: str) -> None:
        try:
            self._include = GitIgnoreSpec.from_lines(settings.include or ["*"])
            self._exclude = GitIgnoreSpec.from_lines(settings.exclude)
        except ValueError as error:
            raise UsageError(f"A pattern is wrong ({error}); write it as in .gitignore.") from None
        self._linguist_specs = {
            reason: GitIgnoreSpec.from_lines(_patterns_with(attributes, f"linguist-{name}"))
            for name, reason in (("vendored", VENDORED), ("generated", GENERATED))
        }
        # How many files were left out, keyed by their folder or own path and the reason.
        self.left_out: Counter[tuple[str, str]] = Counter()

    def accepts(self, entry: TreeEntry) -> bool:
        """Whether to read a file. One that is not read is counted in `left_out`."""
        exclusion = self._why_left_out(entry)
        if exclusion:
            self.left_out[exclusion] += 1
        return exclusion is None

    def _why_left_out(self, entry: TreeEntry) -> tuple[str, str] | None:
        """Return the path to report a file under and the reason to skip it, or None to read it."""
        path, top = entry.path, entry.path.partition("/")[0]
        if self._exclude.match_file(path):
            return top, "The files are in `exclude`."
        if not self._include.match_file(path):
            return top, "The files are not in `include`."
        for reason, spec in self._linguist_specs.items():
            if spec.match_file(path):
                return top, reason
        if folder := find_excluded_folder(path):
            return folder
        if entry.mode == _SUBMODULE_MODE:
            return path, "A submodule is not read; add its repository as a source."
        if entry.mode == _LINK_MODE:
            return path, "Links are not followed."
        try:
            screen_name(path, entry.size or 0)
        except UnreadableFile as error:
            return path, str(error)
        return None


def _patterns_with(attributes: str, attribute: str) -> Iterator[str]:
    """Yield the .gitattributes patterns that set or unset an attribute, as .gitignore lines."""
    for pattern, *given in filter(None, map(str.split, attributes.splitlines())):
        if "\\" in pattern or pattern.startswith(("#", "!")):
            continue
        if {attribute, f"{attribute}=true"} & set(given):
            yield pattern
        elif {f"-{attribute}", f"{attribute}=false"} & set(given):
            yield f"!{pattern}"
