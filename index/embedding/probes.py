"""Sample texts, used to check an export and to measure what a model finds alike by chance."""

from index.text.language import Language

PROBES = (
    "VPN",
    "The service restarts when its health check fails three times. Its logs are kept for a week.",
    "회의실 예약은 캘린더에서 하고, 끝나면 화이트보드를 지워 주세요.",
    "The tenant shall return the keys at the end of the lease, and the deposit is then repaid.",
    "신규 입사자는 첫 주에 보안 교육을 들어야 합니다.",
    "Invoices over 5,000 euros need two approvals and are paid within 30 days. " * 12,
)
# Questions that none of the probes answers.
UNRELATED_QUESTIONS = (
    "When does the bakery open?",
    "How do bees make honey?",
    "Who won the chess final?",
    "김치찌개는 어떻게 끓여요?",
    "제주도 날씨가 어때요?",
)
# Questions as people type them, on no subject of a company's. Their mean vector is what any
# question has in common with any other.
EVERYDAY_QUESTIONS = {
    Language.ENGLISH: (
        "How long does it take to boil an egg?",
        "Can I plant tomatoes in March?",
        "Who wrote that song?",
        "Where is the nearest lighthouse?",
        "Why do cats purr?",
        "What should I wear for a hike?",
        "is the lake frozen yet",
        "How many strings does a cello have?",
        "When does the ferry leave?",
        "Do I need a licence to fish here?",
        "How much is a cinema ticket?",
        "What happens if it snows?",
    ),
    Language.KOREAN: (
        "달걀은 몇 분 삶아야 하나요?",
        "3월에 토마토 심어도 돼요?",
        "그 노래 누가 만들었어?",
        "가까운 등대는 어디에 있나요?",
        "고양이는 왜 골골거려요?",
        "등산할 때 뭐 입어야 됨?",
        "호수 벌써 얼었나",
        "첼로는 줄이 몇 개예요?",
        "배는 언제 출발해요?",
        "여기서 낚시하려면 허가가 필요한가요?",
        "영화표 얼마예요?",
        "눈 오면 어떻게 해요?",
    ),
}
