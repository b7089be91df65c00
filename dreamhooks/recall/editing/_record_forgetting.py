"""Erases a session or an entry from the record, because the user asked."""

from typing import NamedTuple

from dreamhooks.core._errors import DreamhooksError, UsageError
from dreamhooks.core._memory import Memory, bare_id
from dreamhooks.core._project import Project
from dreamhooks.recall.session._entries import Entry, read_entries
from dreamhooks.store._backups import discard_backups
from dreamhooks.store._database import Database, transaction
from dreamhooks.store._location import store_path
from dreamhooks.store._memories import memories_from
from dreamhooks.store._record import KEY_PREFIX, erase_entry, erase_session, purge_index

_LEAST_SESSION_CHARS = 8


class Erasure(NamedTuple):
    name: str  # a session's id or an entry's key
    entry: Entry | None = None

    @property
    def label(self) -> str:
        return f"{self.name} ({self.entry.label})" if self.entry else f"session {self.name}"


def find_erasure(db: Database, typed: str) -> Erasure | None:
    """None if that may be a memory's id."""
    if db.execute("SELECT 1 FROM memories WHERE id = ?", (typed,)).fetchone():
        return None
    if session := _session_named(db, typed):
        return Erasure(session)
    if entry := _entry_named(db, typed):
        return Erasure(entry.key, entry)
    if typed.startswith(KEY_PREFIX):
        raise DreamhooksError(
            f"The record has no entry {typed[:40]!r}.", "`dreamhooks search` shows the ids."
        )
    return None


def memories_resting_on(db: Database, erasure: Erasure) -> list[Memory]:
    """The mined ones that nothing else backs."""
    entry = erasure.entry
    source = entry.source if entry else erasure.name
    return [
        memory
        for memory in memories_from(db, source)
        if memory.status in ("active", "candidate") and not memory.is_protected
        if all(
            entry.holds(item.source, item.position) if entry else item.source == source
            for item in memory.evidence
            if item.voice != "code"
        )
    ]


def erase(db: Database, project: Project, erasures: list[Erasure]) -> None:
    with transaction(db):
        for name, entry in erasures:
            if entry:
                erase_entry(db, name)
            else:
                erase_session(db, name, for_good=True)
        purge_index(db)
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or the words stay in the log of writes
    discard_backups(store_path(project))


def _entry_named(db: Database, typed: str) -> Entry | None:
    """By its key, or by the start of its commit's hash."""
    name = bare_id(typed)
    if name.startswith(KEY_PREFIX):
        entries = read_entries(db, "WHERE key = ?", (name,))
    elif len(name) >= 7:
        entries = read_entries(db, "WHERE source >= ?1 AND source < ?1 || '~' AND kind = 'commit'", (name,))
    else:
        return None
    return entries[0] if len(entries) == 1 else None


def _session_named(db: Database, typed: str) -> str:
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
