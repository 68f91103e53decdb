from dataclasses import replace

import pytest

from index.document import Person, Property
from index.people.directory import Directory
from index.people.name_index import NameIndex
from index.people.roles import roles_of
from index.profile import Profile
from index.viewer import Viewer
from ingest.source import Audience
from tests.documents import Given, page


def directory(slack=(), elsewhere=()):
    profiles = [Profile(user_id=f"U{n}", name=name) for n, name in enumerate(slack)]
    return Directory(profiles, (), map(Person, elsewhere))


def row(title, *owners, **fields):
    return page(title, kind="row", properties=(Property("DRI", "people", owners),), **fields)


@pytest.mark.parametrize(
    ("hangul", "other"),
    [
        ("이민준", "Min-jun Lee"),
        ("이민준", "Yi Minjoon"),
        ("박서연", "Park Seo Yeon"),
        ("최지호", "Jeeho Choi"),
        ("정현우", "Hyunwoo Chung"),
        ("윤영희", "Younghee Yoon"),
        ("임성철", "Sungchul Lim"),
        ("남궁민수", "Minsoo Namgung"),
        ("홍길동", "길동 홍"),
        ("홍길동", "홍길동 (Kevin)"),
        ("홍길동", "길동님"),
    ],
)
def test_spellings_of_one_name_are_one_person(hangul, other):
    known = directory([hangul, "성춘향"], [other])
    assert known.identify(Person(other)).name == hangul
    known = directory([], [other, hangul])
    assert known.identify(Person(other)) is known.identify(Person(hangul))


@pytest.mark.parametrize("other", ["Minjun Kim", "Minjung Lee", "김민준", "민정"])
def test_a_similar_name_is_someone_else(other):
    assert directory(["이민준"], [other]).identify(Person(other)).name == other


def test_a_hangul_name_finds_a_romanised_profile():
    assert [c.name for c in directory(["Sora Yoon", "Dana Ruiz"]).find("소라")] == ["Sora Yoon"]


def test_slack_users_with_one_name_stay_two_people():
    known = directory(["홍길동", "홍길동"], ["홍길동"])
    assert len(known.find("홍길동")) == 2 and known.identify(Person("홍길동")) is None


def test_only_a_pages_opening_lines_give_roles():
    text = "Owner: Ann, Bo\nCreated by: Cy\nStatus: Draft\n\nOwner: Di"
    assert [role.text for role in roles_of(page("Guide", text))] == ["Owner: Ann, Bo"]


def test_a_viewer_knows_only_the_people_in_readable_documents(index, crawl):
    secret = row("인수 검토", "김길동", audience="leads", authors=(Person("변학도"),))
    crawl(Given(Audience("leads", frozenset({"U1"})), secret, row("로고", "홍길동", "길동")))
    names = NameIndex(index.catalog)
    member, outsider = names.directory(Viewer("U1")), names.directory(Viewer("U2"))
    assert [c.name for c in member.find("길동")] == ["김길동", "홍길동"] and member.find("학도")
    assert [c.name for c in outsider.find("길동")] == ["홍길동"] and not outsider.find("학도")
    assert names.documents_naming(Viewer("U2"), ["김길동"]) == []
    assert names.documents_titled(Viewer("U2"), ["인수"]) == []


def test_only_changed_documents_are_read_again(index, crawl, monkeypatch):
    logo, search = row("로고", "성춘향"), row("검색", "홍길동")
    crawl(Given(logo, search))
    names, read = NameIndex(index.catalog), []
    assert names.directory(Viewer()).find("춘향")
    original = names._read_entries
    monkeypatch.setattr(names, "_read_entries", lambda ids: read.extend(ids) or original(ids))
    crawl(Given(replace(logo, properties=row("", "이몽룡").properties), search))
    known = names.directory(Viewer())
    assert known.find("몽룡") and not known.find("춘향") and read == [logo.id]
