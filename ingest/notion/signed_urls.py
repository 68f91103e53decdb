"""Removing the signature from the URL of a file that Notion hosts.

Anyone who has a signed URL can download the file, and people paste such URLs into text and links.
"""

import re

# One character of a query string. A character that ends a URL in Markdown or in a comma-separated
# list also ends the query.
_QUERY_CHAR = r"(?:[^\s?()<>\],]|,(?=\S))"
_SIGNED_QUERY = re.compile(
    rf"\?(?={_QUERY_CHAR}*?(?:X-Amz-|(?<=[?&;])signature=|expirationTimestamp=)){_QUERY_CHAR}*",
    re.IGNORECASE,
)


def strip_signature(text: str) -> str:
    """Return the text with the query string removed from every signed URL in it."""
    return _SIGNED_QUERY.sub("", text)
