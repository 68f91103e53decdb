"""The precision and recall of `inspect --conflicts` on the handbooks, with conflicts planted.

python -m benchmarks.conflicts HANDBOOKS [--planted FILE] [--list]
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import open_index, print_table
from index.links import parse_id
from index.search.searcher import Searcher
from index.text.language import passage_language
from index.viewer import Viewer
from ingest.folder.kind import FolderSettings
from ingest.sync.engine import Sync
from ingest.sync.kinds import open_source
from sunbae.learning.conflicts import Conflict, find_conflicts

_FILE = Path(__file__).with_name("questions") / "planted_conflicts.txt"


class Planted(NamedTuple):
    number: int
    handbook: str
    # Words of the paths of the pages that it contradicts. Empty if it contradicts none.
    pages: tuple[str, ...]
    text: str


def read_planted(file: Path) -> list[Planted]:
    lines = [line.split(" | ") for line in file.read_text().splitlines() if line[0] != "#"]
    return [
        Planted(number, handbook, tuple(filter(None, label[2:].split(", "))), text)
        for number, (handbook, label, text) in enumerate(lines)
    ]


def conflicts_in(handbook: Path, planted: list[Planted]) -> list[Conflict]:
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(
            shutil.copytree(handbook, Path(scratch, "pages"), copy_function=shutil.copyfile)
        )
        pages.chmod(0o755)
        for one in planted:
            (pages / f"planted-{one.number}.md").write_text(one.text)
        index, settings = open_index(Path(scratch, "index")), FolderSettings(path=pages)
        # Only read the pages, since conflicts need no vectors of chunks.
        Sync(index=index, sources={"pages": lambda: open_source("pages", settings, {})}).read(
            "pages"
        )
        return find_conflicts(Searcher(index), Viewer.operator())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("handbooks", type=Path)
    parser.add_argument("--list", action="store_true", help="Print each reported pair.")
    parser.add_argument("--planted", type=Path, default=_FILE)
    arguments = parser.parse_args()
    planted = read_planted(arguments.planted)
    by_path = {f"planted-{one.number}.md": one for one in planted}
    pairs, found = Counter[tuple[str, str]](), dict[int, bool]()
    for name in dict.fromkeys(one.handbook for one in planted):
        own = [one for one in planted if one.handbook == name]
        for conflict in conflicts_in(arguments.handbooks / name, own):
            paths = [parse_id(passage.document).item for passage in conflict.passages]
            among = [by_path[path] for path in paths if path in by_path]
            if len(among) == 2:
                continue
            is_right = any(words in path for p in among for words in p.pages for path in paths)
            outcome = "planted" if is_right else "wrong" if among else "the handbook's own"
            pairs[name, outcome] += 1
            if is_right:
                languages = {passage_language(passage.text) for passage in conflict.passages}
                found[among[0].number] = len(languages) > 1
            if arguments.list:
                texts = "".join(f"\n    {passage.text}" for passage in conflict.passages)
                print(f"{outcome} {[p.number for p in among]} {conflict.log_odds:.1f}{texts}")
    print_table(((*key, count) for key, count in pairs.items()), digits=0)
    wanted = sum(bool(one.pages) for one in planted)
    print(f"{len(found)} of {wanted} found, {sum(found.values())} of them across languages")


if __name__ == "__main__":
    main()
