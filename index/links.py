"""Document ids, and the way from a link to an id and back."""

import re
from urllib.parse import parse_qs, unquote, urlsplit

_NOTION_ID = re.compile(r"([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})/?$", re.IGNORECASE)
_SLACK_MESSAGE = re.compile(r"/archives/(\w+)/p(\d+)(\d{6})/?$")
_SLACK_CLIENT = re.compile(r"/client/\w+/\w+/thread/(\w+)-(\d+\.\d{6})/?$")
_BLOB = re.compile(r"((?:/[^/]+)+?)(?:/-)?/blob/[^/]+/(.+)")
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".ipynb")


def notion_id(uuid: str) -> str:
    """The document id of a Notion page, row, database or data source."""
    return f"notion:{uuid.replace('-', '').lower()}"


def notion_url(uuid: str) -> str:
    return f"https://www.notion.so/{uuid.replace('-', '').lower()}"


def slack_id(channel: str, ts: str | None = None) -> str:
    """The id of a channel, or of the document that starts with the message `ts`."""
    return f"slack:{channel}:{ts}" if ts else f"slack:{channel}"


def person_id(user: str) -> str:
    return f"slack:user:{user}"


def slack_permalink(workspace_url: str, channel: str, ts: str, thread_ts: str | None = None) -> str:
    link = f"{workspace_url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
    return f"{link}?thread_ts={thread_ts}&cid={channel}" if thread_ts not in (None, ts) else link


def file_id(source: str, path: str) -> str:
    return f"file:{source}:{path}"


def lines_url(url: str, first: int, last: int) -> str:
    """A file's link, for some of its lines. GitLab writes a range its own way."""
    # Either site would render these, and a rendered page has no lines.
    plain = "?plain=1" if url.startswith("http") and url.lower().endswith(_RENDERED) else ""
    end = "" if last <= first else f"-{last}" if "/-/blob/" in url else f"-L{last}"
    return f"{url}{plain}#L{first}{end}"


def link_ids(link: str) -> tuple[str, ...]:
    """The ids that a link or bare id may stand for, the most exact first."""
    # Slack wraps a pasted link as <url|label> and escapes its ampersands.
    link = link.strip().strip("<>").split("|")[0].replace("&amp;", "&")
    if link.startswith(("notion:", "slack:")):
        return (link,)
    try:
        parts = urlsplit(link)
    except ValueError:
        return (link,)
    query = parse_qs(parts.query)
    if parts.scheme == "file":
        return (link.partition("#L")[0], f"file://{unquote(parts.path)}")
    if blob := _BLOB.fullmatch(parts.path):
        # The same file, at whichever commit or branch.
        return (f"blob:{parts.netloc}{blob[1]}/{unquote(blob[2])}",)
    if message := _SLACK_MESSAGE.search(parts.path):
        channel, seconds, micros = message.groups()
        stamps = (f"{seconds}.{micros}", *query.get("thread_ts", ()))
        return tuple(slack_id(channel, ts) for ts in stamps)
    if thread := _SLACK_CLIENT.search(parts.path):
        return (slack_id(*thread.groups()),)
    # A row opened beside its database keeps the database in the path and itself in `p`.
    found = [_NOTION_ID.search(text) for text in (*query.get("p", ()), parts.path)]
    return tuple(notion_id(match[1]) for match in found if match) or (link,)
