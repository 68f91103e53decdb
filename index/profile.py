"""A colleague's profile, and how it is stored as the properties of a `person` document."""

from dataclasses import dataclass
from enum import StrEnum

from index.document import Document, Property

# Each text field of a profile, with the name of the property that holds it.
_PROPERTY_NAMES = {
    "handle": "Handle",
    "display_name": "Display name",
    "title": "Title",
    "time_zone": "Time zone",
}
_STATUS = "Status"


class AccountStatus(StrEnum):
    """How an account differs from that of a full, active member."""

    GUEST = "guest"
    EXTERNAL = "external"
    DEACTIVATED = "deactivated"
    # Any other stored status. It is kept, so that the account is not taken for a full member's.
    UNKNOWN = "unknown"

    @classmethod
    def parse_all(cls, text: str) -> tuple["AccountStatus", ...]:
        """Parse statuses from their stored, comma-separated form."""
        known = {status.value: status for status in cls}
        return tuple(known.get(word.lower(), cls.UNKNOWN) for word in text.split(", ") if word)


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    """One person's Slack profile."""

    user_id: str
    name: str
    handle: str = ""
    display_name: str = ""
    title: str = ""
    time_zone: str = ""
    statuses: tuple[AccountStatus, ...] = ()

    @classmethod
    def of(cls, person: Document) -> "Profile":
        """Read the profile of a document of the kind `person`."""
        texts = {p.name: p.text for p in person.properties}
        return cls(
            user_id=person.authors[0].id if person.authors else "",
            name=person.title,
            statuses=AccountStatus.parse_all(texts.get(_STATUS, "")),
            **{field: texts.get(name, "") for field, name in _PROPERTY_NAMES.items()},
        )

    def to_properties(self) -> tuple[Property, ...]:
        """Return the properties from which `of` reads this profile again."""
        texts = {name: getattr(self, field) for field, name in _PROPERTY_NAMES.items()}
        texts[_STATUS] = ", ".join(self.statuses)
        return tuple(Property(name, "text", text) for name, text in texts.items() if text)
