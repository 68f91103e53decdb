"""The names of properties that hold people, for a Notion export, which states no types."""

import re

PEOPLE_LABEL = re.compile(
    r"(?:.* )?(?:owners?|assignees?|assign|assigned to|authors?|reviewers?|attendees|participants"
    r"|person|people|members|(?:created|edited|verified) by)"
    r"|.*(?:담당자?|작성자|생성자|편집자|소유자|참석자|참여자|검토자|책임자|사람)",
    re.IGNORECASE,
)
# Those of them that name who wrote a page, rather than who looks after it.
AUTHOR_LABEL = re.compile(
    r"(?:created|last edited) by|authors?|생성자|작성자|최종 편집자", re.IGNORECASE
)
