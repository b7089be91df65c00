"""Rotating copies of a project's store: at most one a day, the newest three."""

import glob
import os
import sqlite3
from contextlib import closing

from dreamhooks.core._clock import now, utc_date
from dreamhooks.core._files import append_file, remove_file
from dreamhooks.store._database import Database

KEPT = 3


def back_up(db: Database, store: str) -> None:
    path = f"{store}.backup-{utc_date(now())}"
    if os.path.exists(path):
        return
    aside = f"{store}.copying"
    remove_file(aside)
    append_file(aside, b"")  # for its mode
    try:
        with closing(sqlite3.connect(aside)) as copy:
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            if copy.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("malformed")  # damage must not push out the good copies
        os.replace(aside, path)
    finally:
        remove_file(aside)
    for old in backups_of(store)[KEPT:]:
        remove_file(old)


def backups_of(store: str) -> list[str]:
    """Newest first."""
    return sorted(glob.glob(f"{glob.escape(store)}.backup-????-??-??"), reverse=True)


def discard_backups(store: str) -> None:
    """For erasures, which no copy may outlive."""
    for path in backups_of(store):
        remove_file(path)
