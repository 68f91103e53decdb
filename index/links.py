"""Document ids, and conversion between ids and links."""

import hashlib
import re
from typing import Literal, NamedTuple, get_args
from urllib.parse import parse_qs, unquote, urlsplit

from index.code_links import linked_file

# The first part of a document id. A source with ids of its own adds its name here.
Service = Literal["notion", "slack", "file", "github", "verified"]
_SERVICES: tuple[Service, ...] = get_args(Service)

# The source of verified answers. No source in the settings can have this name.
VERIFIED_SOURCE = "(verified)"
# Starts the entry of `Document.above` that marks where a line of parents breaks off.
UNKNOWN_PARENT = "unknown:"

_NOTION_ID = re.compile(r"([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})/?$", re.IGNORECASE)
_SLACK_MESSAGE = re.compile(r"/archives/(\w+)/p(\d+)(\d{6})/?$")
_SLACK_CLIENT = re.compile(r"/client/\w+/\w+/thread/(\w+)-(\d+\.\d{6})/?$")
# A pull request or an issue, or one of its tabs, on github.com or an Enterprise host.
_GITHUB_ITEM = re.compile(r"/[\w-]+/[\w.-]+/(?:pull|issues)/(\d{1,12})(?:/.*)?", re.ASCII)
# "#123", "shop#123" or "acme/shop#123". A Korean particle may follow directly.
_NUMBER = re.compile(r"(?<![\w./&#-])(?:(?:[\w-]+/)?[\w.-]+)?#\d{1,12}(?![\w-])", re.ASCII)
_URL = re.compile(r"https?://[!#-'*-;=?-{}~]+")


class ParsedId(NamedTuple):
    """The parts of an id, `service:container:item`.

    notion:PAGE     notion:PAGE:ATTACHMENT
    slack:CHANNEL   slack:CHANNEL:TS   slack:CHANNEL:FILE   slack:user:USER
    file:SOURCE:PATH
    github:HOST/OWNER/NAME:NUMBER   github:HOST/OWNER/NAME:pulls   github:HOST/OWNER/NAME:issues
    verified:ANSWER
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
        """Slack's own channel id, if this is the id of a channel or of something in one."""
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
    """Split the id of a document, a channel or a page into its parts."""
    name, colon, rest = id.partition(":")
    if not colon or name not in _SERVICES:
        return ParsedId(None, "", "")
    container, _, item = rest.partition(":")
    return ParsedId(_SERVICES[_SERVICES.index(name)], container, item)


def id_prefix(service: Service) -> str:
    """Return what all ids of a service start with."""
    return f"{service}:"


def notion_id(uuid: str) -> str:
    """Return the document id of a Notion page, row, database or data source."""
    return f"notion:{uuid.replace('-', '').lower()}"


def unknown_parent(uuid: str) -> str:
    """Return the entry of `Document.above` which says that this page's parent is not known."""
    return UNKNOWN_PARENT + uuid


def notion_url(uuid: str) -> str:
    return f"https://www.notion.so/{uuid.replace('-', '').lower()}"


def slack_id(channel: str, ts: str | None = None) -> str:
    """Return the id of a channel, or of the document that starts with the message `ts`."""
    return f"slack:{channel}:{ts}" if ts else f"slack:{channel}"


def person_id(user: str) -> str:
    """Return the id of the `person` document for a Slack user id."""
    return f"slack:user:{user}"


def slack_permalink(workspace_url: str, channel: str, ts: str, thread_ts: str | None = None) -> str:
    """Return the link to a Slack message. A reply's link also names its thread."""
    link = f"{workspace_url.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
    return f"{link}?thread_ts={thread_ts}&cid={channel}" if thread_ts not in (None, ts) else link


def file_id(source: str, path: str) -> str:
    """Return the document id of a file in a folder or repository."""
    return f"file:{source}:{path}"


def github_container(url: str) -> str:
    """Return "host/owner/name" for a link into a repository, in lower case."""
    parts = urlsplit(url)
    host = (parts.hostname or "").removeprefix("www.").replace(":", ".")
    return "/".join((host, *parts.path.split("/")[1:3])).lower()


def github_id(container: str, item: int | str) -> str:
    """Return the document id of the pull request or issue with this number."""
    return f"github:{container}:{item}"


def github_list_id(container: str, is_pull: bool) -> str:
    """Return the id of the database of a repository's pull requests, or of its issues."""
    return github_id(container, "pulls" if is_pull else "issues")


def number_aliases(repository: str, number: int) -> tuple[str, ...]:
    """Return the ways to refer to an item of the repository "owner/name" by its number."""
    names = (repository, repository.partition("/")[2], "")
    return tuple(f"{name.lower()}#{number}" for name in names)


def commit_id(sha: str) -> str:
    """Return the alias of the pull requests that merged a commit."""
    return f"commit:{sha}"


def rebased_commit_id(authored_at: int, message: str) -> str:
    """Like `commit_id`, from what a rebase leaves as it was: the author's time and subject."""
    first_line = message.strip().partition("\n")[0].strip()
    return commit_id(hashlib.sha256(ascii((authored_at, first_line)).encode()).hexdigest()[:20])


def references_in(text: str) -> list[str]:
    """Return a text's links, and its numbers such as "#123" as `number_aliases` writes them."""
    links = [link.rstrip(".,;:!?") for link in _URL.findall(text)]
    return [*links, *(number.lower() for number in _NUMBER.findall(_URL.sub(" ", text)))]


def without_references(text: str) -> str:
    """Return a text without what `references_in` finds."""
    return _NUMBER.sub(" ", _URL.sub(" ", text))


def verified_id(answer: str) -> str:
    """Return the document id of a verified answer."""
    return f"verified:{answer}"


def link_ids(link: str) -> tuple[str, ...]:
    """Return the ids that a link or bare id may stand for, the most specific first."""
    # Slack wraps a pasted link as <url|label> and escapes its ampersands.
    link = link.strip().strip("<>").split("|")[0].replace("&amp;", "&")
    # An id stands for itself. "file:" can also start a URL, so that case is handled below.
    if parse_id(link).service not in (None, "file"):
        return (link,)
    if is_number(link):
        return (link.lower(),)
    try:
        parts = urlsplit(link)
    except ValueError:
        return (link,)
    query = parse_qs(parts.query)
    if parts.scheme == "file":
        return (link.partition("#L")[0], f"file://{unquote(parts.path)}")
    if parts.hostname and (item := _GITHUB_ITEM.fullmatch(parts.path)):
        return (github_id(github_container(link), int(item[1])),)
    if file := linked_file(parts):
        # Leave out the commit or branch, so that a link to any version finds the file.
        return (f"blob:{file}",)
    if message := _SLACK_MESSAGE.search(parts.path):
        channel, seconds, micros = message.groups()
        stamps = (f"{seconds}.{micros}", *query.get("thread_ts", ()))
        return tuple(slack_id(channel, ts) for ts in stamps)
    if thread := _SLACK_CLIENT.search(parts.path):
        return (slack_id(*thread.groups()),)
    # When a Notion row is opened in a side panel, the URL's path names the database and its `p`
    # parameter names the row.
    found = [_NOTION_ID.search(text) for text in (*query.get("p", ()), parts.path)]
    return tuple(notion_id(match[1]) for match in found if match) or (link,)


def is_number(text: str) -> bool:
    """Whether a text is a number such as "#123", which several repositories may have."""
    return bool(_NUMBER.fullmatch(text.strip()))


def is_message_id(id: str) -> bool:
    """Whether an id has the form of a Slack message's."""
    return bool(re.fullmatch(r"slack:\w+:\d+\.\d{6}", id))


def is_page_or_message_id(id: str) -> bool:
    """Whether an id is a Notion page's, a Slack message's, or a pull request's or issue's.

    Such an id can be derived from a link alone, before its document has been indexed.
    """
    return is_message_id(id) or bool(re.fullmatch(r"notion:[0-9a-f]{32}|github:\S+:\d+", id))
