"""The rules of handing a question to an expert. `sunbae.bot.team.handoffs` sends the messages."""

from collections.abc import Sequence

from agent.journal.handoffs import Handoff, HandoffLog
from agent.journal.traces import StoredTrace
from agent.tools.experts import rank_experts, titled_hits
from agent.tools.tool import ToolContext
from index.curation.verified import Conversation, VerifiedAnswer
from index.document import Person
from index.errors import UsageError
from index.search.scoring import NEAR
from index.viewer import Viewer
from sunbae.learning.curators import Curator
from sunbae.learning.texts import MAX_ANSWER, MAX_QUESTION, clean_text
from sunbae.learning.verified import add_answer, conversation_of
from sunbae.services import Services

# How many hits are read for their authors and answerers.
_HITS = 6


class HandoffRefused(UsageError):
    """The expert has had this question (`repeated`), or enough for one day (`busy`)."""

    def __init__(self, why: str) -> None:
        had = "this question already" if why == "repeated" else "enough questions for today"
        super().__init__(f"That colleague has had {had}; choose someone else.")
        self.why = why


def handoff_log(services: Services) -> HandoffLog:
    return HandoffLog(services.journal.store)


def own_question(services: Services, asker: str | None, question_id: str) -> StoredTrace:
    """Return the trace of a question that this Slack user asked, or raise `UsageError`."""
    trace = services.journal.trace(question_id) if question_id else None
    if trace is None or not asker or trace.summary.user != asker:
        raise UsageError("Only the Slack user who asked a question can hand it off.")
    return trace


def likeliest_experts(services: Services, trace: StoredTrace) -> list[Person]:
    """Return whom the asker could ask, the likeliest first, by what the asker may read."""
    asked = trace.summary
    context = ToolContext(services.view(Viewer(asked.user, asked.channel)))
    near = [hit for hit in context.view.search(asked.question, k=_HITS) if hit.score >= NEAR]
    experts = rank_experts(context, asked.question, [*titled_hits(context, asked.question), *near])
    tried = {h.expert for h in handoff_log(services).all() if h.question == asked.id}
    people = [Person(expert.colleague.name, expert.colleague.slack_id) for expert in experts]
    # The people whom the answer named come first.
    people.sort(key=lambda person: person.name not in trace.answer_json.get("people", ()))
    return [person for person in people if person.id and person.id not in {asked.user, *tried}]


def start_handoff(
    services: Services, trace: StoredTrace, expert: str, text: str, is_shared: bool = False
) -> Handoff:
    """Record the asker's request to an expert, who is shown `text` and nothing else.

    With `is_shared` the asker allows a verified answer to be served beyond a private conversation.
    """
    asked = trace.summary
    if expert == asked.user:
        raise UsageError("That is you; choose a colleague.")
    text = clean_text(services, text, "question", MAX_QUESTION)
    where = Conversation() if is_shared else conversation_of(services, asked.user, asked.channel)
    per_day = services.config.settings.bot.handoffs_per_day
    added = handoff_log(services).add(asked.id, asked.user or "", expert, text, where, per_day)
    if not isinstance(added, Handoff):
        raise HandoffRefused(added)
    return added


def answer_handoff(
    services: Services, reference: str, expert: str, reply: str | None, consents: bool = False
) -> Handoff | None:
    """Record the expert's reply, or with None that they decline. None if it no longer waits."""
    log = handoff_log(services)
    handoff = log.find(reference)
    if handoff is None or handoff.expert != expert:
        return None
    if reply is None:
        is_new = log.advance(handoff.id, "sent", "declined", "")
    else:
        reply = clean_text(services, reply, "answer", MAX_ANSWER)
        is_new = log.advance(handoff.id, "sent", "offered" if consents else "answered", reply)
    return log.find(handoff.id) if is_new else None


def offered_replies(services: Services) -> list[Handoff]:
    """Return the replies that await a curator, the latest first."""
    return [handoff for handoff in handoff_log(services).all() if handoff.state == "offered"]


def verify_reply(
    services: Services,
    curator: Curator,
    id: str,
    question: str = "",
    answer: str = "",
    also: Sequence[str] = (),
) -> VerifiedAnswer:
    """Make an expert's reply a verified answer, edited if need be, which closes its gap."""
    log = handoff_log(services)
    handoff = log.find(id)
    if handoff is None or not log.advance(handoff.id, "offered", "verified", handoff.reply):
        raise UsageError(
            f"No reply {id} awaits a curator with its expert's consent; see `sunbae handoff list`."
        )
    try:
        texts = (question or handoff.text, answer or handoff.reply)
        return add_answer(services, curator, *texts, conversation=handoff.audience, also=also)
    except BaseException:
        log.advance(handoff.id, "verified", "offered", handoff.reply)
        raise
