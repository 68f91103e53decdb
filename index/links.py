"""Document ids, and the way from a link to an id and back."""

import re
from typing import Literal, NamedTuple, get_args
from urllib.parse import parse_qs, unquote, urlsplit

# The first part of a document id. A source with ids of its own adds its name here.
Service = Literal["notion", "slack", "file"]
_SERVICES: tuple[Service, ...] = get_args(Service)

_NOTION_ID = re.compile(r"([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})/?$", re.IGNORECASE)
_SLACK_MESSAGE = re.compile(r"/archives/(\w+)/p(\d+)(\d{6})/?$")
_SLACK_CLIENT = re.compile(r"/client/\w+/\w+/thread/(\w+)-(\d+\.\d{6})/?$")
_BLOB = re.compile(r"((?:/[^/]+)+?)(?:/-)?/blob/[^/]+/(.+)")
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".ipynb")


class ParsedId(NamedTuple):
    """The parts of an id, `service:container:item`.

    notion:PAGE     notion:PAGE:ATTACHMENT
    slack:CHANNEL   slack:CHANNEL:TS   slack:CHANNEL:FILE   slack:user:USER
    file:SOURCE:PATH
    """

    # None for text that is not an id.
    service: Service | None
    container: str
    item: str

    @property
    def container_id(self) -> str:
        """The id of the page or channel that holds the item."""
        return f"{self.service}:{self.container}"

    @property
    def channel(self) -> str | None:
        """Slack's own id of the channel, if this names one or something in one."""
        return self.container if self.service == "slack" and not self.user else None

    @property
    def user(self) -> str | None:
        """Slack's own id of the user, if this names a person."""
        return self.item if (self.service, self.container) == ("slack", "user") else None

    @property
    def path(self) -> str | None:
        """The path within its source, if this names a file of a folder or repository."""
        return self.item if self.service == "file" else None


def parse_id(id: str) -> ParsedId:
    """Take a document's, a channel's or a page's id apart."""
    name, colon, rest = id.partition(":")
    if not colon or name not in _SERVICES:
        return ParsedId(None, "", "")
    container, _, item = rest.partition(":")
    return ParsedId(_SERVICES[_SERVICES.index(name)], container, item)


def id_prefix(service: Service) -> str:
    """Return what all ids of a service start with."""
    return f"{service}:"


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
    # "file:" also starts a URL, which is read below.
    if parse_id(link).service not in (None, "file"):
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


def is_message_id(id: str) -> bool:
    """Whether an id has the form of a Slack message's."""
    return bool(re.fullmatch(r"slack:\w+:\d+\.\d{6}", id))


def is_page_or_message_id(id: str) -> bool:
    """Whether an id is known from a link alone, before its document has been indexed."""
    return is_message_id(id) or bool(re.fullmatch("notion:[0-9a-f]{32}", id))
