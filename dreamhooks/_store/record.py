"""Writes the record: the searchable entries drawn from conversations, commits and decision records.

Whatever is erased leaves a hash in `dropped`, so that no later reading brings it back.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, fields
from typing import Literal

from dreamhooks._core.memory import Anchor, digest, memory_id
from dreamhooks._store.database import Database
from dreamhooks._store.erased import erased_hashes
from dreamhooks._text.terms import split_terms

KEY_PREFIX = "rec_"
_MOST_SEGMENTS = 2
_MOST_MERGED_PAGES = 4_000


@dataclass(frozen=True)
class NewRecordEntry:
    key: str
    kind: Literal["conversation", "fix", "commit", "decision"]
    source: str
    at: float
    text: str
    keywords: str = ""  # its subject, or the shape of its error; stored in the column `cues`
    decides: bool = False
    revises: int = 0
    first_turn: int = 0
    last_turn: int = 0
    first_line: int = 0
    last_line: int = 0


_COLUMNS = (*(field.name.replace("keywords", "cues") for field in fields(NewRecordEntry)), "size", "anchors")
_INSERT = f"INSERT INTO record ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"


def entry_key(identity: str) -> str:
    return KEY_PREFIX + memory_id("record", identity)


def put_entry(db: Database, entry: NewRecordEntry, anchors: Iterable[Anchor] = ()) -> None:
    delete_entries(db, "key = ?", entry.key)
    size = len(entry.text.encode("utf-8", "replace"))
    added = db.execute(_INSERT, (*astuple(entry), size, json.dumps(list(anchors))))
    _index(db, added.lastrowid, entry.text)


def delete_entries(db: Database, condition: str, *values: object) -> None:
    """Deletes the entries that meet a condition. `condition` is our own SQL."""
    for (entry,) in db.execute(f"SELECT id FROM record WHERE {condition}", values).fetchall():
        db.execute("DELETE FROM record_index WHERE rowid = ?", (entry,))
        db.execute("DELETE FROM record WHERE id = ?", (entry,))


def mend_index(db: Database) -> None:
    """Rebuilds the record's index if it is incomplete.

    A repaired store keeps its entries, but neither their index nor their turns.
    """
    (entries,), (indexed,) = (
        db.execute(f"SELECT count(*) FROM {table}").fetchone() for table in ("record", "record_index_docsize")
    )
    if entries != indexed:
        db.execute("DELETE FROM record_index")
        db.execute("UPDATE record SET first_turn = 0, last_turn = 0")
        for entry, text in db.execute("SELECT id, text FROM record").fetchall():
            _index(db, entry, text)


def dropped_entries(db: Database) -> Callable[[str], bool]:
    """Returns the test for the key of an entry that was erased or pruned."""
    keys = {key for (key,) in db.execute("SELECT key FROM dropped WHERE key GLOB ?", (f"{KEY_PREFIX}*",))}
    hashes = erased_hashes()
    return lambda key: key in keys or digest(key) in hashes


def erase_session(db: Database, session: str, *, for_good: bool = False) -> None:
    """Erases a session. `for_good` also keeps out what the session goes on to say."""
    _drop_turns(db, session, 0, 2**62)
    delete_entries(db, "source = ?", session)
    db.execute("DELETE FROM sessions WHERE id = ?", (session,))
    if for_good:
        db.execute("INSERT OR IGNORE INTO dropped VALUES (?, '')", (f"session {session}",))


def withdraw_session(db: Database, session: str) -> None:
    """Takes a session out of the store.

    Unlike an erasure it leaves no hash, so the transcript can be read again.
    """
    delete_entries(db, "source = ?", session)
    db.execute("DELETE FROM sessions WHERE id = ?", (session,))  # with its turns and windows


def erase_entry(db: Database, key: str) -> None:
    """Erases an entry with its turns, and so with the fixes among them."""
    for source, first, last in db.execute(
        "SELECT source, first_turn, last_turn FROM record WHERE key = ? AND last_turn", (key,)
    ).fetchall():
        _drop_turns(db, source, first, last)
        delete_entries(db, "source = ? AND first_turn >= ? AND last_turn <= ?", source, first, last)
    delete_entries(db, "key = ?", key)
    db.execute("INSERT OR IGNORE INTO dropped VALUES (?, '')", (key,))


def purge_index(db: Database) -> None:
    """Merges the record's index. FTS5 only marks a row as deleted, and keeps its words until it merges."""
    db.execute("INSERT INTO record_index (record_index) VALUES ('optimize')")


def compact_indexes(db: Database) -> None:
    """Merges the segments of the indexes.

    Every write adds a segment, and a hook looks up each word in each segment. The work is bounded.
    """
    for index in ("memory_index", "cue_index", "record_index"):
        (segments,) = db.execute(f"SELECT count(DISTINCT segid) FROM {index}_idx").fetchone()
        if segments > _MOST_SEGMENTS:
            db.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', -{_MOST_MERGED_PAGES})")


def _drop_turns(db: Database, session: str, first: int, last: int) -> None:
    # A command that goes is also dropped from the turns that count its errors.
    first_line = "substr(text, 1, instr(text, char(10)))"
    chosen = f"""session = ?1 AND (turns.id BETWEEN ?2 AND ?3 OR speaker = 'failure' AND {first_line} IN
        (SELECT {first_line} FROM turns WHERE session = ?1 AND id BETWEEN ?2 AND ?3))"""
    db.execute(
        f"""INSERT OR IGNORE INTO dropped
            SELECT record, lineage FROM turns JOIN sessions ON sessions.id = session WHERE {chosen}""",
        (session, first, last),
    )
    db.execute(f"DELETE FROM turns WHERE {chosen}", (session, first, last))
    db.execute("UPDATE outlines SET title = '', tasks = '{}' WHERE session = ?", (session,))
    db.execute(
        """DELETE FROM windows WHERE session = ?1 AND NOT EXISTS
           (SELECT 1 FROM turns WHERE session = ?1 AND id BETWEEN first_turn AND last_turn)""",
        (session,),
    )
    db.execute(
        "DELETE FROM sessions WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE session = ?1)",
        (session,),
    )


def _index(db: Database, entry: int | None, text: str) -> None:
    db.execute("INSERT INTO record_index (rowid, terms) VALUES (?, ?)", (entry, " ".join(split_terms(text))))
