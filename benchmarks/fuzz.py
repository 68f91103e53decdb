"""Damages office files at random, and checks that each gives text or a reason, quickly.

A ZIP-based file has its XML changed, so that the damage reaches the readers. A run fails if a
reader crashes, takes over ten seconds or uses over 1 GB.

    python -m benchmarks.fuzz [--runs 300] [--seed 1]
"""

import argparse
import gzip
import random
import re
from collections import Counter
from contextlib import closing
from threading import Event

from benchmarks.datasets import DATA
from ingest.files import UnreadableFile, read_file
from ingest.files.worker import Worker
from tests.ingest.files.make import MAKERS, SAVED, make_pdf, rezipped

VALUES = ("", "0", "-1", "7", "65535", "999999999", "9" * 30, "1e309", "x", "A1:XFD1048576")
SECONDS, MEMORY = 10, 2**30


def samples() -> dict[str, list[bytes]]:
    """Return files by their ending: the tests' own, and the shared ones if they are there."""
    found = {f".{ending}": [make()] for ending, make in (MAKERS | {"pdf": make_pdf}).items()}
    for file in SAVED.glob("*.gz"):
        found[file.suffixes[0]] = [gzip.decompress(file.read_bytes())]
    for file in sorted((DATA / "files").glob("*-??.*")):
        found.setdefault(file.suffix, []).append(file.read_bytes())
    return found


def damage(data: bytes, chance: random.Random) -> bytes:
    if data.startswith(b"PK"):
        return rezipped(data, lambda name, xml: damage_xml(xml, chance))
    changed = bytearray(data)
    for _ in range(chance.choice((1, 4, 40))):
        changed[chance.randrange(len(data))] = chance.choice((0, 255, chance.randrange(256)))
    return bytes(changed)


def damage_xml(xml: str, chance: random.Random) -> str:
    """Change a few attributes and values, and drop or repeat a few elements."""
    rate = chance.choice((0, 0, 0.01, 0.1))

    def change(found: re.Match[str]) -> str:
        if chance.random() >= rate:
            return found[0]
        return chance.choice(VALUES) if found[1] else found[0] * chance.choice((0, 2, 30))

    return re.sub(r'((?<=")[A-Z\d:]+(?=")|(?<=>)[\d.]+(?=<))|<\w[^<>"]*/>', change, xml)


def try_to_read(name: str, data: bytes) -> str:
    try:
        read_file(name, data)
    except UnreadableFile:
        return "refused"
    return "read"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="runs for each format")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    failures = 0
    with closing(Worker(Event(), MEMORY)) as worker:
        for ending, files in sorted(samples().items()):
            outcomes: Counter[str] = Counter()
            for run in range(arguments.runs):
                chance = random.Random(f"{arguments.seed}{ending}{run}")
                data = damage(chance.choice(files), chance)
                try:
                    outcomes[worker.run(SECONDS, try_to_read, f"a{ending}", data)] += 1
                except UnreadableFile as error:
                    failures += 1
                    print(f"{ending}, run {run}: {error}")
            print(ending, dict(outcomes), flush=True)
    raise SystemExit(f"{failures} runs failed." if failures else 0)


if __name__ == "__main__":
    # The child process finds `try_to_read` by its module's name, which `__main__` is not.
    from benchmarks import fuzz

    fuzz.main()
