"""The people whom one viewer can know of, each with all the names that they go by."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from index.document import Person
from index.people.names import NamePart, is_hangul, name_forms, whole_forms
from index.people.romanisation import first_letters, spells
from index.profile import AccountStatus, Profile
from index.text.language import Language, question_language
from index.text.terms import fold


@dataclass(eq=False, slots=True)
class Colleague:
    """One person. Only a `Directory` that is being built adds to their names."""

    name: str
    slack_id: str = ""
    profile: Profile | None = None
    # How documents record them, as an author or in a property.
    recorded_as: list[Person] = field(default_factory=list)
    # Their full names as they are written, by language.
    full_names: dict[Language, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """Their name, followed by their full name in the other language if they have one."""
        other = self.full_names.get(question_language(self.name).other, self.name)
        return self.name if other == self.name else f"{self.name} ({other})"

    @property
    def has_left(self) -> bool:
        return bool(self.profile and AccountStatus.DEACTIVATED in self.profile.statuses)

    @property
    def author_keys(self) -> tuple[str, ...]:
        """The ids and names with which `Filters.authors` selects what they wrote."""
        return tuple(dict.fromkeys(person.id or person.name for person in self.recorded_as))

    def name_in(self, language: Language) -> str:
        return self.full_names.get(language, self.name)


class Directory:
    """Joins Slack's users with the names in other sources.

    Each Slack user is one person. Any other name joins the only person whom it fits, and nobody if
    it fits several.
    """

    def __init__(
        self, profiles: Iterable[Profile], slack_authors: Iterable[Person], others: Iterable[Person]
    ) -> None:
        self._by_id: dict[str, Colleague] = {}
        self._by_written_name: dict[str, list[Colleague]] = {}
        self._by_form: defaultdict[tuple[NamePart, str], list[Colleague]] = defaultdict(list)
        # The forms by part, whether they are in Hangul, and their first letter when romanised.
        self._by_letter: defaultdict[tuple[NamePart, bool, str], list[str]] = defaultdict(list)
        for profile in profiles:
            colleague = Colleague(profile.name, profile.user_id, profile)
            self._record(colleague, Person(profile.name, profile.user_id))
            self._add_name(colleague, profile.display_name)
            self._add_name(colleague, profile.handle, is_shown=False)
        for author in slack_authors:
            known = self._by_id.get(fold(author.id))
            self._record(known or Colleague(author.name, author.id), author)
        # Full names come first, so that a given name is compared with everyone who has it.
        for person in sorted(others, key=lambda p: (not _full_forms(p.name), p.name.isascii())):
            self._join(person)

    def find(self, name: str) -> list[Colleague]:
        """Return everyone whom an id, a handle, a mention, a name or a given name fits best."""
        wanted = fold(name).strip("<> ").partition("|")[0]
        if colleague := self._by_id.get(wanted.lstrip("@")):
            return [colleague]
        if wanted.startswith("@"):
            everyone = dict.fromkeys(self._by_id.values())
            if owners := [
                c for c in everyone if c.profile and fold(c.profile.handle) == wanted[1:]
            ]:
                return owners
        return self.by_full_name(wanted) or self._having(NamePart.GIVEN, whole_forms(wanted))

    def by_full_name(self, name: str) -> list[Colleague]:
        return self._having(NamePart.FULL, whole_forms(name))

    def by_family_name(self, name: str) -> list[Colleague]:
        """Return those with this Korean family name, in Hangul or romanised."""
        forms = whole_forms(name)
        return list(
            dict.fromkeys(
                (*self._having(NamePart.FAMILY, forms), *self._having(NamePart.GIVEN, forms))
            )
        )

    def identify(self, person: Person) -> Colleague | None:
        """Return who a document's author or property value is, unless it could be several."""
        fits = self._by_written_name.get(person.name, [])
        return self._by_id.get(fold(person.id)) or (fits[0] if len(fits) == 1 else None)

    def names_shared_by(self, colleagues: Iterable[Colleague]) -> list[str]:
        """Return the names in documents that fit more than one of these people."""
        among = set(colleagues)
        return [name for name, fits in self._by_written_name.items() if len(among & {*fits}) > 1]

    def _join(self, person: Person) -> None:
        if person.name not in self._by_written_name:
            full = _full_forms(person.name)
            given = {form for _, form in name_forms(person.name)}
            fits = (
                self._having(NamePart.FULL, full) if full else self._having(NamePart.GIVEN, given)
            )
            self._by_written_name[person.name] = fits or [Colleague(person.name)]
        if len(fits := self._by_written_name[person.name]) == 1:
            self._record(fits[0], person)

    def _record(self, colleague: Colleague, person: Person) -> None:
        colleague.recorded_as.append(person)
        if person.id:
            self._by_id[fold(person.id)] = colleague
        self._add_name(colleague, person.name)

    def _add_name(self, colleague: Colleague, name: str, is_shown: bool = True) -> None:
        for part, form in name_forms(name):
            if (part, form) not in self._by_form:
                for letter in _first_letters(form):
                    self._by_letter[part, is_hangul(form), letter].append(form)
            if colleague not in self._by_form[part, form]:
                self._by_form[part, form].append(colleague)
            if part is NamePart.FULL and is_shown:
                colleague.full_names.setdefault(question_language(form), name)

    def _having(self, part: NamePart, forms: Iterable[str]) -> list[Colleague]:
        """Return those whose name has one of these forms, in the same script or in the other."""
        found: list[Colleague] = []
        for form in forms:
            found += self._by_form.get((part, form), ())
            in_hangul = is_hangul(form)
            for letter in _first_letters(form):
                for other in self._by_letter.get((part, not in_hangul, letter), ()):
                    if not in_hangul and spells(form, other):
                        found += self._by_form[part, other]
                    elif in_hangul and spells(other, form):
                        # Sunhee spells both 선희 and 순희, so a known Korean name decides.
                        holders = self._by_form[part, other]
                        found += (c for c in holders if Language.KOREAN not in c.full_names)
        return sorted(dict.fromkeys(found), key=lambda c: (c.name, c.slack_id))


def _full_forms(name: str) -> set[str]:
    return {form for part, form in name_forms(name) if part is NamePart.FULL}


def _first_letters(form: str) -> Iterable[str]:
    return first_letters(form[0]) if is_hangul(form) else form[0]
