"""Rotating copies of a store: one for each day, the newest three."""

import glob
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress

from dreamhooks._core.clock import now, utc_date
from dreamhooks._core.files import append_file, remove_file, sync_folder
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.location import backup_path, backups_of

KEPT = 3
# A store up to this size is copied in a moment, and so after every change.
_SMALL_BYTES = 10_000_000
_RENEWAL_SECONDS = 3_600


def back_up(db: Database, store: str, *, has_changed: bool = True, in_a_hurry: bool = False) -> None:
    """Makes the day's backup.

    A copy that finds no room fails nothing: the change is made, and the next one tries again.
    """
    path = backup_path(store, utc_date(now()))
    with suppress(OSError, sqlite3.OperationalError):
        if os.path.exists(path) and not (has_changed and _is_worth_renewing(path, in_a_hurry)):
            return
        _copy(db, f"{store}.copying-{os.urandom(6).hex()}", path)
        for old in (*ranked_backups(store)[KEPT:], *_unfinished(store)):
            remove_file(old)


def ranked_backups(store: str) -> list[str]:
    """The backups, newest first, but those dated after today last, since a wrong clock named them."""
    today = backup_path(store, utc_date(now()))
    return sorted(backups_of(store), key=lambda path: path > today)


def purge_copies(db: Database, store: str) -> bool:
    """Removes deleted text from the store's own files and from the copies beside it.

    Returns whether the log could be emptied. Returns whether the log could be emptied. False if another program's
    open read keeps some in the write-ahead log.
    """
    with transaction(db):
        for (index,) in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%USING fts5%'").fetchall():
            db.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")  # or deleted terms stay
    for path in copies_of(store):
        remove_file(path)
    if os.path.basename(store) == "store.db":
        shutil.rmtree(os.path.join(os.path.dirname(store), "cache"), ignore_errors=True)
    db.execute("VACUUM")  # secure_delete misses what a page kept of rows that moved
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def copies_of(store: str) -> list[str]:
    """Backups, damaged stores, and what a killed copy or repair left."""
    return glob.glob(f"{glob.escape(store)}.*")


def discard_backups(store: str) -> None:
    """Removes the backups, since no copy may outlive an erasure."""
    for path in (*backups_of(store), *_unfinished(store)):
        remove_file(path)


def _is_worth_renewing(backup: str, in_a_hurry: bool) -> bool:
    status = os.stat(backup)
    is_small = status.st_size <= (_SMALL_BYTES // 10 if in_a_hurry else _SMALL_BYTES)
    return is_small or abs(time.time() - status.st_mtime) > _RENEWAL_SECONDS


def _copy(db: Database, aside: str, path: str) -> None:
    try:
        append_file(aside, b"")  # for its mode
        with closing(sqlite3.connect(aside)) as copy:
            copy.execute("PRAGMA fullfsync = ON")
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            if copy.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("malformed")  # damage must not push out the good copies
        os.replace(aside, path)
    finally:
        remove_file(aside)
    sync_folder(os.path.dirname(path))


def _unfinished(store: str) -> list[str]:
    return glob.glob(f"{glob.escape(store)}.copying*")
