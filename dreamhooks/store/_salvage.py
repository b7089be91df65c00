"""Replaces a damaged store by a new one that holds whatever can still be read."""

import os
import sqlite3
import time
from contextlib import closing

from dreamhooks.store._database import Database, Migrations, open_database, transaction
from dreamhooks.store._memories import put_memory, select_memories

# After damage it is unknown which finished work lost its result, so that work is done again.
_REDONE = ("finished_jobs", "transcripts", "windows", "turns", "sessions", "unwritten_files")


def replace_damaged(path: str, migrations: Migrations) -> tuple[str, int]:
    """Returns where the damaged file is kept, and how many rows were saved."""
    kept = f"{path}.damaged-{time.time_ns() // 1_000_000}"
    for suffix in ("", "-wal", "-shm"):
        if os.path.exists(path + suffix):
            os.replace(path + suffix, kept + suffix)
    with open_database(path, migrations, write=True) as db, closing(sqlite3.connect(kept)) as damaged:
        db.execute("PRAGMA foreign_keys = OFF")
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        tables = [
            name for name in names if name not in _REDONE and "_index" not in name and "sqlite_" not in name
        ]
        with transaction(db):
            rows = sum(_copy(damaged, db, table) for table in tables)
            for memory in select_memories(db, "") if "memories" in tables else ():
                put_memory(db, memory)  # builds the index
    return kept, rows


def _copy(damaged: Database, db: Database, table: str) -> int:
    copied = 0
    try:
        for row in damaged.execute(f"SELECT * FROM {table}"):
            copied += db.execute(
                f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row
            ).rowcount
    except sqlite3.DatabaseError:
        pass  # the rest of this table is lost
    return copied
