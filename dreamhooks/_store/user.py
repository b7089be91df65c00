"""The user's accounts: what was spent, when to retry after a limit, and the known projects."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass

from dreamhooks._core.clock import local_date, now
from dreamhooks._core.project import Project, find_project
from dreamhooks._store.database import Database
from dreamhooks._store.ledger import Run
from dreamhooks._store.location import user_store_path
from dreamhooks._store.redacting import open_redacted

_FORMAT_1 = (
    # A receipt is written at the worst case before its call and corrected after it.
    """CREATE TABLE receipts (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, day TEXT NOT NULL, project TEXT NOT NULL, run INTEGER NOT NULL,
        task TEXT NOT NULL, backend TEXT NOT NULL, model TEXT NOT NULL DEFAULT '', input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL DEFAULT 0, dollars REAL NOT NULL, settled INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX receipts_by_day ON receipts (day)",
    "CREATE INDEX receipts_by_run ON receipts (project, run)",
    "CREATE TABLE backoffs (backend TEXT PRIMARY KEY, until REAL NOT NULL, seconds REAL NOT NULL)",
    "CREATE TABLE projects (key TEXT PRIMARY KEY, root BLOB NOT NULL)",
    # Only 0.1.0 writes here; the user-wide store takes the rows in.
    "CREATE TABLE profile (id TEXT PRIMARY KEY, status TEXT NOT NULL, body TEXT NOT NULL)",
    "CREATE TABLE erased_sessions (lineage TEXT PRIMARY KEY, until REAL NOT NULL)",
)

MIGRATIONS = (_FORMAT_1,)


@dataclass(frozen=True)
class Spending:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0


def open_user_store(*, write: bool = False) -> AbstractContextManager[Database]:
    return open_redacted(user_store_path(), MIGRATIONS, write=write)


def spent_today(db: Database) -> Spending:
    return spending_where(db, "day = ?", local_date(now()))


def spent_today_on(db: Database, task: str) -> Spending:
    return spending_where(db, "day = ? AND task = ?", local_date(now()), task)


def spent_in_project(db: Database, project: Project) -> Spending:
    return spending_where(db, "project = ?", project.key)


def spent_in_run(db: Database, project: Project, run: Run) -> Spending:
    """What one run spent. Run numbers start again when a store is replaced, hence the time."""
    return spending_where(db, "project = ? AND run = ? AND at >= ?", project.key, run.id, run.started_at)


def open_receipt(db: Database, project: Project, run: int, task: str, backend: str, worst: Spending) -> int:
    cursor = db.execute(
        """INSERT INTO receipts (at, day, project, run, task, backend, input_tokens, dollars)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        (now(), local_date(now()), project.key, run, task, backend, worst.tokens, worst.dollars),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def settle_receipt(db: Database, receipt: int, model: str, tokens: tuple[int, int], dollars: float) -> None:
    db.execute(
        "UPDATE receipts SET model = ?, input_tokens = ?, output_tokens = ?, dollars = ?, settled = 1 WHERE id = ?",
        (model, *tokens, dollars, receipt),
    )


def get_backoff(db: Database, backend: str) -> tuple[float, float]:
    """When it ends and how long it is, or zeros."""
    row = db.execute("SELECT until, seconds FROM backoffs WHERE backend = ?", (backend,)).fetchone()
    return (row["until"], row["seconds"]) if row else (0.0, 0.0)


def set_backoff(db: Database, backend: str, seconds: float) -> None:
    db.execute("DELETE FROM backoffs WHERE backend = ?", (backend,))
    if seconds:
        db.execute("INSERT INTO backoffs VALUES (?, ?, ?)", (backend, now() + seconds, seconds))


def register_project(db: Database, project: Project) -> None:
    """Registers the project under the folder that lasts longest and still leads to a checkout."""
    main = find_project(project.main_root)
    root = project.main_root if main.is_checkout and main.key == project.key else project.root
    db.execute("INSERT OR REPLACE INTO projects VALUES (?, ?)", (project.key, os.fsencode(root)))


def known_projects() -> list[Project]:
    """The registered projects that still have a checkout."""
    with open_user_store() as db:
        found = [find_project(root) for root in known_project_roots(db) if os.path.isdir(root)]
    return list({project.key: project for project in found if project.is_checkout}.values())


def known_project_roots(db: Database) -> list[str]:
    return [os.fsdecode(root) for (root,) in db.execute("SELECT root FROM projects ORDER BY key")]


def spending_where(db: Database, condition: str, *values: object) -> Spending:
    calls, tokens, dollars = db.execute(
        f"SELECT count(*), total(input_tokens + output_tokens), total(dollars) FROM receipts WHERE {condition}",
        values,
    ).fetchone()
    return Spending(calls, int(tokens), round(dollars, 6))
