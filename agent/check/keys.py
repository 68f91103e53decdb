"""A draft's citations, in whatever form, as marks; and its links, gone unless a tool gave them."""

import re

from agent.evidence import Evidence, EvidenceSet

_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]+`)", re.DOTALL)
_LINK = re.compile(
    r"!?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\(\s*<?((?:[^()\s]|\([^()\s]*\))*?)>?(?:\s+\"[^\"]*\")?\s*\)"
)
_URL = re.compile(
    r"<?((?:[a-z][a-z0-9+]{1,15}://|www\.|mailto:)[^\s<>`|가-힣]*[^\s<>`|.,;:!?)\]'\"가-힣])>?",
    re.IGNORECASE,
)
_KEYS = re.compile(
    r" *(?:[\[(【]{1,2}\^?(?:(?:source|evidence):? ?)?(E\d+(?:[,; ]+E?\d+)*)[\])】]{1,2}"
    r"|(?<![A-Za-z_])\[\^?(\d{1,3}(?:[, ]+\d{1,3})*)\])",
    re.IGNORECASE,
)
# Stands for a citation while the text is being checked; no draft can hold it.
MARK = re.compile("\ue000(E\\d+)\ue001")
MARKS = "(?: *\ue000E\\d+\ue001)*"


def with_marks(draft: str, evidence_set: EvidenceSet) -> str:
    pieces = _CODE.split(re.sub("[\ue000\ue001]", "", draft))
    return "".join(
        _URL.sub(lambda url: url[0] if _is_quoted(url[1], evidence_set) else "…", piece)
        if n % 2
        else _mark_prose(piece, evidence_set)
        for n, piece in enumerate(pieces)
    )


def _mark_prose(text: str, evidence_set: EvidenceSet) -> str:
    def link(match: re.Match[str]) -> str:
        label, url = match.groups()
        is_key = re.fullmatch(r"\[?E?\d+\]?", label)
        return (
            f"[{label.strip('[]')}]"
            if is_key
            else f"{label} {url if _URL.fullmatch(url) else ''}".rstrip()
        )

    def url(match: re.Match[str]) -> str:
        for evidence in evidence_set.best_first():
            if match[1] in (evidence.hit.url, evidence.hit.url.split("#")[0]):
                return f"[{evidence.key}]"
        # An address written on a page may be the answer, but it is shown as text, not linked.
        return f"`{match[1]}`" if _is_quoted(match[1], evidence_set) else ""

    def keys(match: re.Match[str]) -> str:
        named = (f"E{int(n)}" for n in re.findall(r"\d{1,6}", match[1] or match[2]))
        return "".join(f"\ue000{key}\ue001" for key in named if evidence_set.get(key))

    text = _KEYS.sub(keys, _URL.sub(url, _LINK.sub(link, text)))
    text = re.sub(r" ?\(\s*\)", "", text)
    return re.sub(r"(?<=\])(?=[(:])|(?=<[A-Za-z/!@#])", r"\\", text)


def _is_quoted(url: str, evidence_set: EvidenceSet) -> bool:
    return any(url in evidence.hit.passage for evidence in evidence_set)


def cited_in(text: str, evidence_set: EvidenceSet) -> list[Evidence]:
    return [e for key in dict.fromkeys(MARK.findall(text)) if (e := evidence_set.get(key))]
