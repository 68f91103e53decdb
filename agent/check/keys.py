"""A claim's citations, in whatever form, as marks; and its links, kept only if a tool gave them."""

import re
from dataclasses import dataclass

from agent.evidence import Evidence, EvidenceSet

# A citation, such as "[E1]", "(E1, E2)" or "[1]", with the spaces before it.
KEYS = re.compile(
    r" *(?:[\[(【]{1,2}\^?(?i:(?:source|evidence):? ?)?([Ee]\d+(?:[,; ]+[Ee]?\d+)*)[\])】]{1,2}"
    r"|(?<![A-Za-z_])\[\^?(\d{1,3}(?:[, ]+\d{1,3})*)\])"
)
# Stands for a citation while the text is being checked. No draft can hold it.
MARK = re.compile("\ue000(E\\d+)\ue001")
INLINE_CODE = re.compile(r"(``.+?``|`[^`\n]+`)")
URL = re.compile(
    r"<?((?:[a-z][a-z0-9+]{1,15}://|www\.|mailto:)[^\s<>`|가-힣]*[^\s<>`|.,;:!?)\]'\"*가-힣])>?",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"!?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\(\s*<?((?:[^()\s]|\([^()\s]*\))*?)>?(?:\s+\"[^\"]*\")?\s*\)"
)


@dataclass(frozen=True, slots=True)
class MarkedText:
    """A claim's text with marks for its citations."""

    text: str
    # Addresses that the claim depends on, and that neither a tool nor the asker gave.
    invented_links: tuple[str, ...] = ()

    @property
    def plain(self) -> str:
        """The text without its marks."""
        return MARK.sub("", self.text).strip()

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(MARK.findall(self.text)))


def mark(key: str) -> str:
    return f"\ue000{key}\ue001"


def mark_citations(text: str, evidence_set: EvidenceSet, asked: str) -> MarkedText:
    """Turn keys, and links to the evidence, into marks. Keys that no tool gave are removed."""
    invented: list[str] = []

    def is_quoted(address: str) -> bool:
        return address in asked or any(address in e.shown.passage for e in evidence_set)

    def link(match: re.Match[str]) -> str:
        label, address = match.groups()
        if re.fullmatch(r"\[?E?\d+\]?", label):
            return f"[{label.strip('[]')}]"
        if evidence := _linked_evidence(address, evidence_set):
            return label + mark(evidence.key)
        # An address written on a page may be the answer, but no label may hide it.
        return f"{label} `{address}`" if URL.fullmatch(address) and is_quoted(address) else label

    def url(match: re.Match[str]) -> str:
        if is_quoted(match[1]):
            return match[1]
        if evidence := _linked_evidence(match[1], evidence_set):
            return mark(evidence.key)
        # In brackets or after a key it is only a citation, and the sentence stands without it.
        if not match.string[: match.start()].rstrip().endswith(("(", "]")):
            invented.append(match[1])
        return ""

    def keys(match: re.Match[str]) -> str:
        named = (f"E{int(n)}" for n in re.findall(r"\d{1,6}", match[1] or match[2]))
        return "".join(mark(key) for key in named if evidence_set.get(key))

    def prose(piece: str) -> str:
        piece = KEYS.sub(keys, URL.sub(url, _LINK.sub(link, piece)))
        piece = re.sub(rf" ?\(\s*((?:{MARK.pattern})+)\s*\)| \(\s*\)", lambda m: m[1] or "", piece)
        # What is left must not become a tag or a link.
        return re.sub(r"(?<=\])(?=\()|(?=<[A-Za-z/!@#])", r"\\", piece)

    pieces = INLINE_CODE.split(text)
    marked = "".join(piece if n % 2 else prose(piece) for n, piece in enumerate(pieces))
    return MarkedText(re.sub(r" +(?=\ue000)", "", marked).rstrip(), tuple(invented))


def _linked_evidence(address: str, evidence_set: EvidenceSet) -> Evidence | None:
    linked = (
        e for e in evidence_set.best_first() if address in (e.hit.url, e.hit.url.split("#")[0])
    )
    return next(linked, None)
