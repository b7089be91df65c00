"""Search in the record: past conversations, fixes, commits and decision records."""

from typing import NamedTuple

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import bare_id
from dreamhooks._search.period import ALL_TIME, Period
from dreamhooks._search.query import MAX_QUERY_CHARS, match_expression, query_terms
from dreamhooks._search.record_entries import RecordEntry, is_struck, read_entries
from dreamhooks._store.database import Database
from dreamhooks._store.record import KEY_PREFIX
from dreamhooks._text.subject_words import telling_words

_EXCERPT_CHARS = 1_200
_WITHIN = "WHERE +rowid IN (SELECT id FROM record WHERE at BETWEEN ? AND ?)"


class Found(NamedTuple):
    entry: RecordEntry
    excerpt: str

    def as_json(self) -> dict[str, object]:
        entry = self.entry
        return {
            "id": entry.key,
            "kind": entry.kind,
            "source": entry.source,
            "date": rfc3339(entry.at),
            "text": self.excerpt,
        }


def search_record(db: Database, query: str, limit: int, period: Period = ALL_TIME) -> list[Found]:
    """The matching entries of the record, best first. Any text is a valid query."""
    if not db.execute("SELECT 1 FROM record LIMIT 1").fetchone():
        return []
    telling = " ".join(filter(None, telling_words(query[:MAX_QUERY_CHARS])))
    query = telling if telling and query.isascii() else query
    if not (expression := match_expression(query)) or limit < 1:
        return []
    found: list[Found] = []
    within, bounds = ("", ()) if period == ALL_TIME else (_WITHIN, period)
    for (number,) in db.execute(
        f"SELECT rowid FROM record_index(?) {within} ORDER BY rank LIMIT ?", (expression, *bounds, 4 * limit)
    ).fetchall():
        for entry in read_entries(db, "WHERE id = ?", (number,)):
            if not is_struck(db, entry):
                found.append(Found(entry, entry.excerpt(query_terms(query), _EXCERPT_CHARS)))
        if len(found) == limit:
            break
    return found


def open_entry(db: Database, typed: str) -> Found | None:
    """A whole entry by its id or a unique start of it. None if the id is of another kind."""
    key = bare_id(typed)
    if not key.startswith(KEY_PREFIX):
        return None
    entries = read_entries(db, "WHERE key >= ?1 AND key < ?1 || '~' LIMIT 2", (key,))
    if len(entries) != 1 or is_struck(db, entries[0]):
        problem = "More than one entry" if entries[1:] else "No entry"
        raise DreamhooksError(f"{problem} of the record has the id {key[:40]}.", "Copy it from a search.")
    return Found(entries[0], entries[0].text)
