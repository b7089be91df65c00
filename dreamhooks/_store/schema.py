"""The schema of every store of memories.

A format is a list of steps; add a list for each new one and never edit a released one.
There are no triggers and no custom functions, so plain sqlite3 can use the file.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from dreamhooks._core.files import remove_file, replace_file
from dreamhooks._core.project import Project
from dreamhooks._store.database import PATIENCE_SECONDS, Database, Migrations
from dreamhooks._store.deliverable import DELIVERABLE, GUARDED, PROFILE_HOME
from dreamhooks._store.format_2 import move_into_checks
from dreamhooks._store.location import USER_WIDE, store_path, user_wide_flag
from dreamhooks._store.redacting import open_redacted

_BUSY_PATIENCE_SECONDS = 30  # SQLite serves waiting writers in no order

_FORMAT_1 = (
    """CREATE TABLE memories (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT NOT NULL, text_key TEXT NOT NULL,
        kind TEXT NOT NULL, author TEXT NOT NULL, status TEXT NOT NULL, trust TEXT NOT NULL, topic TEXT NOT NULL,
        quality REAL NOT NULL, pain REAL NOT NULL, importance REAL NOT NULL, pinned INTEGER NOT NULL,
        scope TEXT NOT NULL, shareable INTEGER NOT NULL, home TEXT NOT NULL, condition TEXT NOT NULL,
        replaced_by TEXT NOT NULL,
        mapped INTEGER NOT NULL, anchors TEXT NOT NULL, created_at REAL NOT NULL, confirmed_at REAL NOT NULL)""",
    "CREATE INDEX memories_by_text ON memories (text_key)",
    "CREATE INDEX memories_by_status ON memories (status, confirmed_at)",
    """CREATE TABLE evidence (
        memory TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE, source TEXT NOT NULL,
        position INTEGER NOT NULL, quote TEXT NOT NULL, at REAL NOT NULL, voice TEXT NOT NULL,
        lineage TEXT NOT NULL)""",
    "CREATE INDEX evidence_by_memory ON evidence (memory)",
    "CREATE INDEX evidence_by_place ON evidence (source, position)",
    "CREATE VIRTUAL TABLE memory_index USING fts5 (terms, tokenize = 'porter unicode61')",
    """CREATE TABLE transcripts (
        path BLOB PRIMARY KEY, state TEXT NOT NULL, claim TEXT NOT NULL, cwd TEXT NOT NULL,
        session TEXT NOT NULL,
        size INTEGER NOT NULL, modified INTEGER NOT NULL, offset INTEGER NOT NULL, line INTEGER NOT NULL,
        fingerprint TEXT NOT NULL)""",
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, lineage TEXT NOT NULL, last_at REAL NOT NULL,
        flagged INTEGER NOT NULL DEFAULT 0, backlog INTEGER NOT NULL DEFAULT 0,
        requested INTEGER NOT NULL DEFAULT 0, ended INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE turns (
        id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL UNIQUE,
        session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE, line INTEGER NOT NULL,
        speaker TEXT NOT NULL, text TEXT NOT NULL, at REAL NOT NULL, friction INTEGER NOT NULL)""",
    "CREATE INDEX turns_by_session ON turns (session)",
    """CREATE TABLE windows (
        key TEXT PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
        first_turn INTEGER NOT NULL, last_turn INTEGER NOT NULL, tokens INTEGER NOT NULL)""",
    "CREATE INDEX windows_by_session ON windows (session)",
    """CREATE TABLE record (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, source TEXT NOT NULL,
        at REAL NOT NULL, first_turn INTEGER NOT NULL, last_turn INTEGER NOT NULL,
        first_line INTEGER NOT NULL, last_line INTEGER NOT NULL, decides INTEGER NOT NULL,
        revises INTEGER NOT NULL, size INTEGER NOT NULL, cues TEXT NOT NULL, anchors TEXT NOT NULL,
        text TEXT NOT NULL)""",
    "CREATE INDEX record_by_source ON record (source)",
    "CREATE INDEX record_fixes ON record (at, cues) WHERE kind = 'fix'",
    "CREATE VIRTUAL TABLE record_index USING fts5 (terms, tokenize = 'porter unicode61')",
    "CREATE TABLE dropped (key TEXT PRIMARY KEY, lineage TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE finished_jobs (task TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (task, key)) WITHOUT ROWID",
    """CREATE TABLE failed_jobs (
        task TEXT NOT NULL, key TEXT NOT NULL, attempts INTEGER NOT NULL, error TEXT NOT NULL,
        PRIMARY KEY (task, key))""",
    """CREATE TABLE task_state (
        task TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (task, key))""",
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, trigger TEXT NOT NULL, state TEXT NOT NULL,
        started_at REAL NOT NULL, ended_at REAL, problem TEXT NOT NULL DEFAULT '',
        undone_by INTEGER REFERENCES runs (id))""",
    """CREATE TABLE task_runs (
        run INTEGER NOT NULL REFERENCES runs (id), task TEXT NOT NULL, state TEXT NOT NULL,
        started_at REAL NOT NULL, finished INTEGER NOT NULL, waiting INTEGER NOT NULL, reason TEXT NOT NULL,
        covered TEXT NOT NULL, PRIMARY KEY (task, run))""",
    """CREATE TABLE changes (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs (id), task TEXT NOT NULL,
        outcome TEXT NOT NULL, why TEXT NOT NULL, body TEXT NOT NULL)""",
    "CREATE INDEX changes_by_run ON changes (run, outcome)",
    """CREATE TABLE revisions (
        memory TEXT NOT NULL, change INTEGER NOT NULL REFERENCES changes (id),
        PRIMARY KEY (memory, change)) WITHOUT ROWID""",
    """CREATE TABLE proposals (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, task TEXT NOT NULL,
        run INTEGER NOT NULL REFERENCES runs (id), state TEXT NOT NULL, body TEXT NOT NULL,
        decided_in INTEGER REFERENCES runs (id))""",
    "CREATE INDEX proposals_by_key ON proposals (key)",
    """CREATE TABLE batched_requests (
        key TEXT PRIMARY KEY, batch TEXT NOT NULL, receipt INTEGER NOT NULL, model TEXT NOT NULL,
        at REAL NOT NULL, answer TEXT)""",
    "CREATE TABLE unwritten_files (id INTEGER PRIMARY KEY, body TEXT NOT NULL)",
)

_FORMAT_2 = (
    "ALTER TABLE memories ADD COLUMN checks TEXT NOT NULL DEFAULT '[]'",
    """CREATE INDEX memories_with_guards ON memories (number) WHERE instr(checks, '["tool", [')""",
    "CREATE VIRTUAL TABLE cue_index USING fts5 (terms, tokenize = 'porter unicode61')",
    "ALTER TABLE record ADD COLUMN amended_by TEXT",  # a key, '' for none, NULL until a dream has looked
    "ALTER TABLE record ADD COLUMN ruled_on TEXT",  # roots of words, one to a line; NULL as above
    "CREATE INDEX record_by_amendment ON record (amended_by)",
    """CREATE TABLE outlines (
        session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE, branch TEXT NOT NULL,
        title TEXT NOT NULL, tasks TEXT NOT NULL, interrupted INTEGER NOT NULL)""",
    move_into_checks,
)

MIGRATIONS: Migrations = (_FORMAT_1, _FORMAT_2)


def open_store(
    project: Project, *, write: bool = False, patience: float = PATIENCE_SECONDS
) -> AbstractContextManager[Database]:
    return open_redacted(store_path(project), MIGRATIONS, write=write, patience=patience)


@contextmanager
def changing_store(project: Project, *, busy: bool = False) -> Iterator[Database]:
    """The store for writing. Afterwards it is backed up, and can be found again if its checkout moves.

    `busy` is for agents, which write often and side by side.
    """
    from dreamhooks._store.backups import back_up
    from dreamhooks._store.origin import save_origin

    with open_store(project, write=True, patience=_BUSY_PATIENCE_SECONDS if busy else PATIENCE_SECONDS) as db:
        yield db
        if project is USER_WIDE:
            _flag_user_wide(db)
        back_up(db, store_path(project), has_changed=db.total_changes > 0, in_a_hurry=busy)
    if project is not USER_WIDE:
        with suppress(OSError):  # the change is made, and the next one tries again
            save_origin(project)


def _flag_user_wide(db: Database) -> None:
    for kind, condition in (("memories", "1"), ("guards", GUARDED)):
        query = f"SELECT 1 FROM memories WHERE {condition} AND {DELIVERABLE} AND home != ?"
        if db.execute(query, (PROFILE_HOME,)).fetchone():
            replace_file(user_wide_flag(kind), b"1")
        else:
            remove_file(user_wide_flag(kind))
