"""The user-wide store, which has a project's schema, and the profile in it.

Observations are candidate memories and traits are active ones, so the gate, proposals, reports and undo treat
them like any other. Their `home` sends them here instead of to the project's store.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from dreamhooks._core.clock import now
from dreamhooks._core.errors import StoreError
from dreamhooks._core.files import remove_file, signature
from dreamhooks._core.memory import Evidence, Memory, digest
from dreamhooks._core.paths import data_dir, is_within
from dreamhooks._core.settings import Settings
from dreamhooks._store.backups import back_up, purge_copies
from dreamhooks._store.database import Database, path_of, transaction
from dreamhooks._store.deliverable import GLOBAL_HOME
from dreamhooks._store.deliverable import PROFILE_HOME as PROFILE_HOME
from dreamhooks._store.location import USER_WIDE, old_profile_stamp, store_path, user_store_path
from dreamhooks._store.memories import memories_with_status, put_memory, select_memories, unused_id
from dreamhooks._store.schema import changing_store, open_store
from dreamhooks._store.user import open_user_store

PROFILE_TASK = "review-user-memories"
SESSIONS_NEEDED = 3
OBSERVED = "observed"  # the verb of a change that adds an observation


def is_profile(memory: Memory) -> bool:
    return memory.home == PROFILE_HOME


def is_global(memory: Memory) -> bool:
    return memory.home == GLOBAL_HOME


def is_user_wide(memory: Memory) -> bool:
    """Whether it lives in the user-wide store, though its changes are recorded in the project that makes them."""
    return is_profile(memory) or is_global(memory)


def as_global(memory: Memory) -> Memory:
    """A new memory with those words for every repository, and so tied to the files of none."""
    with open_user_wide() as db:
        own_id = unused_id(db, f"{GLOBAL_HOME} {memory.text}")
    return replace(memory, id=own_id, home=GLOBAL_HOME, anchors=(), mapped=True)


def global_memories(condition: str = "1") -> list[Memory]:
    """Those of any status that meet our own SQL condition, oldest first."""
    if not signature(store_path(USER_WIDE)):
        return []
    with open_store(USER_WIDE) as db:
        return select_memories(db, f"WHERE home = ? AND {condition} ORDER BY number", (GLOBAL_HOME,))


def is_collecting(settings: Settings) -> bool:
    """Whether observations for the profile are collected.

    The task is off by default, so only the user's own setting schedules it.
    """
    return bool(str(settings.of_task(PROFILE_TASK, "schedule")).strip())


@contextmanager
def open_user_wide() -> Iterator[Database]:
    """The user-wide store, for reading."""
    with suppress(StoreError):  # the next opening tries again
        _take_in_old_profile()
    with open_store(USER_WIDE) as db:
        yield db


@contextmanager
def changing_profile() -> Iterator[Database]:
    """The user-wide store, in a transaction."""
    _take_in_old_profile()
    with changing_store(USER_WIDE) as db, transaction(db):
        yield db


@contextmanager
def changing_profile_for(db: Database) -> Iterator[Database | None]:
    """Where a run on `db` writes the profile, which for a dry run's copy is nowhere.

    Enter it inside the transaction on `db`. It then commits first, so a crash between the two leaves the job
    waiting, and repeating that adds nothing twice.
    """
    path = os.path.realpath(path_of(db))
    if path == os.path.realpath(store_path(USER_WIDE)):
        yield db
    elif is_within(path, os.path.realpath(os.path.join(data_dir(), "projects"))):
        with changing_profile() as user_wide:
            yield user_wide
    else:
        yield None


def profile_entries(db: Database, status: str | None = None) -> list[Memory]:
    """The best attested first, then the newest."""
    entries = select_memories(db, "WHERE home = ?1 AND (?2 IS NULL OR status = ?2)", (PROFILE_HOME, status))
    return sorted(entries, key=lambda entry: (-entry.witnesses, -entry.confirmed_at, entry.text, entry.id))


def user_wide_memories() -> list[Memory]:
    """The active ones, as a project may see them."""
    if not signature(store_path(USER_WIDE)):
        return []
    with open_store(USER_WIDE) as db:
        return list(map(without_quotes, memories_with_status(db)))


def without_quotes(memory: Memory) -> Memory:
    """A user-wide memory as a project may see it: its quotes are from other projects' sessions."""
    return replace(memory, evidence=(), created_at=memory.confirmed_at)


def mark_erased_entries(entries: Iterable[Memory]) -> None:
    """Keeps a hash of each of their sessions, so that what was said there so far is not observed again."""
    rows = [(digest(item.lineage), max(now(), item.at)) for entry in entries for item in entry.evidence]
    with open_user_store(write=True) as user, transaction(user):
        user.executemany("INSERT OR REPLACE INTO erased_sessions VALUES (?, ?)", rows)


def was_erased(item: Evidence) -> bool:
    query = "SELECT 1 FROM erased_sessions WHERE lineage = ? AND until >= ?"
    with open_user_store() as user:
        return user.execute(query, (digest(item.lineage), item.at)).fetchone() is not None


def _take_in_old_profile() -> None:
    """Moves in what 0.1.0 left beside the receipts. The rows go only after their copies are committed."""
    with open_user_store() as user:
        has_rows = user.execute("SELECT 1 FROM profile").fetchone()
    if has_rows:
        with open_user_store(write=True) as user:
            with transaction(user), changing_store(USER_WIDE) as db, transaction(db):
                for (body,) in user.execute("SELECT body FROM profile").fetchall():
                    put_memory(db, Memory.from_dict(json.loads(body)))
                user.execute("DELETE FROM profile")
            purge_copies(user, user_store_path())  # or a repair would bring back what is erased later
            back_up(user, user_store_path())
    if signature(old_profile_stamp()):
        with suppress(OSError):
            remove_file(old_profile_stamp())
