from index.document import Person, Property
from index.profile import AccountStatus, Profile
from tests.documents import page


def person(*properties):
    return page("Mina Park", kind="person", authors=(Person("Mina", "U1"),), properties=properties)


def test_a_profile_is_read_back_from_its_properties():
    statuses = (AccountStatus.GUEST, AccountStatus.DEACTIVATED)
    profile = Profile(user_id="U1", name="Mina Park", handle="mina", statuses=statuses)
    assert [(p.name, p.text) for p in profile.to_properties()] == [
        ("Handle", "mina"),
        ("Status", "guest, deactivated"),
    ]
    assert Profile.of(person(*profile.to_properties())) == profile


def test_a_status_that_cannot_be_read_is_not_a_full_members():
    masked = person(Property("Status", "text", "[masked]"))
    assert Profile.of(masked).statuses == (AccountStatus.UNKNOWN,)
