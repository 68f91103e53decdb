import io
import os
import random
import unicodedata
import zipfile

import pytest

from index.errors import SunbaeError, UsageError
from ingest import archive
from ingest.archive import fingerprint, open_archive

PAGE = f"Home {'a' * 32}.md"


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(data):
        path = tmp_path / "export.zip"
        path.write_bytes(data)
        with open_archive(path) as entries:
            return {str(entry.path): entry.read() for entry in entries}

    return run


def test_a_folder_and_its_zip_hold_the_same_files(tmp_path, read):
    decomposed = unicodedata.normalize("NFD", "휴가/안내.md")
    files = {decomposed: b"1", ".NET.md": b"2", "__MACOSX/._a": b"", "x/.DS_Store": b""}
    for name, content in files.items():
        (tmp_path / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "folder" / name).write_bytes(content)
    with open_archive(tmp_path / "folder") as entries:
        unpacked = {str(entry.path): entry.read() for entry in entries}
    assert unpacked == read(zipped(files)) == {".NET.md": b"2", "휴가/안내.md": b"1"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_a_korean_name_reads_without_the_utf8_flag(read, encoding):
    name = "공지.json".encode(encoding)
    data = zipped({"x" * len(name): b"[]"}).replace(b"x" * len(name), name)
    assert read(data) == {"공지.json": b"[]"}


def test_a_name_that_unzip_left_in_cp949_is_read(tmp_path):
    try:
        (tmp_path / os.fsdecode("공지.json".encode("cp949"))).write_bytes(b"[]")
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    with open_archive(tmp_path) as entries:
        assert [str(entry.path) for entry in entries] == ["공지.json"]


def test_parts_are_opened_and_attached_zips_are_not(read):
    attached = zipped({"inside.md": b"no"})
    first = {PAGE: b"1", "Home/Export-2-Part-1.zip": attached, "Export-3-Part-1.zip": attached}
    download = {
        "README.md": b"",
        "parts/Export-1-Part-1.zip": zipped(first),
        "parts/Export-1-Part-2.zip": zipped({"b.csv": b"2"}),
        "photos.zip": attached,
    }
    assert set(read(zipped(download))) == {*first, "README.md", "b.csv", "photos.zip"}


def test_names_cannot_climb_out_and_nothing_is_unpacked(tmp_path, read):
    files = {"../../up.md": b"1", "/root.md": b"2", "a\\b.md": b"3", "..": b"4"}
    assert read(zipped(files)) == {"up.md": b"1", "root.md": b"2", "a/b.md": b"3"}
    assert [path.name for path in tmp_path.iterdir()] == ["export.zip"]


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    (tmp_path / "outside.md").write_text("private")
    (tmp_path / "export").mkdir()
    (tmp_path / "export" / "link.md").symlink_to(tmp_path / "outside.md")
    (tmp_path / "export" / "loop").symlink_to(tmp_path)
    with open_archive(tmp_path / "export") as entries:
        assert entries == []


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("MAX_ENTRIES", 2, "more than 2 files"),
        ("MAX_UNPACKED_BYTES", 1500, "GB unpacked"),
        ("MAX_ENTRY_BYTES", 999, "for one file"),
        ("MAX_NESTING", 0, "nested"),
    ],
)
def test_limits_count_what_is_inside_parts(read, monkeypatch, limit, value, reason):
    monkeypatch.setattr(archive, limit, value)
    part = zipped({"a.md": bytes(1000), "b.md": bytes(1000)})
    with pytest.raises(SunbaeError, match=reason):
        read(zipped({"Export-1-Part-1.zip": part}))


def test_a_zip_with_a_password_says_so(read):
    data = bytearray(zipped({"a.md": b"1"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(SunbaeError, match="has a password"):
        read(bytes(data))


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA, zipfile.ZIP_BZIP2])
def test_damage_gives_one_sentence_and_never_wrong_bytes(read, compression):
    content, chance, refused = b"some words " * 20, random.Random(0), 0
    whole = zipped({"공지.md": content}, compression)
    for _ in range(150):
        data = bytearray(whole)
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert set(read(bytes(data)).values()) <= {content}
        except SunbaeError:
            refused += 1
    assert refused > 30


def test_a_cut_download_and_a_wrong_path_are_told_apart(tmp_path, read):
    with pytest.raises(SunbaeError, match="download the export again"):
        read(zipped({"a.md": b"1"})[:-10])
    with pytest.raises(UsageError, match="does not exist"), open_archive(tmp_path / ("x" * 300)):
        pass


def test_the_fingerprint_follows_content_and_names(tmp_path):
    def of(files):
        (tmp_path / "e.zip").write_bytes(zipped(files))
        with open_archive(tmp_path / "e.zip") as entries:
            return fingerprint(entries)

    assert of({"a": b"1", "b": b"2"}) == of({"b": b"2", "a": b"1"})
    assert len({of({"a": b"1"}), of({"a": b"2"}), of({"b": b"1"})}) == 3
