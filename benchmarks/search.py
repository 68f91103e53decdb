"""Search's quality and speed, as Markdown tables: `python -m benchmarks.search`.

It reads the public sets in ../shared/data, and takes some hours on two cores.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import scale, search_quality, search_speed
from benchmarks.datasets import DATA
from benchmarks.harness import print_table

PARTS = ("quality", "quotes", "languages", "follow-ups", "speed", "scale")
BASELINES = ("model", "stock")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--baselines", nargs="*", choices=BASELINES, default=BASELINES)
    parser.add_argument("--chunks", type=int, nargs="+", default=[100_000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes for another run")
    options = parser.parse_args()
    if not DATA.is_dir() and {"quality", "quotes", "follow-ups", "speed"} & set(options.parts):
        parser.error(f"{DATA} is missing; docs/benchmarks.md says what it holds.")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.keep or Path(temporary)
        if "speed" in options.parts:
            print_table(search_speed.whole_commands(scratch), 2)
        if "scale" in options.parts:
            print_table([cell for n in options.chunks for cell in scale.at_scale(scratch, n)], 1)
        if "languages" in options.parts:
            print_table(search_quality.mixed_languages(scratch), 3)
        if "follow-ups" in options.parts:
            print_table(search_quality.follow_ups(scratch), 3)
        if "quotes" in options.parts:
            print_table(search_quality.quoted_answers(scratch), 3)
        if "quality" in options.parts:
            print_table(search_quality.all_sets(scratch, options.baselines), 3)


if __name__ == "__main__":
    main()
