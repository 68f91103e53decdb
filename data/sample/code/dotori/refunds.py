"""Refunds for a cancelled subscription."""

from datetime import date

FULL_REFUND_DAYS = 14
DAYS_IN_BILLING_MONTH = 30
SUPPORT_LIMIT_WON = 300_000


def compute_prorated_refund(paid_won: int, first_paid: date, billed: date, today: date) -> int:
    """What the customer gets back for the unused days, rounded up to 10 won."""
    if (today - first_paid).days <= FULL_REFUND_DAYS:
        return paid_won
    unused = max(DAYS_IN_BILLING_MONTH - (today - billed).days, 0)
    return -(-paid_won * unused // (DAYS_IN_BILLING_MONTH * 10)) * 10


def needs_approval(refund_won: int) -> bool:
    return refund_won > SUPPORT_LIMIT_WON
