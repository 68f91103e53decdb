"""What the bot itself says, in English and in Korean."""

from types import MappingProxyType

from index.text.terms import is_korean

_WORDS = MappingProxyType(
    {
        "working": ("Looking into it…", "찾아보고 있습니다…"),
        "search_document": ("Searching pages", "문서 검색"),
        "search_slack": ("Searching Slack", "Slack 검색"),
        "search_code": ("Searching code", "코드 검색"),
        "read_document": ("Reading a page", "문서 읽기"),
        "get_slack_thread_conversations": ("Reading a thread", "스레드 읽기"),
        "list_directory": ("Listing files", "파일 목록 보기"),
        "view_file": ("Reading a file", "파일 읽기"),
        "list_databases": ("Listing databases", "데이터베이스 목록 보기"),
        "query_database": ("Querying a database", "데이터베이스 조회"),
        "get_person": ("Looking up a colleague", "동료 찾기"),
        "find_experts": ("Finding who knows", "잘 아는 사람 찾기"),
        "sources": ("Sources", "출처"),
        "nearest": ("Closest", "가장 가까운 문서"),
        "ask_people": ("You could ask {}.", "{} 님께 물어보세요."),
        "ask_there": ("You could ask in {}.", "{}에 물어보세요."),
        "ask_anyone": (
            "You could ask your team lead, or in your team's channel.",
            "팀 리더나 팀 채널에 물어보세요.",
        ),
        "quoting": (
            "I could not write an answer of my own this time, so these are quotes.",
            "이번에는 답을 직접 쓰지 못해 인용으로 대신합니다.",
        ),
        "plan": ("Here is my plan.", "이렇게 찾아보겠습니다."),
        "approve": ("Approve", "승인"),
        "cancel": ("Cancel", "취소"),
        "not_yours": ("Only the person who asked can decide.", "질문한 분만 결정할 수 있습니다."),
        "expired": ("This plan is no longer waiting.", "이미 끝난 계획입니다."),
        "good": ("👍 Helpful", "👍 도움이 됐어요"),
        "bad": ("👎 Not helpful", "👎 도움이 안 됐어요"),
        "thanks": ("Thank you. That is recorded.", "감사합니다. 기록했습니다."),
        "feedback": ("Feedback", "의견"),
        "reason": ("What was wrong or missing?", "무엇이 틀렸거나 빠졌나요?"),
        "send": ("Send", "보내기"),
        "stopped": ("Stopped.", "중단했습니다."),
        "empty": (
            "Ask me about our pages, Slack or code. 문서, Slack, 코드에 대해 물어보세요.",
            "문서, Slack, 코드에 대해 물어보세요.",
        ),
        "long": ("That is too long for me; please shorten it.", "질문이 너무 깁니다. 줄여 주세요."),
        "rate": (
            "Sorry, I take {} questions a minute from each person. Please ask again shortly.",
            "죄송합니다. 한 분당 1분에 {}개까지 답할 수 있습니다. 잠시 뒤에 다시 물어봐 주세요.",
        ),
        "full": (
            "Sorry, too many questions are waiting. Please ask again shortly.",
            "죄송합니다. 밀린 질문이 너무 많습니다. 잠시 뒤에 다시 물어봐 주세요.",
        ),
        "member": (
            "Sorry, I can answer only full members of this workspace.",
            "죄송합니다. 이 워크스페이스의 정회원에게만 답할 수 있습니다.",
        ),
        "channel": (
            "Sorry, people from outside may read this. Please ask me in a direct message.",
            "죄송합니다. 외부인이 볼 수 있는 곳이니 다이렉트 메시지로 물어봐 주세요.",
        ),
        "failed": (
            "Sorry, something went wrong. Please try again, or tell whoever runs me.",
            "죄송합니다. 문제가 생겨 답하지 못했습니다. 다시 물어보시거나 운영자에게 알려 주세요.",
        ),
        "closing": (
            "Sorry, I am being restarted. Please ask again in a minute.",
            "죄송합니다. 다시 시작하는 중입니다. 잠시 뒤에 다시 물어봐 주세요.",
        ),
    }
)
PROMPTS = (
    "What should I do in my first week?",
    "How do I ask for time off?",
    "입사 첫 주에는 무엇을 해야 하나요?",
    "경비는 어떻게 청구하나요?",
)


class Words:
    def __init__(self, language: str) -> None:
        self.language = language

    @classmethod
    def like(cls, text: str) -> "Words":
        return cls("ko" if is_korean(text) else "en")

    def __call__(self, key: str, *values: object) -> str:
        return _WORDS.get(key, _WORDS["working"])[self.language == "ko"].format(*values)
