"""A source file's text as a document."""

from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from index.code_links import lines_url
from index.document import Document, Section
from ingest.code.screening import decode_source_file
from ingest.code.sections import code_sections, prose_sections
from ingest.files import read_file
from ingest.masking import SecretMasker

_MARKDOWN = (".md", ".markdown", ".mdx")
_PROSE = (*_MARKDOWN, ".rst", ".adoc")


def with_content(document: Document, data: bytes, masker: SecretMasker) -> Document:
    """Return `document` with the file's text as its sections. Raises `UnreadableFile`.

    `document.title` must be the file's name, whose extension tells prose from code.
    """
    name, link = document.title, partial(lines_url, document.url)
    ending = PurePosixPath(name).suffix.lower()
    # Mask before splitting, since a private key can span several sections.
    text = masker(decode_source_file(data, ending in _PROSE), keep_lines=True)
    if ending in _PROSE:
        title = read_file(name, text.encode()).title if ending in _MARKDOWN else None
        return replace(
            document, kind="file", title=title or name, sections=prose_sections(text, link)
        )
    sections = code_sections(name, text, link)
    first = sections[0] if sections else Section("", line=1)
    # List the path among the names defined, with slashes so that it is not read as a dotted name.
    first = replace(first, defines=("/" + "/".join((*document.path, name)), *first.defines))
    return replace(document, kind="code", sections=(first, *sections[1:]))
