from dataclasses import replace

from agent.tools.documents import _split_into_pages
from index.document import Section
from tests.documents import page


def test_paging_a_long_document_copies_each_character_once():
    copied = []

    class Counted(str):
        def __getitem__(self, span):
            copied.append(len(piece := super().__getitem__(span)))
            return Counted(piece)

    text = Counted("A line of a very long file.\n" * 10_000)
    pages = _split_into_pages(replace(page("Long"), sections=(Section(text),)))
    assert "".join(part for _, part in pages) == text and sum(copied) == len(text)
