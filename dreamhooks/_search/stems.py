"""Reduces words with SQLite's Porter tokenizer, so that scoring and the index agree on what a word is."""

import atexit
import sqlite3
import threading
from collections.abc import Collection
from functools import cache

_MOST_REMEMBERED = 20_000
_known: dict[str, str] = {}
_lock = threading.Lock()


def stems_by_term(terms: Collection[str]) -> dict[str, str]:
    """The stem of each term, as `split_terms` gives them."""
    stems = {term: _known.get(term, "") for term in terms}
    if new := [term for term, stem in stems.items() if not stem]:
        found = _stem(new)
        if len(_known) > _MOST_REMEMBERED:
            _known.clear()
        _known.update(found)
        stems.update(found)
    return stems


def _stem(terms: list[str]) -> dict[str, str]:
    with _lock:
        db = _tokenizer()
        db.execute("INSERT INTO words (words) VALUES ('delete-all')")
        db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(terms))
        db.commit()
        # Stemming can cut a rare word in the middle of a character.
        rows = db.execute("SELECT doc, CAST(term AS BLOB) FROM stems WHERE offset = 0").fetchall()
    return {term: term for term in terms} | {terms[at]: stem.decode("utf-8", "replace") for at, stem in rows}


@cache
def _tokenizer() -> sqlite3.Connection:
    """An empty index, kept because making one costs a tenth of a search."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    atexit.register(db.close)
    db.execute("CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = porter, content = '')")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")
    return db
