"""Which jobs are finished or keep failing, and the state that tasks keep for themselves."""

from collections.abc import Iterable, Mapping

from dreamhooks._store.database import Database

# A job that has failed this often no longer holds up others, and is tried again only by hand.
SET_ASIDE_AFTER = 3


def finished_keys(db: Database, task: str) -> set[str]:
    return {key for (key,) in db.execute("SELECT key FROM finished_jobs WHERE task = ?", (task,))}


def finish_jobs(db: Database, task: str, keys: Iterable[str]) -> None:
    rows = [(task, key) for key in keys]
    db.executemany("INSERT OR IGNORE INTO finished_jobs VALUES (?, ?)", rows)
    db.executemany("DELETE FROM failed_jobs WHERE task = ? AND key = ?", rows)


def reopen_jobs(db: Database, task: str, keys: Iterable[str]) -> None:
    db.executemany("DELETE FROM finished_jobs WHERE task = ? AND key = ?", [(task, key) for key in keys])


def fail_jobs(db: Database, task: str, keys: Iterable[str], error: str) -> None:
    db.executemany(
        """INSERT INTO failed_jobs VALUES (?, ?, 1, ?)
           ON CONFLICT (task, key) DO UPDATE SET attempts = attempts + 1, error = excluded.error""",
        [(task, key, error) for key in keys],
    )


def failed_attempts(db: Database, task: str) -> dict[str, int]:
    return dict(db.execute("SELECT key, attempts FROM failed_jobs WHERE task = ?", (task,)).fetchall())


def set_aside_keys(db: Database, task: str) -> set[str]:
    rows = db.execute("SELECT key FROM failed_jobs WHERE task = ? AND attempts >= ?", (task, SET_ASIDE_AFTER))
    return {key for (key,) in rows}


def task_state(db: Database, task: str) -> dict[str, str]:
    return dict(db.execute("SELECT key, value FROM task_state WHERE task = ?", (task,)).fetchall())


def save_task_state(db: Database, task: str, state: Mapping[str, str]) -> None:
    """Saves a task's state. An empty value removes its key."""
    for key, value in state.items():
        if value:
            db.execute("INSERT OR REPLACE INTO task_state VALUES (?, ?, ?)", (task, key, value))
        else:
            db.execute("DELETE FROM task_state WHERE task = ? AND key = ?", (task, key))


def forget_progress(db: Database) -> int:
    """Returns how many jobs had been finished."""
    db.execute("DELETE FROM failed_jobs")
    db.execute("DELETE FROM task_state")
    return db.execute("DELETE FROM finished_jobs").rowcount
