"""Comparing a file's text with its line of `expected.jsonl`, as that data set's SOURCE.md says."""

import json
import re
import unicodedata


def read_cases(folder):
    return [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]


def find_faults(case, text):
    """Return the items that the text lacks but should have, or has but should lack."""
    whole, lines, headings = _fold(text), [], ""
    for line in map(_fold, text.splitlines()):
        headings = (headings or line) if line.startswith("|") else ""
        lines.append(f"{headings} {line}")

    def holds(where, item):
        return any(_fold(form) in where for form in item.split("||"))

    def has(item):
        if isinstance(item, str):
            return holds(whole, item)
        return any(all(holds(line, part) for part in item) for line in lines)

    return [item for item in case["has"] if not has(item)] + list(filter(has, case["lacks"]))


def _fold(text):
    text = re.sub(r"[*`\\]", "", unicodedata.normalize("NFC", text).casefold())
    return " ".join(text.replace("<br>", " ").split())
