"""Reading a test's index as a viewer."""

from index.search.searcher import Searcher
from index.search.view import IndexView
from index.viewer import Viewer

OPERATOR = Viewer.operator()

_searchers = {}


def searcher_of(index, settings=None):
    """One for each index, as in a running process, so that a stale cache would show in a test."""
    return _searchers.setdefault(index, Searcher(index, settings))


def view(index, viewer=OPERATOR):
    return IndexView(searcher_of(index), viewer)
