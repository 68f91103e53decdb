"""Who a page or a row names in its properties: its owner, its assignees and the like."""

from collections.abc import Iterable
from dataclasses import dataclass

from index.document import Document, Property
from index.people.labels import AUTHOR_LABEL, PEOPLE_LABEL

# How much of a page's start is searched for property lines.
OPENING_CHARACTERS = 1000
# A longer value, in words, is a sentence and not a name.
_MAX_NAME_WORDS = 4


@dataclass(frozen=True, slots=True)
class Role:
    """A property that names people, such as "Owner: Mina"."""

    label: str
    names: tuple[str, ...]

    @property
    def text(self) -> str:
        return f"{self.label}: {', '.join(self.names)}"


def roles_of(document: Document) -> tuple[Role, ...]:
    """Return the roles that a document gives people, apart from those of its authors."""
    is_page = document.kind == "page" and document.sections
    opening = document.sections[0].text[:OPENING_CHARACTERS] if is_page else ""
    return read_roles(document.properties if document.kind != "database" else (), opening)


def read_roles(properties: Iterable[Property], opening: str) -> tuple[Role, ...]:
    """Return the roles in typed properties, and in the lines with which a page opens.

    An export writes the properties of a page outside a database as its first paragraph.
    """
    roles = [Role(p.name, p.options) for p in properties if p.type == "people"]
    for line in opening.partition("\n\n")[0].splitlines():
        label, colon, value = line.replace("**", "").lstrip("-* ").partition(":")
        if colon and PEOPLE_LABEL.fullmatch(label.strip()):
            names = (name.strip(" @") for name in value.split(","))
            roles.append(Role(label.strip(), tuple(filter(_could_be_name, names))))
    return tuple(role for role in roles if role.names and not AUTHOR_LABEL.fullmatch(role.label))


def _could_be_name(text: str) -> bool:
    is_short = len(text.split()) <= _MAX_NAME_WORDS
    return is_short and text[:1].isalpha() and not text.endswith((".", "?", "!"))
