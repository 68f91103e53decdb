"""Removing the signature from the address of a file that Notion hosts.

Whoever has a signed address can download the file, and people paste them into text and links.
"""

import re

# A character of a query. What ends a link in Markdown or in a list ends the query too.
_QUERY = r"(?:[^\s?()<>\],]|,(?=\S))"
_SIGNED_QUERY = re.compile(
    rf"\?(?={_QUERY}*?(?:X-Amz-|(?<=[?&;])signature=|expirationTimestamp=)){_QUERY}*", re.IGNORECASE
)


def strip_signature(text: str) -> str:
    """Return the text without the query of any signed address in it."""
    return _SIGNED_QUERY.sub("", text)
