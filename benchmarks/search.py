"""Search's quality and speed, as Markdown tables: `python -m benchmarks.search`.

It reads the public sets in ../shared/data, and takes most of an hour on two cores.
"""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks import search_quality, search_speed
from benchmarks.datasets import DATA

PARTS = ("quality", "languages", "speed", "scale")
BASELINES = ("stock", "float32", "reranker")


def print_table(cells: Iterable[tuple[str, str, float]], digits: int) -> None:
    values = {(row, column): f"{value:,.{digits}f}" for row, column, value in cells}
    rows, columns = (list(dict.fromkeys(key[n] for key in values)) for n in (0, 1))
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[row, *(values.get((row, column), "") for column in columns)] for row in rows]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--baselines", nargs="*", choices=BASELINES, default=BASELINES)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes for another run")
    options = parser.parse_args()
    if not DATA.is_dir() and {"quality", "speed"} & set(options.parts):
        parser.error(f"{DATA} is missing; docs/benchmarks.md says what it holds.")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.keep or Path(temporary)
        if "speed" in options.parts:
            print_table(search_speed.whole_commands(scratch), 1)
        if "scale" in options.parts:
            print_table(search_speed.at_scale(scratch, options.chunks), 1)
        if "languages" in options.parts:
            print_table(search_quality.mixed_languages(scratch), 3)
        if "quality" in options.parts:
            print_table(search_quality.public_sets(scratch, options.baselines), 3)


if __name__ == "__main__":
    main()
