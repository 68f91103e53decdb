"""Documents, and a source that yields whatever it is given."""

import zlib
from datetime import UTC, datetime

from index.document import Document, Person, Section
from index.links import notion_id, notion_url, slack_id, slack_permalink

WORKSPACE = "https://fiction.slack.com"


def day(number, month=3):
    return datetime(2026, month, number, tzinfo=UTC)


def page(title, *texts, key=None, **fields):
    uuid = f"{zlib.crc32((key or title).encode()):032x}"
    url = notion_url(uuid)
    sections = tuple(Section(text, f"{url}#{n:032x}") for n, text in enumerate(texts))
    defaults = {"id": notion_id(uuid), "source": "test", "kind": "page", "last_edited_time": day(1)}
    return Document(**(defaults | {"title": title, "url": url, "sections": sections} | fields))


def thread(channel, start, *messages, **fields):
    """`messages` are pairs of a Person and what they said."""
    id, first = f"C{channel.upper()}", f"{int(start.timestamp())}.000000"
    sections = tuple(
        Section(
            f"**{who.name}**: {text}",
            slack_permalink(WORKSPACE, id, f"{int(start.timestamp())}.{n:06}", first),
            who,
            start,
        )
        for n, (who, text) in enumerate(messages)
    )
    return Document(
        id=slack_id(id, first),
        source="test",
        kind="thread",
        title=messages[0][1][:60],
        url=sections[0].url,
        last_edited_time=start,
        sections=sections,
        path=(f"#{channel}",),
        parent=slack_id(id),
        authors=tuple(dict.fromkeys(who for who, _ in messages)),
        **fields,
    )


MINA, JUN, ALEX = Person("김민아", "U1"), Person("Jun Park", "U2"), Person("Alex Park", "U3")


class Given:
    """An exception among the events is raised, and a function is called."""

    requests = 0

    def __init__(self, *events, live=True):
        self.events, self.live = events, live

    def read(self, run):
        for event in self.events:
            if isinstance(event, Exception):
                raise event
            if callable(event):
                event(run)
            else:
                yield event
