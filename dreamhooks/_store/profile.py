"""The user's profile, as rows of the user store.

Observations are candidate memories and traits are active ones, so the gate, proposals, reports and undo treat
them like any other. Their `home` sends them here instead of to the project's store.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from dreamhooks._core.clock import now
from dreamhooks._core.memory import Evidence, Memory, digest
from dreamhooks._core.settings import Settings
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.profile_stamp import renew_stamp
from dreamhooks._store.user import open_user_store

PROFILE_HOME = "<user-profile>"
PROFILE_TASK = "review-user-memories"
SESSIONS_NEEDED = 3
OBSERVED = "observed"  # the verb of a change that adds an observation


def is_profile(memory: Memory) -> bool:
    return memory.home == PROFILE_HOME


def is_collecting(settings: Settings) -> bool:
    """The task is off by default, so only the user's own setting schedules it."""
    return bool(str(settings.of_task(PROFILE_TASK, "schedule")).strip())


@contextmanager
def changing_profile() -> Iterator[Database]:
    with open_user_store(write=True) as db:
        with transaction(db):
            traits = _trait_rows(db)
            yield db
            if has_changed := _trait_rows(db) != traits:
                renew_stamp()  # before the commit too, in case the process dies just after it
        if has_changed:
            renew_stamp()


def profile_entries(db: Database, status: str | None = None) -> list[Memory]:
    """The best attested first, then the newest."""
    rows = db.execute("SELECT body FROM profile WHERE ?1 IS NULL OR status = ?1", (status,))
    entries = [Memory.from_dict(json.loads(body)) for (body,) in rows]
    return sorted(entries, key=lambda entry: (-entry.witnesses, -entry.confirmed_at, entry.text, entry.id))


def get_profile_entry(db: Database, entry_id: str) -> Memory | None:
    row = db.execute("SELECT body FROM profile WHERE id = ?", (entry_id,)).fetchone()
    return Memory.from_dict(json.loads(row["body"])) if row else None


def put_profile_entry(db: Database, entry: Memory) -> None:
    body = json.dumps(asdict(entry))
    db.execute("INSERT OR REPLACE INTO profile VALUES (?, ?, ?)", (entry.id, entry.status, body))


def delete_profile_entry(db: Database, entry_id: str) -> None:
    db.execute("DELETE FROM profile WHERE id = ?", (entry_id,))


def erase_profile_entries(db: Database, entries: Iterable[Memory]) -> None:
    """All that stays is a hash of each session, so that what was said there so far is not observed again."""
    for entry in entries:
        delete_profile_entry(db, entry.id)
        rows = [(digest(item.lineage), max(now(), item.at)) for item in entry.evidence]
        db.executemany("INSERT OR REPLACE INTO erased_sessions VALUES (?, ?)", rows)


def was_erased(db: Database, item: Evidence) -> bool:
    query = "SELECT 1 FROM erased_sessions WHERE lineage = ? AND until >= ?"
    return db.execute(query, (digest(item.lineage), item.at)).fetchone() is not None


def _trait_rows(db: Database) -> list[str]:
    return [body for (body,) in db.execute("SELECT body FROM profile WHERE status = 'active' ORDER BY id")]
