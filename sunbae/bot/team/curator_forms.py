"""The buttons and forms with which a curator verifies an answer and marks its sources."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.answer import Answer
from agent.journal.traces import StoredTrace
from index.curation.verified import Conversation
from index.document import Document
from index.errors import SunbaeError, UsageError
from index.links import parse_id
from index.text.language import Language
from ingest.slack.fields import part
from sunbae.bot import forms
from sunbae.bot.blocks import Block
from sunbae.bot.client import SlackClient
from sunbae.bot.context import QuestionDeclined, authorize_user
from sunbae.bot.formatting import escape
from sunbae.bot.forms import Interaction
from sunbae.bot.team.responding import Responder
from sunbae.bot.team.words import TeamPhrase
from sunbae.learning import marks, verified
from sunbae.learning.curators import Curator, find_curator
from sunbae.learning.handoffs import offered_replies, verify_reply
from sunbae.learning.texts import MAX_ANSWER, MAX_QUESTION
from sunbae.services import Services

# The most options in a list of checkboxes or radio buttons.
_MAX_OPTIONS = 10
_MAX_LINK = 2000


def curator_labels(services: Services, answer: Answer, language: Language) -> dict[str, str]:
    """Return the curators' buttons for an answer, if the settings name any curator."""
    if not services.config.settings.bot.curators:
        return {}
    has_documents = answer.sources or answer.nearest
    mark = {"mark": TeamPhrase.MARK(language)} if has_documents else {}
    return {"verify": TeamPhrase.VERIFY(language), **mark}


class CuratorForms:
    """Handles a curator's presses and submissions. Their right is checked at both."""

    def __init__(self, services: Services, slack: SlackClient, team: str) -> None:
        self._services, self._slack, self._team = services, slack, team
        self._responder = Responder(slack)
        self.presses: dict[str, Callable[[Interaction], None]] = {
            "verify": self._open_verify,
            "verify_reply": self._open_reply,
            "confirm": self._open_confirm,
            "remove_answer": self._remove,
            "mark": self._open_mark,
        }
        self.submissions = {
            "verify": self._verify,
            "verify_reply": self._verify_reply,
            "confirm": self._confirm,
            "mark": self._mark,
        }

    def _open_verify(self, press: Interaction) -> None:
        curator, trace, language = self._curator(press), self._trace(press), press.language
        if given := trace.answer_json.get("verified"):
            self._open_confirm(replace(press, keys=[given["id"]]))
            return
        draft = verified.draft_from(self._services, curator, trace)
        titles = {str(n): d.title for n, d in enumerate(draft.sources[:_MAX_OPTIONS])}
        everyone = {"yes": TeamPhrase.FOR_EVERYONE(language)}
        self._open_answer_form(
            press,
            "verify",
            draft.question,
            draft.answer,
            forms.checkboxes("sources", TeamPhrase.RESTS_ON(language), titles, checked=True)
            if titles
            else None,
            self._limit_remark(self._conversation(draft.conversation), language),
            forms.checkboxes("share", TeamPhrase.SHARING(language), everyone)
            if parse_id(draft.conversation.id or "").user == press.user
            else None,
        )

    def _verify(self, sent: Interaction, ack: Callable[..., object]) -> None:
        ack()
        with self._responder.reporting_errors(sent, text := sent.value("answer")):
            curator = self._curator(sent, ask_slack=True)
            draft = verified.draft_from(self._services, curator, self._trace(sent))
            ids = [document.id for document in draft.sources]
            kept = [id for number, id in enumerate(ids) if str(number) in sent.checked("sources")]
            is_own = parse_id(draft.conversation.id or "").user == sent.user
            is_shared = is_own and sent.checked("share")
            where = Conversation() if is_shared else self._conversation(draft.conversation)
            text = verified.renumber(text, ids, kept)
            added = verified.add_answer(
                self._services,
                curator,
                sent.value("question"),
                text,
                kept,
                where,
                also=_wordings(sent),
            )
            self._tell_verified(sent, added.question)

    def _open_reply(self, press: Interaction) -> None:
        self._curator(press)
        handoff = next((h for h in offered_replies(self._services) if h.id == press.keys[0]), None)
        if handoff is None:
            raise UsageError(TeamPhrase.NOT_WAITING(press.language))
        limit = self._limit_remark(handoff.audience, press.language)
        self._open_answer_form(press, "verify_reply", handoff.text, handoff.reply, limit)

    def _verify_reply(self, sent: Interaction, ack: Callable[..., object]) -> None:
        ack()
        with self._responder.reporting_errors(sent, text := sent.value("answer")):
            curator, question = self._curator(sent, ask_slack=True), sent.value("question")
            added = verify_reply(
                self._services, curator, sent.keys[0], question, text, _wordings(sent)
            )
            self._tell_verified(sent, added.question)

    def _open_confirm(self, press: Interaction) -> None:
        answer = verified.find_answer(self._services, self._curator(press), press.keys[0]).answer
        language = press.language
        self._responder.open(
            press,
            "confirm",
            TeamPhrase.VERIFY(language),
            TeamPhrase.SAVE(language),
            forms.remark(answer.question),
            _wordings_field(language, answer.also),
            forms.text_field(
                "answer", TeamPhrase.ANSWER(language), MAX_ANSWER, answer.answer[:MAX_ANSWER]
            ),
        )

    def _confirm(self, sent: Interaction, ack: Callable[..., object]) -> None:
        ack()
        with self._responder.reporting_errors(sent, text := sent.value("answer")):
            curator = self._curator(sent, ask_slack=True)
            confirmed = verified.confirm_answer(
                self._services, curator, sent.keys[0], text, also=_wordings(sent)
            )
            self._tell_verified(sent, confirmed.question)

    def _remove(self, press: Interaction) -> None:
        verified.remove_answer(self._services, self._curator(press, ask_slack=True), press.keys[0])
        self._slack.update(press.channel, press.message, TeamPhrase.ANSWER_REMOVED(press.language))

    def _open_mark(self, press: Interaction) -> None:
        language = press.language
        documents = self._documents(self._curator(press), self._trace(press))
        if not (titles := {str(n): d.title for n, d in enumerate(documents) if d}):
            raise UsageError(TeamPhrase.TOO_OLD(language))
        actions = {
            "demote": TeamPhrase.DEMOTE(language),
            "supersede": TeamPhrase.SUPERSEDE(language),
            "pin": TeamPhrase.PIN(language),
            "clear": TeamPhrase.CLEAR(language),
        }
        self._responder.open(
            press,
            "mark",
            TeamPhrase.MARK(language),
            TeamPhrase.SAVE(language),
            forms.choice_field("source", TeamPhrase.SOURCE(language), titles),
            forms.choice_field("action", TeamPhrase.ACTION(language), actions),
            forms.text_field(
                "link", TeamPhrase.OTHER_LINK(language), _MAX_LINK, lines=False, optional=True
            ),
        )

    def _mark(self, sent: Interaction, ack: Callable[..., object]) -> None:
        services, action, link = self._services, sent.value("action"), sent.value("link").strip()
        try:
            curator, trace = self._curator(sent), self._trace(sent)
            if action == "supersede" or link:
                curator.document(services.index.catalog, link)
        except SunbaeError as error:
            ack(response_action="errors", errors={"link": str(error)})
            return
        ack()
        with self._responder.reporting_errors(sent, link):
            self._curator(sent, ask_slack=True)
            if not (document := self._documents(curator, trace)[int(sent.value("source"))]):
                raise UsageError(TeamPhrase.TOO_OLD(sent.language))
            if action == "pin":
                asked = trace.summary
                where = verified.conversation_of(services, asked.user, asked.channel)
                question = asked.question[:MAX_QUESTION]
                marks.pin(services, curator, link or document.id, question, where.is_private)
            elif action == "supersede":
                marks.supersede(services, curator, document.id, link)
            elif action == "demote":
                marks.demote(services, curator, document.id)
            else:
                marks.clear(services, curator, document.id)
            self._responder.tell(sent, TeamPhrase.MARKED(sent.language))

    def _curator(self, interaction: Interaction, ask_slack: bool = False) -> Curator:
        """Return the curator, or raise. Slack is not asked where a form must open at once."""
        curator = find_curator(self._services, interaction.user)
        try:
            if curator and ask_slack:
                access = self._services.config.settings.access
                authorize_user(self._slack, interaction.user, self._team, access)
        except QuestionDeclined:
            curator = None
        if curator is None:
            raise UsageError(TeamPhrase.ONLY_CURATORS(interaction.language))
        return curator

    def _trace(self, interaction: Interaction) -> StoredTrace:
        """Return the pressed answer. Whoever can press its button can read its thread."""
        trace = self._services.journal.trace(interaction.keys[0]) if interaction.keys[0] else None
        if not trace or parse_id(trace.summary.thread or "").channel != interaction.channel:
            raise UsageError(TeamPhrase.TOO_OLD(interaction.language))
        return trace

    def _documents(self, curator: Curator, trace: StoredTrace) -> Sequence[Document | None]:
        """Return an answer's sources, or its closest documents, with None for any not readable."""
        hits = (*trace.answer_json["sources"], *trace.answer_json["nearest"])
        ids = list(dict.fromkeys(hit["id"] for hit in hits))[:_MAX_OPTIONS]
        return list(map(self._services.view(curator.viewer).document, ids))

    def _conversation(self, known: Conversation) -> Conversation:
        """Return the conversation, as public if Slack says so of a channel that is not indexed."""
        if not (channel := parse_id(known.id or "").channel):
            return known
        info = part(self._slack.try_call("conversations.info", channel=channel) or {}, "channel")
        return replace(known, is_private=bool(info.get("is_private", known.is_private)))

    def _limit_remark(self, where: Conversation, language: Language) -> Block | None:
        return forms.remark(TeamPhrase.LIMITED(language)) if where.is_private else None

    def _open_answer_form(
        self, press: Interaction, name: str, question: str, answer: str, *more: Block | None
    ) -> None:
        language = press.language
        self._responder.open(
            press,
            name,
            TeamPhrase.VERIFY(language),
            TeamPhrase.SAVE(language),
            forms.text_field("question", TeamPhrase.QUESTION(language), MAX_QUESTION, question),
            _wordings_field(language, ()),
            forms.text_field("answer", TeamPhrase.ANSWER(language), MAX_ANSWER, answer),
            *more,
        )

    def _tell_verified(self, to: Interaction, question: str) -> None:
        self._responder.tell(to, TeamPhrase.VERIFIED(to.language, escape(question)))


def _wordings_field(language: Language, also: Sequence[str]) -> Block:
    initial = "\n".join(also)[:MAX_ANSWER]
    return forms.text_field("also", TeamPhrase.ALSO(language), MAX_ANSWER, initial, optional=True)


def _wordings(sent: Interaction) -> list[str]:
    return [line for line in sent.value("also").splitlines() if line.strip()]
