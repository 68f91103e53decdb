"""A source file's text as a document."""

from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from index.document import Document, Section
from index.links import lines_url
from ingest.code.screening import screened_text
from ingest.code.sections import code_sections, prose_sections
from ingest.files import read_file
from ingest.masking import SecretMasker

_MARKDOWN = (".md", ".markdown", ".mdx")
_PROSE = (*_MARKDOWN, ".rst", ".adoc")


def with_content(document: Document, data: bytes, masker: SecretMasker) -> Document:
    """`document` has the file's name as its title. Raises `Unreadable`."""
    name, link = document.title, partial(lines_url, document.url)
    ending = PurePosixPath(name).suffix.lower()
    # Masked whole, since a private key spans more lines than a section has.
    text = masker(screened_text(data, ending in _PROSE), keep_lines=True)
    if ending in _PROSE:
        title = read_file(name, text.encode()).title if ending in _MARKDOWN else None
        return replace(
            document, kind="file", title=title or name, sections=prose_sections(text, link)
        )
    sections = code_sections(name, text, link)
    first = sections[0] if sections else Section("", line=1)
    # With its slashes, so that the path is not taken for a qualified name.
    first = replace(first, defines=("/" + "/".join((*document.path, name)), *first.defines))
    return replace(document, kind="code", sections=(first, *sections[1:]))
