"""Reduces words with SQLite's Porter tokenizer, so that scoring and the index agree on what a word is."""

import sqlite3
from collections.abc import Collection
from contextlib import closing

from dreamhooks._core.errors import StoreError

_MOST_REMEMBERED = 20_000
_known: dict[str, str] = {}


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
    """On a connection of its own, since tasks call this from several threads."""
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = porter, content = '')")
        except sqlite3.OperationalError as error:
            raise StoreError(
                "This Python's SQLite lacks FTS5.", "Use a Python from python.org or from uv."
            ) from error
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")
        db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(terms))
        # Stemming can cut a rare word in the middle of a character.
        rows = db.execute("SELECT doc, CAST(term AS BLOB) FROM stems WHERE offset = 0")
        return {term: term for term in terms} | {
            terms[at]: stem.decode("utf-8", "replace") for at, stem in rows
        }
