"""Markdown emphasis beside Korean text.

CommonMark does not close `**연차(PTO)**는`, because punctuation stands on one side of the marks and
a letter on the other. A neutral character between the punctuation and the marks mends that.
"""

import re

# A private-use character. Remove it from what the parser gives.
SPACER = "\ue00f"

_PUNCTUATION, _MARKS = r"[^\w\s*~]", r"(?:\*{1,3}|~~)"
_BESIDE_MARKS = re.compile(
    rf"(?<={_PUNCTUATION})(?P<closing>{_MARKS})(?=[가-힣])"
    rf"|(?<=[가-힣])(?P<opening>{_MARKS})(?={_PUNCTUATION})"
)


def with_spacers(markdown: str) -> str:
    """Return Markdown in which emphasis also works between punctuation and Hangul."""
    return _BESIDE_MARKS.sub(
        lambda marks: SPACER + marks[0] if marks["closing"] else marks[0] + SPACER, markdown
    )
