"""Questions for an empty page, each of which a search has shown that the index can answer."""

import time
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from threading import Lock

from index.document import Document
from index.errors import SunbaeError
from index.filters import Filters
from index.search.scoring import CLEARLY_RELEVANT
from index.search.view import IndexView
from index.text.language import Language, Translations, question_language
from index.text.markup import without_link_targets
from index.viewer import Viewer
from sunbae.bot.words import PROMPTS
from sunbae.services import Services

_COUNT = 4
# Each candidate costs a search, so only so many are tried, and the result is kept for a while.
_MAX_TRIED, _KEPT_SECONDS = 10, 3600
# With no result, a first sync may still be filling the index.
_RETRY_SECONDS = 60
# How many of the newest threads, and of the newest pages, candidates are taken from.
_RECENT = 100
_ABOUT = Translations(en="What should I know about “{}”?", ko="“{}”에 대해 알려 주세요.")


class Suggestions:
    """Suggests from what everyone may read, and never from what people have asked Sunbae."""

    def __init__(self, services: Services) -> None:
        self._services, self._lock = services, Lock()
        # For each language: until when they are kept, and each question with its answer's document.
        self._kept: dict[Language, tuple[float, dict[str, str]]] = {}

    def questions(self, language: Language) -> list[str]:
        """Return a few questions, in this language if the index has any."""
        view = self._services.view(Viewer())
        if not view.has(Filters()):
            return []
        if not self._lock.acquire(timeout=60):
            raise SunbaeError("Suggestions are still being chosen; try again.")
        try:
            kept_until, chosen = self._kept.get(language, (0.0, {}))
            if time.monotonic() > kept_until or not view.can_read(chosen.values()):
                chosen = self._choose(view, language)
                seconds = _KEPT_SECONDS if chosen else _RETRY_SECONDS
                self._kept[language] = time.monotonic() + seconds, chosen
            return list(chosen)
        finally:
            self._lock.release()

    def _choose(self, view: IndexView, language: Language) -> dict[str, str]:
        chosen: dict[str, str] = {}
        for question, origin in islice(self._candidates(view, language), _MAX_TRIED):
            best = next(iter(view.search(question, k=1)), None)
            # A question that was made from a document may be shown only while that is readable.
            is_answered = best and best.score >= CLEARLY_RELEVANT and origin in (None, best.id)
            if best and is_answered and best.id not in chosen.values():
                chosen[question] = best.id
            if len(chosen) == _COUNT:
                break
        return chosen

    def _candidates(self, view: IndexView, language: Language) -> Iterator[tuple[str, str | None]]:
        """Yield questions of each sort in turn, with the document that each was made from."""
        verified, threads, pages = (
            view.newest(Filters(kinds=kinds), _RECENT)
            for kinds in (("answer",), ("thread",), ("page", "file"))
        )
        prompts = self._services.config.settings.bot.prompts or PROMPTS
        sorts: list[list[tuple[str, str | None]]] = [
            [(prompt, None) for prompt in prompts],
            [(answer.title, answer.id) for answer in verified],
            [(thread.title, thread.id) for thread in threads if _is_answered_question(thread)],
            [(page.title, page.id) for page in sorted(pages, key=_length, reverse=True)],
        ]
        for is_own_language in (True, False):
            *asked, titles = (
                [
                    pair
                    for pair in sort
                    if (question_language(pair[0]) is language) is is_own_language
                ]
                for sort in sorts
            )
            about = [(_ABOUT[language].format(title), id) for title, id in titles]
            yield from filter(None, chain.from_iterable(zip_longest(*asked, about)))


def _length(page: Document) -> int:
    return len(without_link_targets(page.body))


def _is_answered_question(thread: Document) -> bool:
    return thread.title.endswith("?") and len(thread.authors) > 1
