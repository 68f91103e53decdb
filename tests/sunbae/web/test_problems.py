import pytest

from index.search.searcher import Searcher
from index.search.view import IndexView
from index.viewer import Viewer
from sunbae.web.problems import ProblemReader

RULE = "INSERT INTO rules (source, root, name, reader, private) VALUES (?, ?, 'U1', 'U1', 1)"


@pytest.mark.parametrize(
    ("subject", "rule", "for_anyone", "for_a_curator"),
    [
        ("file:own:a.xyz", None, "reason", "name"),
        ("", None, None, "name"),
        ("repository:acme/shop", None, None, "name"),
        ("notion:ab", None, "reason", "name"),
        ("notion:ab", ("own", "notion:cd"), None, None),
        ("notion:ab", ("unrelated", "notion:cd"), None, None),
        ("file:own:a.xyz", ("unrelated", ""), "reason", "name"),
        ("file:own:a.xyz", ("overlapping", ""), None, None),
        ("slack:C0UNKNOWN", None, None, None),
        ("slack:settings", None, None, None),
    ],
)
def test_what_is_left_out_is_told_only_where_no_limit_could_cover_it(
    index, subject, rule, for_anyone, for_a_curator
):
    with index.catalog.transaction() as db:
        db.execute("INSERT INTO overlaps VALUES ('own', 'overlapping')")
        db.execute(
            "INSERT INTO problems (source, run, subject, outcome, reason, title, url, count) "
            "VALUES ('own', 1, ?, 'failed', 'Why.', 'Salaries', '', 1)",
            (subject,),
        )
        db.executemany(RULE, [rule] if rule else [])

    def told(is_curator):
        view = IndexView(Searcher(index), Viewer("U2"))
        groups = ProblemReader(index.catalog, view, is_curator).groups("own")
        return next(("name" if group.items else "reason" for group in groups), None)

    assert (told(False), told(True)) == (for_anyone, for_a_curator)
