"""Writing a checked draft out: dropped claims are removed, and marks become numbers."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt

from agent.check.claims import Claim, is_lead_in
from agent.check.keys import MARK
from agent.evidence import EvidenceSet
from index.search.hit import Hit

# Stands where a claim was dropped. No draft can hold it.
_GAP = "\ue002"
# A line that held only dropped claims, perhaps after a bullet, a number, a ">" or a "#".
_EMPTIED_LINE = re.compile(rf"^(?:[ \t>#*+-]|\d+[.)])*+{_GAP}[ \t{_GAP}]*$\n?", re.MULTILINE)
# A paragraph that held only dropped claims, with the blank line after it.
_EMPTIED_PARAGRAPH = re.compile(rf"(?<=\n\n){_GAP}[ {_GAP}]*\n\n")
# The rule under a table's header, when the header is gone.
_ORPHANED_RULE = re.compile(rf"(?<={_GAP})\n[ \t>|:-]*\|[ \t|:-]*$", re.MULTILINE)
_MARKS = re.compile(rf"(?:{MARK.pattern})+")


def rewrite(draft: str, claims: Sequence[Claim], texts: Sequence[str | None]) -> str:
    """Return the draft with each claim replaced by its text, or removed where that is None."""
    pieces, position = [], 0
    for claim, text in zip(claims, _without_dangling(claims, texts), strict=True):
        pieces += [draft[position : claim.start], _GAP if text is None else text]
        position = claim.end
    text = "".join((*pieces, draft[position:]))
    for emptied in (_ORPHANED_RULE, _EMPTIED_PARAGRAPH, _EMPTIED_LINE):
        text = emptied.sub("", text)
    return re.sub(rf" (?:{_GAP} *)+(?=\n)|(?:{_GAP} *)+", "", text).strip("\n").rstrip()


def number_citations(text: str, evidence_set: EvidenceSet) -> tuple[str, tuple[Hit, ...]]:
    """Return the text with [1], [2] and so on for its marks, and the sources that they number."""
    sources: dict[str, Hit] = {}

    def numbers(match: re.Match[str]) -> str:
        hits = [e.hit for key in MARK.findall(match[0]) if (e := evidence_set.get(key))]
        for hit in hits:
            sources.setdefault(hit.id, hit)
        order = list(sources)
        marks = "".join(f"[{n}]" for n in sorted({order.index(hit.id) + 1 for hit in hits}))
        before, after = match.string[: match.start()], match.string[match.end() :]
        # A bracket right after a number would make it a link.
        return f"{' ' * bool(before[-1:].strip())}{marks}{' ' * after.startswith('(')}"

    return _without_links(_MARKS.sub(numbers, text)), tuple(sources.values())


def _without_dangling(claims: Sequence[Claim], texts: Sequence[str | None]) -> list[str | None]:
    """Also drop a table that lost its header or all its rows, and the lead-in to a lost block."""
    kept = list(texts)
    for number in range(1, len(kept)):
        # Keys that stand alone belong to the claim before them.
        if kept[number - 1] is None and not MARK.sub("", kept[number] or "").strip():
            kept[number] = None
    for number, claim in reversed(list(enumerate(claims))):
        following = claims[number + 1 : number + 2]
        if claim.kind == "header":
            rows = _run_of_rows(claims, number + 1)
            if kept[number] is None or (rows and not any(kept[n] for n in rows)):
                for n in (number, *rows):
                    kept[n] = None
        elif None in texts and is_lead_in(MARK.sub("", kept[number] or "")):
            block = following[0].block if following else None
            led_into = [n for n in range(number + 1, len(claims)) if claims[n].block == block]
            if all(kept[n] is None for n in led_into):
                kept[number] = None
    return kept


def _run_of_rows(claims: Sequence[Claim], first: int) -> range:
    others = (n for n in range(first, len(claims)) if claims[n].kind != "row")
    return range(first, next(others, len(claims)))


def _without_links(text: str) -> str:
    """Escape brackets and tags throughout, if Markdown would still find a link or a tag."""
    definitions: dict[str, object] = {}
    blocks = MarkdownIt().parse(text, definitions)
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    if definitions.get("references") or kinds & {"link_open", "image", "html_inline", "html_block"}:
        return re.sub(r"(?<=\])(?=[(:])", r"\\", text).replace("<", "&lt;")
    return text
