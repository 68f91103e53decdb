"""A small fictional company for the agent's tests."""

from index.document import Document, Person, Property
from ingest.source import Audience
from tests.documents import ALEX, JUN, MINA, WORKSPACE, day, page, thread

LEAVE = page("Annual leave", "Everyone gets 15 days of annual leave a year. Ask Jun Park in HR.")
PARKING = page("주차장 이용 안내", "주차는 지하 3층에 합니다. 월 주차권은 3만 원입니다.")
VPN = page(
    "VPN",
    "Download the VPN profile from https://vpn.example.com/profile and import it.",
    authors=(Person(ALEX.name, "notion-user"),),
)
LONG = page("Archive", *(f"Chapter {n}. " + "History was made here. " * 60 for n in range(8)))
BILLING = thread(
    "help",
    day(5),
    (MINA, "Who can fix a wrong invoice in billing?"),
    (JUN, "I look after billing. Void the invoice and issue a new one."),
)
LUNCH = thread("random", day(8), (ALEX, "Noodles for lunch?"), (MINA, "Yes please."))
PRIVATE = thread("leads", day(9), (JUN, "The bonus pool is frozen."), audience="slack:CLEADS")

COLUMNS = (
    Property("Status", "select", ("To do", "In progress", "Done", "Dropped")),
    Property("Owner", "people", None),
    Property("Points", "number", None),
    Property("Due", "date", None),
    Property("Urgent", "checkbox", None),
)
TASKS = page("Tasks", kind="database", properties=COLUMNS)


def task(title, *values):
    cells = (Property(c.name, c.type, v) for c, v in zip(COLUMNS, values, strict=True))
    return page(title, kind="row", parent=TASKS.id, properties=tuple(cells))


def profile(person, handle, title):
    return Document(
        id=f"slack:user:{person.id}",
        source="test",
        kind="person",
        title=person.name,
        url=f"{WORKSPACE}/team/{person.id}",
        last_edited_time=day(1),
        authors=(person,),
        properties=(Property("Handle", "text", handle), Property("Title", "text", title)),
    )


EVENTS = (
    Audience("slack:CLEADS", frozenset({JUN.id})),
    *(LEAVE, PARKING, VPN, LONG, BILLING, LUNCH, PRIVATE, TASKS),
    task("Paint", "In progress", ("Ann",), 0.1, "2026-03-31T23:00:00+09:00", True),
    task("Wire", "In progress", ("Ann", "Bo"), 0.2, "2026-04-01", False),
    task("Sand", "Done", ("Bo",), 10, "2025-12-01", None),
    task("Plan", "To do", (), None, None, None),
    profile(MINA, "mina", "Designer"),
    profile(JUN, "jun", "Accountant"),
    profile(ALEX, "alex", "Engineer"),
)
