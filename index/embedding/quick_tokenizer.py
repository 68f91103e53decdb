"""Tokenizing a few texts without loading a vocabulary of 250,000 pieces, which takes seconds.

A BPE or Unigram tokenizer can only use the pieces that occur in its text. So the vocabulary is kept
in SQLite, and each text gets a tokenizer with just those pieces, which gives the same tokens.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

PIECES_FILE = "pieces.sqlite"
_SCHEMA = """
    CREATE TABLE tokenizer (json TEXT, longest INTEGER);
    -- `detail` is a Unigram piece's score, or the ranked merges that make a BPE piece, as JSON.
    CREATE TABLE pieces (piece TEXT PRIMARY KEY, id INTEGER, detail, added TEXT) WITHOUT ROWID;
"""
# BPE falls back on these for a character that has no piece.
_BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]


class Tokens(NamedTuple):
    """The tokens of a text or of a pair: their ids, which text each is of, and its span there."""

    ids: list[int]
    type_ids: list[int]
    offsets: list[tuple[int, int]]


def write_pieces(folder: Path) -> None:
    """Store the vocabulary of the folder's tokenizer.json, if it is of a sort that this suits."""
    whole = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    model = whole["model"]
    if model["type"] == "Unigram":
        rows = {piece: [id, score] for id, (piece, score) in enumerate(model["vocab"])}
        model |= {"unk_token": model["vocab"][model["unk_id"]][0], "vocab": []}
    elif model["type"] == "BPE" and not (
        model["continuing_subword_prefix"] or model["end_of_word_suffix"]
    ):
        merges: dict[str, list[Any]] = {}
        for rank, (left, right) in enumerate(model["merges"]):
            merges.setdefault(left + right, []).append((rank, left, right))
        rows = {
            piece: [id, json.dumps(merges.get(piece, []))] for piece, id in model["vocab"].items()
        }
        model |= {"vocab": {}, "merges": []}
    else:
        return
    added = {token["content"]: token for token in whole["added_tokens"]}
    for piece, token in added.items():
        rows.setdefault(piece, [token["id"], "[]" if model["type"] == "BPE" else 0.0])
    whole |= {"added_tokens": [], "truncation": None, "padding": None}
    with closing(sqlite3.connect(folder / PIECES_FILE)) as db, db:
        db.executescript(_SCHEMA)
        db.execute("INSERT INTO tokenizer VALUES (?, ?)", (json.dumps(whole), max(map(len, rows))))
        db.executemany(
            "INSERT INTO pieces VALUES (?, ?, ?, ?)",
            (
                (p, *row, json.dumps(added[p]) if p in added else None)
                for p, row in sorted(rows.items())
            ),
        )


def encode_quickly(folder: Path, texts: tuple[str, ...]) -> Tokens | None:
    """Return the tokens of one text or of a pair, or None if the folder has no stored pieces."""
    from tokenizers import Tokenizer

    if not (folder / PIECES_FILE).exists():
        return None
    with closing(sqlite3.connect(f"{(folder / PIECES_FILE).as_uri()}?immutable=1", uri=True)) as db:
        stored, longest = db.execute("SELECT * FROM tokenizer").fetchone()
        whole = json.loads(stored)
        model = whole["model"]
        # Only its normalizer and pre-tokenizer are used, to see the words as the model will.
        empty = Tokenizer.from_str(
            json.dumps(whole | {"model": {"type": "BPE", "vocab": {}, "merges": []}})
        )
        words = {word for text in texts for word in _words(empty, text)}
        wanted = {
            w[i:j]
            for w in words
            for i in range(len(w))
            for j in range(i + 1, min(i + longest, len(w)) + 1)
        }
        rows = db.execute(
            "SELECT pieces.* FROM json_each(?) CROSS JOIN pieces ON piece = value",
            (json.dumps([*{*wanted, *_BYTE_PIECES, model["unk_token"]}]),),
        ).fetchall()
    # An added token is found before the text is split into words, which changes that split.
    if any(added and piece in text for piece, _, _, added in rows for text in texts):
        return None
    if model["type"] == "Unigram":
        model["vocab"] = [(piece, score) for piece, _, score, _ in rows]
        model["unk_id"] = [row[0] for row in rows].index(model["unk_token"])
    else:
        model["vocab"] = {row[0]: place for place, row in enumerate(rows)}
        model["merges"] = [
            pair for _, *pair in sorted(m for row in rows for m in json.loads(row[2]))
        ]
    tokenizer: Any = Tokenizer.from_str(json.dumps(whole))
    tokens = tokenizer.encode(*texts)
    # The tokens that mark the start and the end come with their real ids.
    ids = zip(tokens.ids, tokens.special_tokens_mask, strict=True)
    return Tokens(
        [id if is_mark else rows[id][1] for id, is_mark in ids], tokens.type_ids, tokens.offsets
    )


def _words(tokenizer: Any, text: str) -> list[str]:
    normal = tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text
    split = tokenizer.pre_tokenizer
    return [word for word, _ in split.pre_tokenize_str(normal)] if split else [normal]
