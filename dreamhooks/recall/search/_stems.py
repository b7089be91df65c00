"""Stems terms with SQLite's Porter tokenizer, so that every index agrees on what a word is."""

import sqlite3
from collections.abc import Iterable

from dreamhooks.core._errors import StoreError

_MOST_REMEMBERED = 2_000


class Stemmer:
    def __init__(self) -> None:
        self._known: dict[str, str] = {}
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        try:
            self._db.execute("CREATE VIRTUAL TABLE words USING fts5 (word, tokenize = porter, content = '')")
        except sqlite3.OperationalError as error:
            raise StoreError(
                "This Python's SQLite lacks FTS5.", "Use a Python from python.org or from uv."
            ) from error
        self._db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")

    def stems(self, terms: Iterable[str]) -> dict[str, str]:
        """The stem of each term."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        stems = {term: self._known.get(term, "") for term in terms}
        if new := [term for term, stem in stems.items() if not stem]:
            found = dict(zip(new, new, strict=True))
            self._db.execute("BEGIN")
            try:
                self._db.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(new))
                # Stemming can cut a rare word in the middle of a character.
                for at, stem in self._db.execute(
                    "SELECT doc, CAST(term AS BLOB) FROM stems WHERE offset = 0"
                ):
                    found[new[at]] = stem.decode("utf-8", "replace")
            finally:
                self._db.rollback()
            stems.update(found)
            if len(found) <= _MOST_REMEMBERED:
                self._known.update(found)
        return stems

    def close(self) -> None:
        self._db.close()
