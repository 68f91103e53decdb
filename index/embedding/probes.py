"""Sample texts, used to check an export and to measure a model's cosine for unrelated texts."""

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
