"""Opens a SQLite store: private file mode, WAL, numbered migrations and plain errors."""

import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

from dreamhooks._core.errors import StoreBusy, StoreDamaged, StoreError
from dreamhooks._core.files import append_file, read_small, signature, stop_if_erased, sync_folder
from dreamhooks._core.paths import is_within
from dreamhooks._store.location import backups_of
from dreamhooks._store.old_sessions import mark_upgrade, renew_old_cache

Database = sqlite3.Connection
Migrations = Sequence[Sequence[str | Callable[[Database], None]]]

PATIENCE_SECONDS = 10.0
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_NO_SIDE_FILES = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN)
_UNWRITABLE = (sqlite3.SQLITE_READONLY, *_NO_SIDE_FILES, *_BUSY)

MOUNTS = "/proc/self/mounts"

_NETWORK_TYPES = re.compile(
    r"nfs\d?|cifs|smb\d?|smbfs|afs|9p|vboxsf|lustre|gpfs|ceph|fuse\.(?:sshfs|glusterfs)"
)


@contextmanager
def open_database(
    path: str, migrations: Migrations, *, write: bool, patience: float = PATIENCE_SECONDS
) -> Iterator[Database]:
    """Yields a connection to a store.

    Reading a store that does not exist gives an empty one and creates nothing.
    """
    try:
        with ExitStack() as stack:
            stack.callback(renew_old_cache, path)
            db = stack.enter_context(closing(_connect(path, write, patience)))
            db.row_factory = sqlite3.Row
            if write:
                # Some builds, such as Apple's, sync a WAL only at checkpoints and stop at the drive's cache.
                db.execute("PRAGMA synchronous = FULL")
                db.execute("PRAGMA fullfsync = ON")
            try:
                _migrate(db, path, migrations, patience)
            except sqlite3.OperationalError as error:
                if write or error_code(error) not in _UNWRITABLE or not _version(db):
                    raise
                db = stack.enter_context(closing(_upgraded_copy(db, migrations)))
            db.execute("PRAGMA foreign_keys = ON")
            # In kB. With less, a large store is read over and over.
            db.execute("PRAGMA cache_size = -32000")
            db.execute("PRAGMA secure_delete = ON" if write else "PRAGMA query_only = ON")
            yield db
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise
    except sqlite3.DatabaseError as error:
        raise _explain(error, path) from error


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """Takes the write lock at once. Inside another transaction it joins that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        stop_if_erased()  # under the write lock, so that no erasure can slip in between
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise
    renew_old_cache(path_of(db))


def path_of(db: Database) -> str:
    (path,) = db.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list WHERE seq = 0").fetchone()
    return os.fsdecode(path or b"")


def upgrade(db: Database, migrations: Migrations) -> None:
    """Brings the store to the newest format, each format in one transaction."""
    while (version := _version(db)) < len(migrations):
        with transaction(db):
            if _version(db) == version:  # another process may have been first
                for step in migrations[version]:
                    db.execute(step) if isinstance(step, str) else step(db)
                db.execute(f"PRAGMA user_version = {version + 1}")


@contextmanager
def explaining_errors(db: Database) -> Iterator[None]:
    """Puts SQLite's errors into words inside a task, whose runner would take a full disk for a bug."""
    path = path_of(db)
    try:
        yield
    except sqlite3.OperationalError as error:
        if error_code(error) == sqlite3.SQLITE_ERROR:  # a mistake in our SQL
            raise
        raise _explain(error, path) from error


def error_code(error: sqlite3.DatabaseError) -> int:
    """SQLite's primary code, which outlasts its wording. We report damage as a bare DatabaseError."""
    default = sqlite3.SQLITE_CORRUPT if type(error) is sqlite3.DatabaseError else sqlite3.SQLITE_ERROR
    return getattr(error, "sqlite_errorcode", default) & 0xFF


def read_indexes(db: Database) -> None:
    """Raises if a search index is damaged. Before SQLite 3.44, quick_check does not look into one."""
    for (index,) in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%USING fts5%'").fetchall():
        for letter in "abcdefghijklmnopqrstuvwxyz0123456789":
            db.execute(f'SELECT count(*) FROM "{index}"(?)', (f"{letter}*",)).fetchone()


def has_fts5() -> bool:
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5 (text)")
        except sqlite3.OperationalError:
            return False
    return True


def _connect(path: str, write: bool, patience: float) -> Database:
    if backups_of(path) and not signature(path):  # a fresh store's backups would push out the good ones
        raise StoreDamaged(
            f"{path} is missing or empty.",
            "Run `dreamhooks doctor --repair` to restore its backup, or delete the backups beside it to start afresh.",
        )
    if write and not os.path.exists(path):
        try:
            append_file(path, b"")  # SQLite would create it readable by everyone
            _sync_folders_above(path)
        except OSError as error:
            raise StoreError(
                f"{path} cannot be created: {error.strerror}.",
                "Mend that, or set DREAMHOOKS_HOME to a folder that you can write.",
            ) from error
    if not write and not signature(path):
        return sqlite3.connect(":memory:", isolation_level=None)
    if write or os.access(os.path.dirname(path), os.W_OK) or signature(f"{path}-wal"):
        db = sqlite3.connect(path, timeout=patience, isolation_level=None)
        if write or _is_readable(db, path):
            return db
    from pathlib import Path  # WAL needs side files, which a read-only folder or a full disk cannot take

    return sqlite3.connect(f"{Path(path).as_uri()}?immutable=1", uri=True, isolation_level=None)


def _is_readable(db: Database, path: str) -> bool:
    """Whether the store can be read as it was opened.

    If only its side files are lacking, it is not, and `db` is closed.
    """
    try:
        _version(db)
    except sqlite3.DatabaseError as error:
        db.close()
        if error_code(error) not in _NO_SIDE_FILES or signature(f"{path}-wal"):
            raise
        return False
    return True


def _sync_folders_above(path: str) -> None:
    """Syncs the folders above a new store.

    Hooks make a new store's folders without syncing them, and SQLite syncs only the nearest.
    """
    for _ in ("project", "projects", "data", "parent"):
        path = os.path.dirname(path)
        with suppress(PermissionError):
            sync_folder(path)


def _migrate(db: Database, path: str, migrations: Migrations, patience: float) -> None:
    version = _version(db)
    if version > len(migrations):
        raise StoreError(
            f"{path} was written by a newer dreamhooks.", "Update the plugin; the file is untouched."
        )
    if version == 0 and not is_on_network(path):  # WAL needs memory that all of its users share
        _use_wal(db, patience)
    if version < len(migrations):
        upgrade(db, migrations)
        if version == 1:
            mark_upgrade(path)
            renew_old_cache(path)


def _upgraded_copy(db: Database, migrations: Migrations) -> Database:
    """A copy in memory, for a reader of an older store that cannot be written now."""
    copy = sqlite3.connect(":memory:", isolation_level=None)
    copy.row_factory = sqlite3.Row
    db.backup(copy)
    upgrade(copy, migrations)
    return copy


def _use_wal(db: Database, patience: float) -> None:
    """Switches to the write-ahead log.

    SQLite does not wait for the lock that this needs, so processes that create a store together retry.
    """
    give_up = time.monotonic() + patience
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error_code(error) not in _BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)


def _version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _explain(error: sqlite3.DatabaseError, path: str) -> StoreError:
    code = error_code(error)
    if code in _BUSY:
        return StoreBusy(f"{path} is locked by another program.", "Close that program, or try again shortly.")
    if code == sqlite3.SQLITE_ERROR and not has_fts5():
        return StoreError("This Python's SQLite lacks FTS5.", "Use a Python from python.org or from uv.")
    if code in _DAMAGED or (code == sqlite3.SQLITE_ERROR and _has_broken_index(path)):
        return StoreDamaged(f"{path} is damaged.", "Run `dreamhooks doctor --repair`, which keeps the file.")
    if code == sqlite3.SQLITE_FULL:
        return StoreError(f"The disk that holds {path} is full.", "Free some space and try again.")
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PROTOCOL):
        return StoreError(
            f"The disk that holds {path} is full or failing.",
            "Free some space and try again. If it is a network drive, set DREAMHOOKS_HOME to a local folder.",
        )
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return StoreError(f"{path} cannot be written.", "Check the permissions of the file and its folder.")
    return StoreError(f"{path} failed: {error}.", "Run `dreamhooks doctor`.")


def _has_broken_index(path: str) -> bool:
    """Whether a search index is damaged, which SQLite may give the code of a mistake in our SQL."""
    try:
        with closing(_connect(path, write=False, patience=0)) as db:
            read_indexes(db)
    except sqlite3.DatabaseError as error:
        return error_code(error) in (sqlite3.SQLITE_ERROR, *_DAMAGED)
    return False


def is_on_network(path: str) -> bool:
    """True for a Windows share, and for Linux's network file systems. macOS does not say so cheaply."""
    path = os.path.realpath(path)  # on Windows this also turns a mapped drive into its share
    kind, longest = "", -1
    for line in read_small(MOUNTS, 4_000_000).splitlines():
        _, folder, found, *_ = *line.split(" "), "", ""
        folder = folder.replace("\\040", " ")
        if len(folder) >= longest and is_within(path, folder):
            kind, longest = found, len(folder)
    return path.startswith("\\\\") or bool(_NETWORK_TYPES.fullmatch(kind))
