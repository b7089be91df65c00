"""Search in the record, and finding what the user wants forgotten there."""

from typing import NamedTuple

from dreamhooks.core._clock import rfc3339
from dreamhooks.core._errors import UsageError
from dreamhooks.core._project import Project
from dreamhooks.recall.search._store_search import MAX_QUERY_CHARS, match_expression, query_terms
from dreamhooks.recall.session._entries import Entry, is_struck, read_entries
from dreamhooks.recall.session._words import telling_words
from dreamhooks.store._database import Database
from dreamhooks.store._record import KEY_PREFIX
from dreamhooks.store._schema import open_store

_EXCERPT_CHARS = 1_200
_LEAST_SESSION_CHARS = 8


class Found(NamedTuple):
    entry: Entry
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


def search_record(project: Project, query: str, limit: int) -> list[Found]:
    """Best first. Any text is a valid query."""
    telling = " ".join(filter(None, telling_words(query[:MAX_QUERY_CHARS])))
    query = telling if telling and query.isascii() else query
    if not (expression := match_expression(query)) or limit < 1:
        return []
    found: list[Found] = []
    with open_store(project) as db:
        for (number,) in db.execute(
            "SELECT rowid FROM record_index(?) ORDER BY rank LIMIT ?", (expression, 4 * limit)
        ).fetchall():
            for entry in read_entries(db, "WHERE id = ?", (number,)):
                if len(found) < limit and not is_struck(db, entry):
                    found.append(Found(entry, entry.excerpt(query_terms(query), _EXCERPT_CHARS)))
    return found


def entry_named(db: Database, typed: str) -> Entry | None:
    """By its key, or by the start of its commit's hash."""
    name = typed.strip().strip("[]").lower()
    if name.startswith(KEY_PREFIX):
        entries = read_entries(db, "WHERE key = ?", (name,))
    elif len(name) >= 7:
        entries = read_entries(db, "WHERE source >= ?1 AND source < ?1 || '~' AND kind = 'commit'", (name,))
    else:
        return None
    return entries[0] if len(entries) == 1 else None


def session_named(db: Database, typed: str) -> str:
    """By its id, or by the eight characters that deliveries show. Empty if the record has none such."""
    name = typed.strip()
    sessions: list[str] = [
        source
        for (source,) in db.execute(
            """SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || '~' UNION
               SELECT source FROM record WHERE source >= ?1 AND source < ?1 || '~' AND last_line""",
            (name,),
        )
    ]
    if name in sessions:
        return name
    if len(name) < _LEAST_SESSION_CHARS:
        return ""
    if len(sessions) > 1:
        raise UsageError(f"{name} starts several sessions: {', '.join(sessions[:5])}.", "Type more of it.")
    return sessions[0] if sessions else ""
