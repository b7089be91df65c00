"""Writes the mirror's file: briefly for a caller who waits, and to the end in a detached process."""

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import closing

from dreamhooks import __version__
from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.files import append_file, remove_file, signature, try_lock
from dreamhooks._core.project import Project, find_project
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.deliverable import numbers_by_path
from dreamhooks._store.schema import MIGRATIONS
from dreamhooks._team.mirror import Mirror
from dreamhooks._team.mirror_pieces import Update, create_mirror
from dreamhooks._team.paths import quick_signature

BRIEF_BUDGET = 500  # in memories of usual length
_STEP_BUDGET = 2_000
_MOST_REMOVED = 500  # beyond that, starting afresh is quicker


def update_briefly(mirror: Mirror) -> None:
    """Takes in a bounded part of the changes.

    The caller holds the lock. Raises OSError if the disk takes no mirror.
    """
    _mending(mirror, lambda: _update(mirror, quick=True))


def mirror_in_memory(project: Project, budget: int) -> tuple[Database, Update]:
    """A mirror with as much as `budget` allows, for a disk that takes none."""
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.row_factory = sqlite3.Row
    create_mirror(db)
    update = Update(project, db, quick=False)
    update.advance(budget)
    return db, update


def discard(mirror: Mirror) -> None:
    remove_file(mirror.path)
    remove_file(f"{mirror.path}-journal")


def main(root: str) -> None:
    """Updates the mirror to the end, as the detached process. It inherits the lock, except on Windows."""
    mirror = Mirror(find_project(root), follow=False)
    try:
        if sys.platform != "win32" or try_lock(mirror.open_lock()):
            mirror.load_progress()
            while not _mending(mirror, lambda: _update(mirror, quick=False)):
                pass
    except OSError:
        pass  # the next search meets the same disk, and does without it
    except Exception as error:
        log_bug("mirror of .agent/", error)


def _mending(mirror: Mirror, work: Callable[[], bool]) -> bool:
    """The result of `work`, which starts afresh if the file is damaged."""
    try:
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
        discard(mirror)
        return work()
    except sqlite3.OperationalError as error:  # a full disk, or a mirror that was purged meanwhile
        raise OSError(str(error)) from error


def _update(mirror: Mirror, *, quick: bool) -> bool:
    """Updates the mirror, and returns False if the files changed before it was through."""
    project = mirror.project
    files, started_at = quick_signature(project), time.time()  # before reading, so that no change is missed
    with closing(_open(mirror, patience=0.2 if quick else 30)) as db:
        update = Update(project, db, quick=quick)
        while len(update.gone) <= _MOST_REMOVED:
            update.advance(BRIEF_BUDGET if quick else _STEP_BUDGET)
            if (stored := signature(mirror.path)) != mirror.stored or db.total_changes:
                mirror.numbers_by_path = numbers_by_path(db)
            mirror.files, mirror.stored, mirror.checked_at = files, stored, started_at
            mirror.cost_left, mirror.problems = update.cost_left or update.has_skipped, update.problems()
            if not stored:
                return True  # purged
            mirror.save_progress()
            if quick or not mirror.cost_left:
                return True
            if quick_signature(project) != files:
                return False
    discard(mirror)
    return _update(mirror, quick=quick)


def _open(mirror: Mirror, patience: float) -> Database:
    """A connection to the mirror. What another version wrote is thrown away: it may have redacted less."""
    ours = zlib.crc32(os.fsencode(f"{__version__} {len(MIGRATIONS)} {mirror.project.root}")) >> 1
    is_new = not signature(mirror.path)
    append_file(mirror.path, b"")  # SQLite would create it readable by everyone
    db = sqlite3.connect(mirror.path, timeout=patience, isolation_level=None)
    try:
        db.row_factory = sqlite3.Row
        # Without spills, readers are kept out only while a step is committed.
        for pragma in ("synchronous = OFF", "secure_delete = ON", "foreign_keys = ON", "cache_spill = OFF"):
            db.execute(f"PRAGMA {pragma}")
        if is_new:
            with transaction(db):
                create_mirror(db)
                db.execute(f"PRAGMA application_id = {ours}")
        if db.execute("PRAGMA application_id").fetchone()[0] == ours:
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    discard(mirror)
    return _open(mirror, patience)
