import sqlite3

import pytest

from index.errors import SunbaeError
from index.store.catalog import Catalog
from index.store.schema import MIGRATIONS
from index.store.sqlite_file import SqliteFile

FIRST, SECOND = "CREATE TABLE a (x)", "ALTER TABLE a ADD COLUMN y"


def test_catalog_is_versioned_and_write_ahead(index):
    assert index.catalog.one("PRAGMA user_version") == (len(MIGRATIONS),)
    assert index.catalog.one("PRAGMA journal_mode") == ("wal",)


def test_an_older_catalog_is_migrated_with_its_rows(tmp_path):
    with SqliteFile(tmp_path / "c", [FIRST], "").transaction() as db:
        db.execute("INSERT INTO a VALUES (7)")
    assert SqliteFile(tmp_path / "c", [FIRST, SECOND], "").all("SELECT * FROM a") == [(7, None)]
    assert SqliteFile(tmp_path / "c.format-1.backup", [FIRST], "").all("SELECT * FROM a") == [(7,)]


def test_a_failed_migration_leaves_the_old_version(tmp_path):
    with pytest.raises(SunbaeError):
        SqliteFile(tmp_path / "c", [FIRST, f"{SECOND}; NONSENSE"], "")
    db = sqlite3.connect(tmp_path / "c")
    assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert len(db.execute("PRAGMA table_info(a)").fetchall()) == 1


def test_a_newer_catalog_is_refused_untouched(tmp_path):
    SqliteFile(tmp_path / "c", [FIRST, SECOND], "").close()
    before = (tmp_path / "c").read_bytes()
    with pytest.raises(SunbaeError, match="upgrade Sunbae"):
        SqliteFile(tmp_path / "c", [FIRST], "")
    assert (tmp_path / "c").read_bytes() == before


def test_a_file_that_is_no_catalog_gives_a_sentence(tmp_path):
    (tmp_path / "c").write_text("not a database, but long enough to be looked at" * 9)
    with pytest.raises(SunbaeError, match="move the file away"):
        Catalog(tmp_path / "c")


def test_a_failed_transaction_changes_nothing(tmp_path):
    catalog = SqliteFile(tmp_path / "c", [FIRST], "")
    with pytest.raises(KeyError), catalog.transaction() as db:
        db.execute("INSERT INTO a VALUES (7)")
        raise KeyError
    assert catalog.all("SELECT * FROM a") == []
