"""One channel's messages and files as documents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from index.document import Document, Kind, Person, Section
from index.links import slack_id, slack_permalink
from ingest.slack.fields import SECOND, as_time, as_ts
from ingest.slack.records.channels import Channel
from ingest.slack.records.directory import WorkspaceDirectory
from ingest.slack.records.message import FORGOTTEN_SUBTYPE, Message
from ingest.slack.records.store import FileContent
from ingest.slack.render.body import render_body
from ingest.source import FORGOTTEN

# A longer gap between two messages starts a new conversation.
CONVERSATION_GAP = 45 * 60 * SECOND
# A conversation with more messages than this is split.
MAX_CONVERSATION = 40
# The most characters in a title, which is the start of the first message.
TITLE_LENGTH = 80

# Markdown that works only at the start of a line: a fence, a quotation, a table or a list.
_BLOCK_START = re.compile(r"```|>|\s*\||- |\d+\. ")
# Markup to strip from a title. The groups keep a link's label and an escaped character.
_MARKUP = re.compile(
    r"\[((?:\\.|[^\[\]\\])*)\]\([^()\s]*\)|\\([#=~`-])|\*\*|~~|`+|^[> ]+", re.MULTILINE
)


def conversations(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """Group messages, given oldest first, into conversations separated by pauses.

    Appending a message changes only the last group, so earlier documents stay as they are.
    """
    group: list[Message] = []
    for message in messages:
        if group and message.ts - group[-1].ts > CONVERSATION_GAP:
            yield group
            group = []
        group.append(message)
        if len(group) > MAX_CONVERSATION:
            # Cut at the longest gap after the first quarter, which is the least likely to separate
            # a question from its answer.
            gaps = [later.ts - earlier.ts for earlier, later in pairwise(group)]
            cut = 1 + max(range(len(gaps) // 4, len(gaps)), key=lambda i: (gaps[i], i))
            yield group[:cut]
            group = group[cut:]
    if group:
        yield group


@dataclass(frozen=True, slots=True)
class ChannelRenderer:
    """Builds one channel's documents. `bots` says whether bots' messages are included."""

    source: str
    workspace_url: str
    channel: Channel
    directory: WorkspaceDirectory
    bots: bool

    def id(self, ts: int) -> str:
        """Return the id of the thread or conversation that starts at `ts`."""
        return slack_id(self.channel.id, as_ts(ts))

    def file_id(self, file: str) -> str:
        return f"{slack_id(self.channel.id)}:{file}"

    def permalink(self, ts: int, thread: int = 0) -> str:
        parent = as_ts(thread) if thread else None
        return slack_permalink(self.workspace_url, self.channel.id, as_ts(ts), parent)

    def why_left_out(self, message: Message) -> str | None:
        """Return why a message is not indexed, or None if it is."""
        if message.subtype == FORGOTTEN_SUBTYPE:
            return FORGOTTEN
        if message.is_notice:
            return "Notices of joins, topics, pins, deletions and the like are left out."
        if self.directory.is_own(message):
            return "Sunbae's own answers are left out."
        if not self.bots and self.directory.is_bot(message):
            return "Bot messages are left out; set `bots = true` to index them."
        if not (message.text.strip() or self._body(message)):
            return "Messages without any text are left out."
        return None

    def messages_document(self, kind: Kind, ts: int, messages: Sequence[Message]) -> Document:
        """Return the document for a thread or conversation, with a section for each message."""
        bodies = [self._body(message) for message in messages]
        sections = tuple(map(self._section, messages, bodies))
        return Document(
            id=self.id(ts),
            source=self.source,
            kind=kind,
            title=_title(bodies[0]),
            url=sections[0].url,
            last_edited_time=as_time(max(max(m.ts, m.edited) for m in messages)),
            sections=sections,
            path=(self.channel.label,),
            parent=slack_id(self.channel.id),
            authors=tuple(dict.fromkeys(s.author for s in sections if s.author)),
            created_time=as_time(ts),
            audience=self._audience,
        )

    def file_document(self, content: FileContent, message: Message | None) -> Document:
        """Return the document for a file. `message` is the one that shared it, if any."""
        file = content.file
        user = file.user or (message.user if message else "")
        name = self.directory.user_name(user)
        created = file.created or (message.ts if message else 0)
        url = file.permalink or f"{self.workspace_url}/files/{user or 'USLACKBOT'}/{file.id}"
        return Document(
            id=self.file_id(file.id),
            source=self.source,
            kind="file",
            title=" ".join(file.title.split()) or file.id,
            url=url,
            last_edited_time=as_time(max(created, file.updated)),
            sections=(Section(content.markdown, url),),
            path=(self.channel.label,),
            parent=slack_id(self.channel.id),
            authors=(Person(name, user),) if name else (),
            created_time=as_time(created),
            audience=self._audience,
        )

    @property
    def _audience(self) -> str | None:
        return slack_id(self.channel.id) if self.channel.private else None

    def _body(self, message: Message) -> str:
        may_quote = partial(self.directory.may_quote, self.channel.id)
        return render_body(message, self.directory, may_quote)

    def _section(self, message: Message, body: str) -> Section:
        name, time = self.directory.speaker(message), as_time(message.ts)
        own_line = "\n" if _BLOCK_START.match(body) else ""
        return Section(
            f"**{name}** ({time:%Y-%m-%d %H:%M} UTC): {own_line}{body}",
            self.permalink(message.ts, message.thread),
            Person(name, message.user or message.bot_id),
            time,
        )


def _title(body: str) -> str:
    words = " ".join(_MARKUP.sub(r"\1\2", body[:2000]).split())
    if len(words) <= TITLE_LENGTH:
        return words or "Message"
    start = words[: TITLE_LENGTH - 1]
    return (start.rpartition(" ")[0] if " " in start[TITLE_LENGTH // 2 :] else start) + "…"
