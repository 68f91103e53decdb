"""What the bot itself says, in each language."""

from enum import Enum
from types import MappingProxyType

from agent.answering.quotes import STOPPED
from index.text.language import Language, Translations


class FixedText(Enum):
    """A text in each language. Call it with a language, and a value for each `{}` in it."""

    def __call__(self, language: Language, *values: object) -> str:
        text: str = self.value[language]
        return text.format(*values)


class Phrase(FixedText):
    """The bot's texts around a question and its answer."""

    WORKING = Translations(en="Looking into it…", ko="찾아보고 있습니다…")
    WRITING = Translations(en="Writing the answer…", ko="답변을 쓰고 있습니다…")
    CHECKING = Translations(en="Checking it against the sources…", ko="출처와 대조하고 있습니다…")
    SOURCES = Translations(en="Sources", ko="출처")
    NEAREST = Translations(en="Closest", ko="가장 가까운 문서")
    ASK_PEOPLE = Translations(en="You could ask {}.", ko="{} 님께 물어보세요.")
    ASK_THERE = Translations(en="You could ask in {}.", ko="{}에 물어보세요.")
    ASK_ANYONE = Translations(
        en="You could ask your team lead, or in your team's channel.",
        ko="팀 리더나 팀 채널에 물어보세요.",
    )
    QUOTING = Translations(
        en="I could not write an answer of my own this time, so these are quotes.",
        ko="이번에는 답을 직접 쓰지 못해 인용으로 대신합니다.",
    )
    INCOMPLETE = Translations(
        en="I could not use all of my sources this time, so I may have missed something.",
        ko="이번에는 자료를 다 살펴보지 못해 놓친 내용이 있을 수 있습니다.",
    )
    UNJUDGED = Translations(
        en="No model checked this answer. Only its figures, commands and links were checked.",
        ko="수치, 명령어, 링크만 확인했고 내용은 출처와 대조하지 못했습니다.",
    )
    PLAN = Translations(en="Here is my plan.", ko="이렇게 찾아보겠습니다.")
    APPROVE = Translations(en="Approve", ko="승인")
    CANCEL = Translations(en="Cancel", ko="취소")
    NOT_YOUR_PLAN = Translations(
        en="Only the person who asked can decide.", ko="질문한 분만 결정할 수 있습니다."
    )
    PLAN_EXPIRED = Translations(en="This plan is no longer waiting.", ko="이미 끝난 계획입니다.")
    HELPFUL = Translations(en="👍 Helpful", ko="👍 도움이 됐어요")
    NOT_HELPFUL = Translations(en="👎 Not helpful", ko="👎 도움이 안 됐어요")
    THANKS = Translations(en="Thank you. That is recorded.", ko="감사합니다. 기록했습니다.")
    FEEDBACK = Translations(en="Feedback", ko="의견")
    REASON = Translations(en="What was wrong or missing?", ko="무엇이 틀렸거나 빠졌나요?")
    SEND = Translations(en="Send", ko="보내기")
    STOPPED = STOPPED
    EMPTY_QUESTION = Translations(
        en="Ask me about our pages, Slack or code. 문서, Slack, 코드에 대해 물어보세요.",
        ko="문서, Slack, 코드에 대해 물어보세요.",
    )
    TOO_LONG = Translations(
        en="That is too long for me; please shorten it.", ko="질문이 너무 깁니다. 줄여 주세요."
    )
    RATE_LIMITED = Translations(
        en="Sorry, I take {} questions a minute from each person. Please ask again shortly.",
        ko="죄송합니다. 한 분당 1분에 {}개까지 답할 수 있습니다. 잠시 뒤에 다시 물어봐 주세요.",
    )
    QUEUE_FULL = Translations(
        en="Sorry, too many questions are waiting. Please ask again shortly.",
        ko="죄송합니다. 밀린 질문이 너무 많습니다. 잠시 뒤에 다시 물어봐 주세요.",
    )
    MEMBERS_ONLY = Translations(
        en="Sorry, I can answer only full members of this workspace.",
        ko="죄송합니다. 이 워크스페이스의 정회원에게만 답할 수 있습니다.",
    )
    SHARED_CHANNEL = Translations(
        en="Sorry, people from outside may read this. Please ask me in a direct message.",
        ko="죄송합니다. 외부인이 볼 수 있는 곳이니 다이렉트 메시지로 물어봐 주세요.",
    )
    FAILED = Translations(
        en="Sorry, something went wrong. Please try again, or tell whoever runs me.",
        ko="죄송합니다. 문제가 생겨 답하지 못했습니다. 다시 물어보시거나 운영자에게 알려 주세요.",
    )
    RESTARTING = Translations(
        en="Sorry, I am being restarted. Please ask again in a minute.",
        ko="죄송합니다. 다시 시작하는 중입니다. 잠시 뒤에 다시 물어봐 주세요.",
    )


_TOOL_LABELS = MappingProxyType(
    {
        "search_document": Translations(en="Searching pages", ko="문서 검색"),
        "search_slack": Translations(en="Searching Slack", ko="Slack 검색"),
        "search_code": Translations(en="Searching code", ko="코드 검색"),
        "read_document": Translations(en="Reading a page", ko="문서 읽기"),
        "get_slack_thread_conversations": Translations(en="Reading a thread", ko="스레드 읽기"),
        "browse_slack": Translations(en="Reading recent messages", ko="기간별 메시지 읽기"),
        "list_changed_documents": Translations(en="Listing changed pages", ko="바뀐 문서 보기"),
        "list_directory": Translations(en="Listing files", ko="파일 목록 보기"),
        "view_file": Translations(en="Reading a file", ko="파일 읽기"),
        "get_code_history": Translations(en="Reading the code's history", ko="코드 이력 읽기"),
        "list_databases": Translations(en="Listing databases", ko="데이터베이스 목록 보기"),
        "query_database": Translations(en="Querying a database", ko="데이터베이스 조회"),
        "get_person": Translations(en="Looking up a colleague", ko="동료 찾기"),
        "find_experts": Translations(en="Finding who knows", ko="잘 아는 사람 찾기"),
    }
)

# The questions that the app's home suggests, unless [bot] prompts names others.
PROMPTS = (
    "What should I do in my first week?",
    "How do I ask for time off?",
    "입사 첫 주에는 무엇을 해야 하나요?",
    "경비는 어떻게 청구하나요?",
)


def tool_label(tool: str, language: Language) -> str:
    """Return a tool's label, or a general one if the model named a tool that does not exist."""
    return _TOOL_LABELS[tool][language] if tool in _TOOL_LABELS else Phrase.WORKING(language)
