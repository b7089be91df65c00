"""Replaces a damaged store: from its newest sound backup if there is one, and from whatever can still be read."""

import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.files import append_file, remove_file, replace_file, sync_folder
from dreamhooks._core.plurals import counted
from dreamhooks._store.backups import ranked_backups
from dreamhooks._store.database import Database, Migrations, open_database, transaction
from dreamhooks._store.format_2 import move_into_checks
from dreamhooks._store.memories import get_memory, put_memory, select_memories

# Without a backup it is unknown which finished work lost its result, so only these are kept and the rest is redone.
_WORTH_SAVING = ("memories", "evidence", "runs", "changes", "revisions", "proposals", "dropped")


def replace_damaged(path: str, migrations: Migrations) -> str:
    """Returns what was done, for the user. The damaged file is kept, and stays in place until the last step."""
    kept, aside = f"{path}.damaged-{time.time_ns() // 1_000_000}", f"{path}.repairing"
    append_file(path, b"")  # a missing store is repaired like an empty one
    for suffix in ("", "-wal"):
        if os.path.exists(path + suffix):
            _copy_file(path + suffix, kept + suffix)
    for suffix in ("-wal", "-shm", "-journal", ""):
        remove_file(aside + suffix)
    backup = max(filter(_is_sound, ranked_backups(path)), key=_progress, default=None)
    if backup:
        _copy_file(backup, aside)
    with open_database(aside, migrations, write=True) as db, closing(sqlite3.connect(kept)) as damaged:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA foreign_keys = OFF")
        with transaction(db):
            outcome = _salvage(damaged, db, backup or "")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # closing would do it too, but keep quiet if it failed
    for suffix in ("-wal", "-shm"):
        remove_file(path + suffix)
    os.replace(aside, path)
    sync_folder(os.path.dirname(path))
    return f"It was damaged, and is kept as {kept}. {outcome}"


def _salvage(damaged: Database, db: Database, backup: str) -> str:
    tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    if "memories" not in tables:  # the user's store, where each row stands alone
        saved = counted(_copy_tables(damaged, db, tables), "row")
    elif backup:
        _lend_checks(damaged)
        saved = counted(_copy_newer_memories(damaged, db), "newer memory")
    else:
        _lend_checks(damaged)
        saved = counted(_copy_tables(damaged, db, _WORTH_SAVING), "row")
        move_into_checks(db)
        for memory in select_memories(db, ""):
            put_memory(db, memory)  # builds the index
    if not backup:
        return f"A new one holds the {saved} that could be read."
    return (
        f"It is restored from {os.path.basename(backup)}, with the {saved} that could be read."
        f" Any other change after {rfc3339(os.path.getmtime(backup))} is lost."
    )


def _lend_checks(damaged: Database) -> None:
    """Lets a store of format 1 be read like today's, without writing to it."""
    with suppress(sqlite3.DatabaseError):
        if damaged.execute("PRAGMA user_version").fetchone()[0] == 1:
            damaged.execute("CREATE TEMP VIEW memories AS SELECT *, '[]' AS checks FROM main.memories")


def _copy_file(source: str, target: str) -> None:
    with open(source, "rb") as file:
        replace_file(target, file.read())


def _is_sound(backup: str) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(backup)) as db:
        has_content = db.execute("PRAGMA user_version").fetchone()[0]
        return bool(has_content and db.execute("PRAGMA quick_check").fetchone()[0] == "ok")
    return False


def _progress(backup: str) -> int:
    """The number of its last run or receipt, which tells the newest whatever the clock said."""
    with closing(sqlite3.connect(backup)) as db:
        table = (
            "runs" if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone() else "receipts"
        )
        return int(db.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0])


def _copy_newer_memories(damaged: Database, db: Database) -> int:
    damaged.row_factory = sqlite3.Row
    copied = 0
    with suppress(sqlite3.DatabaseError):
        for (memory_id,) in damaged.execute("SELECT id FROM memories"):
            with suppress(sqlite3.DatabaseError, ValueError, TypeError):
                memory = get_memory(damaged, memory_id)
                if memory and memory.upgraded() != get_memory(db, memory_id):
                    put_memory(db, memory.upgraded())
                    copied += 1
    return copied


def _copy_tables(damaged: Database, db: Database, tables: Iterable[str]) -> int:
    copied = 0
    for table in tables:
        with suppress(sqlite3.DatabaseError):  # the rest of this table is lost
            for row in damaged.execute(f"SELECT * FROM {table}"):
                copied += db.execute(
                    f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row
                ).rowcount
    return copied
