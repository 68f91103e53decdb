"""Links to a file's lines on GitHub, GitLab, Bitbucket and Azure DevOps: writing and reading."""

import re
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

BITBUCKET_CLOUD = "bitbucket.org"

# Each has the repository's path and the file's path within it as its groups.
_BLOB_PATH = re.compile(r"((?:/[^/]+)+?)(?:/-)?/blob/[^/]+/(.+)")
_CLOUD_PATH = re.compile(r"(/[^/]+/[^/]+)/src/[^/]+/(.+)")
_DATA_CENTER_PATH = re.compile(r"((?:/[^/]+)*?/repos/[^/]+)/browse/(.+)")
# The end of a link to lines: "#L1-L3", "#L1-3", "#refund.py-1:3", "#lines-1:3" or "#1-3".
_FRAGMENT = re.compile(r"L?(\d+)(?:-L?(\d+))?|.+-(\d+)(?::(\d+))?")
# These sites show such files rendered, with no line numbers, unless asked for plain text.
_RENDERED_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".ipynb")
# Azure DevOps selects up to a column, so this stands for the end of any line.
_LAST_COLUMN = 1000


def lines_url(url: str, first: int, last: int) -> str:
    """Return the link to a range of a file's lines, in the form of the site that `url` is on."""
    parts, last = urlsplit(url), max(first, last)

    def span(separator: str) -> str:
        return f"{first}{separator}{last}" if last > first else str(first)

    if "/_git/" in parts.path and parts.query:
        return f"{url}&line={first}&lineEnd={last}&lineStartColumn=1&lineEndColumn={_LAST_COLUMN}"
    if parts.query.startswith("at="):
        return f"{url}#{span('-')}"
    if parts.netloc == BITBUCKET_CLOUD:
        return f"{url}#{parts.path.rpartition('/')[2]}-{span(':')}"
    is_rendered = url.startswith("http") and url.lower().endswith(_RENDERED_SUFFIXES)
    return f"{url}{'?plain=1' * is_rendered}#L{span('-' if '/-/blob/' in url else '-L')}"


def linked_lines(url: str) -> range:
    """Return the numbers of the lines that a link to code selects. It is empty for a whole file."""
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    numbers = [*query.get("line", ()), *query.get("lineEnd", ())]
    if fragment := _FRAGMENT.fullmatch(parts.fragment):
        numbers = list(filter(None, fragment.groups()))
    return range(int(numbers[0]), int(numbers[-1]) + 1) if numbers else range(0)


def linked_file(parts: SplitResult) -> str | None:
    """Return the host, repository and path of the file that a link shows, at whatever commit."""
    if "/_git/" in parts.path and (paths := parse_qs(parts.query).get("path")):
        return f"{parts.netloc.rpartition('@')[2]}{parts.path}/{paths[0].lstrip('/')}"
    forms = (_CLOUD_PATH,) if parts.netloc == BITBUCKET_CLOUD else ()
    for form in (*forms, _DATA_CENTER_PATH, _BLOB_PATH):
        if found := form.fullmatch(parts.path):
            return f"{parts.netloc}{found[1]}/{unquote(found[2])}"
    return None
