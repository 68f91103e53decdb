"""A user, and the document that describes one."""

from index.document import Document, Person
from index.links import person_id
from index.profile import AccountStatus, Profile
from ingest.slack.fields import Json, as_time, part, stamp, text
from ingest.slack.records.message import SlackRecord


class User(SlackRecord):
    id: str
    handle: str = ""
    display_name: str = ""
    real_name: str = ""
    title: str = ""
    time_zone: str = ""
    status: str = ""
    is_bot: bool = False
    updated: int = 0
    # Whether this record comes from the API, in which case an export does not overwrite it.
    live: bool = False

    @classmethod
    def of(cls, raw: Json, *, live: bool) -> "User":
        profile = part(raw, "profile")
        flags = {
            AccountStatus.GUEST: raw.get("is_restricted") or raw.get("is_ultra_restricted"),
            AccountStatus.EXTERNAL: raw.get("is_stranger"),
            AccountStatus.DEACTIVATED: raw.get("deleted"),
        }
        return cls(
            id=text(raw, "id"),
            handle=text(raw, "name"),
            display_name=text(profile, "display_name"),
            real_name=text(profile, "real_name") or text(raw, "real_name"),
            title=text(profile, "title"),
            time_zone=text(raw, "tz"),
            status=", ".join(status for status, is_set in flags.items() if is_set),
            is_bot=bool(raw.get("is_bot")) or raw.get("id") == "USLACKBOT",
            updated=stamp(raw, "updated"),
            live=live,
        )

    @property
    def name(self) -> str:
        return self.display_name or self.real_name or self.handle


def person_document(user: User, source: str, workspace_url: str) -> Document:
    name = user.real_name or user.name or user.id
    profile = Profile(
        user_id=user.id,
        name=name,
        handle=user.handle,
        display_name=user.display_name,
        title=user.title,
        time_zone=user.time_zone,
        statuses=AccountStatus.parse_all(user.status),
    )
    return Document(
        id=person_id(user.id),
        source=source,
        kind="person",
        title=name,
        url=f"{workspace_url}/team/{user.id}",
        # `updated` also changes with the status emoji, so it is only an upper bound.
        last_edited_time=as_time(user.updated),
        edit_time_known=False,
        authors=(Person(name, user.id),),
        properties=profile.to_properties(),
    )
