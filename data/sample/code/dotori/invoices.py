"""Monthly invoices."""

from dataclasses import dataclass

PRICE_PER_VEHICLE = {"starter": 19_000, "business": 29_000}
VAT_RATE = 0.1


@dataclass
class Invoice:
    customer: str
    month: str
    plan: str
    vehicles: int

    def total_won(self) -> int:
        return round(PRICE_PER_VEHICLE[self.plan] * self.vehicles * (1 + VAT_RATE))

    def idempotency_key(self) -> str:
        """The card processor charges each key once, however often it is sent."""
        return f"{self.customer}/{self.month}"
