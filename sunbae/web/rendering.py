"""Markdown as HTML that holds no link, image or tag of the text's own, with words marked."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape, unescape

from markdown_it import MarkdownIt

from index.search.hit import Hit
from index.text.emphasis import SPACER, with_spacers
from index.text.markup import prose, without_links_or_tags, without_table_tags
from index.text.terms import HANGUL_SYLLABLE, Analyzer

# Returns the start and the end of each part of a text that is to be marked.
FindSpans = Callable[[str], Iterable[tuple[int, int]]]

_TAG = re.compile(r"(<[^>]*>)")
# A word of a script that puts spaces between words and attaches no particles.
_WORD_LETTER = r"[^\W_가-힣]"


def answer_html(markdown: str) -> str:
    """Return an answer as HTML."""
    return _finish(_parser().render(with_spacers(markdown)))


def passage_html(hit: Hit, find: FindSpans) -> str:
    """Return a hit's passage as HTML, with `<mark>` around what `find` finds in its text."""
    if hit.kind == "code":
        return _marked(f"<pre><code>{escape(hit.passage)}</code></pre>", find)
    parser = _parser()
    text = without_table_tags(hit.local_passage).replace(" // ", "\n")
    tokens = parser.parse(with_spacers(text))
    # Links and tags are taken out after parsing, so that code keeps them.
    for token in (token for token in tokens if token.type == "inline"):
        token.children = parser.parseInline(without_links_or_tags(token.content).strip())[
            0
        ].children
    return _marked(_finish(parser.renderer.render(tokens, parser.options, {})), find)


def finding_phrases(phrases: Iterable[str]) -> FindSpans:
    """Return a finder of these phrases, whatever their markup, spacing, punctuation and case."""
    wanted = [letters for phrase in phrases if (letters := _letters(prose(phrase))[0])]

    def find(text: str) -> Iterator[tuple[int, int]]:
        letters, offsets = _letters(text)
        for phrase in wanted:
            if (start := letters.find(phrase)) >= 0:
                yield offsets[start], offsets[start + len(phrase) - 1] + 1

    return find


def holds_any(hit: Hit, find: FindSpans) -> bool:
    """Whether `passage_html` would mark anything."""
    return any(find(hit.passage if hit.kind == "code" else prose(hit.local_passage)))


def finding_words(words: Iterable[str]) -> FindSpans:
    """Return a finder of what `matching_words` gave."""
    listed = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    edge = rf"(?:(?<!{_WORD_LETTER})|(?!{_WORD_LETTER}))"
    return lambda text: (found.span() for found in re.finditer(rf"{edge}(?:{listed}){edge}", text))


def matching_words(hit: Hit, query: str, analyzer: Analyzer) -> list[str]:
    """Return the words of a hit's title and passage that the query matches, as they are written."""
    searched = " ".join((query, *(spelling for _, spelling in hit.corrections)))
    terms, text = set(analyzer.terms(searched).words), f"{hit.title}\n{hit.readable}"
    # A Korean word carries particles, so it is looked for inside words. A lone syllable would be
    # found inside too many, unless it is all that was typed.
    korean = (
        term
        for term in sorted(terms)
        if HANGUL_SYLLABLE.match(term) and (len(term) > 1 or term == query.strip()) and term in text
    )
    others = dict.fromkeys(re.findall(rf"{_WORD_LETTER}+", text))
    return [*korean, *(word for word in others if terms & analyzer.stems_and_bigrams(word))]


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    return parser.enable(["table", "strikethrough"]).disable(
        ["link", "image", "autolink", "reference"]
    )


def _finish(html: str) -> str:
    # The page's content policy allows no inline style.
    return re.sub(r'(<t[dh]) style="text-align:', r'\1 align="', html.replace(SPACER, ""))


def _letters(text: str) -> tuple[str, list[int]]:
    """Return a text's letters and digits in lower case, and the offset of each."""
    offsets = [offset for offset, character in enumerate(text) if character.isalnum()]
    return "".join(text[offset].lower()[0] for offset in offsets), offsets


def _marked(html: str, find: FindSpans) -> str:
    """Put `<mark>` around what `find` finds in the text between the tags, even across them."""
    pieces = _TAG.split(html)
    texts = list(map(unescape, pieces[::2]))
    chosen = {offset for span in find("".join(texts)) for offset in range(*span)}
    start, written = 0, []
    for text in texts:
        flags = "".join("01"[start + offset in chosen] for offset in range(len(text)))
        runs = ((run[0][0], text[slice(*run.span())]) for run in re.finditer("0+|1+", flags))
        # Between a table's or a list's tags there is only a line break, where no tag may stand.
        written.append(
            "".join(
                f"<mark>{escape(part)}</mark>" if flag == "1" and part != "\n" else escape(part)
                for flag, part in runs
            )
        )
        start += len(text)
    pieces[::2] = written
    return "".join(pieces)
