"""Answering a channel's past questions from what was written before each."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

from agent.answer import Answer
from agent.answering.agent import Agent, AskOptions
from agent.journal.journal import Journal
from agent.journal.review import MissedQuestion
from agent.tools.answerers import asks, message_body
from index.document import Section, timestamp
from index.errors import UsageError, suggestion
from index.filters import Filters
from index.links import slack_id
from index.search.searcher import Searcher
from index.search.view import MAX_QUERY_CHARACTERS, IndexView
from index.store.index import Index
from index.viewer import Viewer
from index.write.access_rules import members_of
from index.write.rewinding import rewind
from ingest.sync.verify import SCRATCH_PREFIX
from sunbae.learning.certainty import is_sure
from sunbae.reports.gaps import KnowledgeGap, group_misses
from sunbae.services import Services

NOTICE = "Pages and code are read as they stand today, so they may know what nobody knew then."
# A listening bot leaves a question that mentions someone to that person.
_MENTION = re.compile(r"(?<!\w)@(?!here\b|channel\b|everyone\b)\w")


@dataclass(frozen=True, slots=True)
class PastQuestion:
    """A question that was asked in a channel, with what a colleague replied."""

    message: Section
    time: datetime
    reply: Section | None

    @property
    def text(self) -> str:
        return _own_words(self.message)[:MAX_QUERY_CHARACTERS]


@dataclass(frozen=True, slots=True)
class RehearsedQuestion:
    past: PastQuestion
    answer: Answer
    # Whether it would have been posted without a mention.
    is_sure: bool

    @property
    def has_page(self) -> bool:
        """Whether the answer rests on anything but Slack's messages."""
        kinds = {hit.kind for hit in self.answer.sources} - {"thread", "conversation", "person"}
        return bool(kinds) or self.answer.mode == "verified"

    def to_json(self) -> dict[str, object]:
        reply = self.past.reply
        return {
            "url": self.past.message.url,
            "question": self.past.text,
            "asked_at": timestamp(self.past.time),
            "status": self.answer.status,
            "sure": self.is_sure,
            "answer": self.answer.answer,
            "sources": [hit.to_json() for hit in self.answer.sources],
            "notice": self.answer.notice,
            "reply": reply and message_body(reply).strip(),
            "reply_url": reply and reply.url,
        }


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """The answers, the oldest question first, and the topics that no page covers."""

    questions: tuple[RehearsedQuestion, ...]
    topics: tuple[KnowledgeGap, ...]

    @property
    def answered(self) -> int:
        return sum(question.answer.status == "answered" for question in self.questions)

    @property
    def sure(self) -> int:
        """How many it would have answered without a mention."""
        return sum(question.is_sure for question in self.questions)

    def to_json(self) -> dict[str, object]:
        count = len(self.questions)
        summary = {
            "questions": count,
            "answered": self.answered,
            "share": round(self.answered / max(count, 1), 4),
            "sure": self.sure,
            "sure_share": round(self.sure / max(count, 1), 4),
            "lacking_pages": [asdict(topic) for topic in self.topics],
            "notice": NOTICE,
        }
        return {"summary": summary, "questions": [q.to_json() for q in self.questions]}


def rehearse(
    services: Services,
    channel: str,
    last: int,
    model: str | None = None,
    on_answer: Callable[[RehearsedQuestion, int], None] = lambda question, of: None,
) -> Rehearsal:
    """Answer a channel's last questions as the bot would have there. The home is not changed."""
    view, models = services.view(Viewer.operator()), services.config.models(model)
    channel_id = _find_channel(view, channel)
    past = past_questions(view, channel_id)[-last:]
    members = members_of(services.index.catalog, slack_id(channel_id))
    rehearsed = []
    with _scratch_agent(services) as agent:
        # The latest comes first, so that the copy only ever loses messages.
        for question in reversed(past):
            rewind(agent.searcher.index, question.time)
            asker = question.message.author.id if question.message.author else ""
            # An asker who has since left a private channel could read it then.
            viewer = Viewer(asker if asker in members or not members else members[0], channel_id)
            options = AskOptions(viewer=viewer, models=models, origin="eval")
            if agent.searcher.index.catalog.one("SELECT 1 FROM documents"):
                answer = agent.ask(question.text, options)
            else:
                answer = Answer(answer="", status="not_found", mode="quotes")
            is_taken = is_sure(answer, models) and not _MENTION.search(question.text)
            rehearsed.append(RehearsedQuestion(question, answer, is_taken))
            on_answer(rehearsed[-1], len(past))
    lacking = [
        MissedQuestion(q.past.text, timestamp(q.past.time), False, ())
        for q in rehearsed
        if not q.has_page
    ]
    topics = group_misses(services.index.embedder, lacking)
    return Rehearsal(tuple(reversed(rehearsed)), tuple(topics))


def past_questions(view: IndexView, channel: str) -> list[PastQuestion]:
    """Return the messages at a channel's top level that ask something, the oldest first."""
    top_level: list[tuple[datetime, Section, Sequence[Section]]] = []
    for document in view.documents(Filters(kinds=("thread", "conversation"), channel=channel)):
        is_thread, messages = document.kind == "thread", document.sections
        # A thread whose first message was deleted starts with a reply.
        firsts = [m for m in messages[: 1 if is_thread else None] if "thread_ts=" not in m.url]
        top_level += [(m.time, m, messages[1:] if is_thread else ()) for m in firsts if m.time]
    top_level.sort(key=lambda entry: entry[0])
    questions = []
    for number, (time, message, replies) in enumerate(top_level):
        if asks(Section(_own_words(message)), view.analyzer):
            later = (top_level[n][1] for n in range(number + 1, len(top_level)))
            others = (m for group in (replies, later) for m in group if m.author != message.author)
            questions.append(PastQuestion(message, time, next(others, None)))
    return questions


def _own_words(message: Section) -> str:
    """Return what a message's author wrote, without quotations and the previews of links."""
    lines = message_body(message).splitlines()
    return "\n".join(line for line in lines if not line.startswith(">")).strip()


def _find_channel(view: IndexView, name: str) -> str:
    """Return Slack's id of the indexed channel with this name or id."""
    channels, wanted = dict(view.channel_ids()), name.strip().removeprefix("#")
    if found := channels.get(wanted.lower()) or (wanted if wanted in channels.values() else None):
        return found
    remedy = suggestion(wanted, channels) if channels else "add a Slack source first."
    raise UsageError(f"The index has no channel #{wanted}; {remedy}")


@contextmanager
def _scratch_agent(services: Services) -> Iterator[Agent]:
    """Yield an agent that reads a copy of the catalog, and writes to a journal of its own."""
    index = services.index
    with tempfile.TemporaryDirectory(dir=index.folder, prefix=SCRATCH_PREFIX) as scratch:
        index.catalog.copy_to(Path(scratch, index.catalog.path.name))
        with (
            closing(Index(Path(scratch), index.embedder, analyzer=index.analyzer)) as copy,
            closing(Journal(Path(scratch, "journal.sqlite"))) as journal,
        ):
            yield replace(
                services.agent,
                searcher=Searcher(copy, services.config.settings.search),
                journal=journal,
                on_record=lambda record: None,
                names=None,
            )
