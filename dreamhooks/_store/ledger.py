"""The history: every run, what each task did in it, and every change with its outcome."""

import json
from dataclasses import astuple, dataclass
from typing import Literal

from dreamhooks._core.change import Change
from dreamhooks._core.clock import now
from dreamhooks._store.database import Database

State = Literal["running", "done", "partial", "skipped", "failed", "interrupted"]
Outcome = Literal["applied", "proposed", "refuted", "noted"]
ASKED_TO_STOP = "You asked it to stop."


@dataclass(frozen=True)
class Run:
    id: int
    trigger: str  # the command, or "schedule"
    state: State
    started_at: float
    ended_at: float | None
    problem: str
    undone_by: int | None


@dataclass(frozen=True)
class TaskRun:
    run: int
    task: str
    state: State
    started_at: float
    finished: int  # jobs
    waiting: int
    reason: str = ""  # why it is not done
    covered: str = ""  # the finished jobs in words


@dataclass(frozen=True)
class LedgerEntry:
    run: int
    task: str
    outcome: Outcome
    why: str  # a refutation's cause, or a proposal's number
    change: Change


def start_run(db: Database, trigger: str, state: State = "running") -> int:
    started = now()
    cursor = db.execute(
        "INSERT INTO runs (trigger, state, started_at, ended_at) VALUES (?, ?, ?, ?)",
        (trigger, state, started, None if state == "running" else started),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def end_run(db: Database, run: int, state: State, problem: str = "") -> None:
    db.execute(
        "UPDATE runs SET state = ?, ended_at = ?, problem = ? WHERE id = ?", (state, now(), problem, run)
    )


def ask_to_stop(db: Database) -> int:
    """Asks the runs under way to stop, in whichever process they are, and returns how many there are."""
    return db.execute("UPDATE runs SET problem = ? WHERE state = 'running'", (ASKED_TO_STOP,)).rowcount


def mark_interrupted(db: Database, before: int) -> None:
    """Marks the runs that were cut off, for whoever holds the lease.

    A run that is only waiting for it saves its true state when it ends.
    """
    db.execute("UPDATE runs SET state = 'interrupted' WHERE state = 'running' AND id < ?", (before,))


def prune_idle_runs(db: Database, before: int) -> None:
    """Removes idle runs.

    Scheduled runs that found nothing to do are kept only while they hold a task's latest state.
    """
    idle = db.execute(
        """SELECT id FROM runs WHERE trigger = 'schedule' AND id < ? AND ended_at IS NOT NULL AND problem = ''
           AND NOT EXISTS (SELECT 1 FROM changes WHERE run = runs.id)
           AND id NOT IN (SELECT run FROM task_runs WHERE finished)
           AND id NOT IN (SELECT max(run) FROM task_runs GROUP BY task, state)""",
        (before,),
    ).fetchall()
    db.executemany("DELETE FROM task_runs WHERE run = ?", idle)
    db.executemany("DELETE FROM runs WHERE id = ?", idle)


def get_run(db: Database, run: int) -> Run | None:
    row = db.execute("SELECT * FROM runs WHERE id = ?", (min(run, 2**62),)).fetchone()
    return Run(*row) if row else None


def list_runs(db: Database, limit: int = -1) -> list[Run]:
    """The runs, newest first."""
    return [Run(*row) for row in db.execute("SELECT * FROM runs ORDER BY id DESC LIMIT ?", (limit,))]


def log_task_run(db: Database, task_run: TaskRun) -> None:
    db.execute("INSERT OR REPLACE INTO task_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", astuple(task_run))


def task_runs_of(db: Database, run: int) -> list[TaskRun]:
    return [
        TaskRun(*row) for row in db.execute("SELECT * FROM task_runs WHERE run = ? ORDER BY rowid", (run,))
    ]


def latest_task_runs(db: Database, *, state: State | None = None) -> dict[str, TaskRun]:
    """Where each task stands. What `audit` or `guard add` asked for is no upkeep: no later run goes on with it."""
    rows = db.execute(
        """SELECT max(run), task, state, started_at, finished, waiting, reason, covered FROM task_runs
           WHERE (?1 IS NULL OR state = ?1) AND run NOT IN (SELECT id FROM runs WHERE trigger IN ('audit', 'guard'))
           GROUP BY task""",
        (state,),
    )
    return {row["task"]: TaskRun(*row) for row in rows}


def log_change(db: Database, entry: LedgerEntry) -> None:
    cursor = db.execute(
        "INSERT INTO changes (run, task, outcome, why, body) VALUES (?, ?, ?, ?, ?)",
        (entry.run, entry.task, entry.outcome, entry.why, json.dumps(entry.change.as_dict())),
    )
    if entry.outcome == "applied":
        revisions = [(edit.memory.id, cursor.lastrowid) for edit in entry.change.edits]
        db.executemany("INSERT OR IGNORE INTO revisions VALUES (?, ?)", revisions)


def entries_of(db: Database, run: int) -> list[LedgerEntry]:
    return _entries(db, "run = ?", run)


def history_of(db: Database, memory_id: str) -> list[LedgerEntry]:
    return _entries(db, "id IN (SELECT change FROM revisions WHERE memory = ?)", memory_id)


def refutations_by_week(db: Database) -> list[tuple[str, int, int]]:
    """Each week's Monday, how many changes the gate checked a quote of or refuted, and how many it refuted."""
    rows = db.execute(
        """SELECT date(started_at, 'unixepoch', 'weekday 0', '-6 days'), count(*), sum(outcome = 'refuted')
           FROM changes JOIN runs ON runs.id = run
           WHERE (outcome = 'refuted' OR json_array_length(body, '$.citations')) AND trigger NOT LIKE 'apply%'
           GROUP BY 1 ORDER BY 1"""
    )
    return [tuple(row) for row in rows]


def _entries(db: Database, condition: str, value: object) -> list[LedgerEntry]:
    rows = db.execute(
        f"SELECT run, task, outcome, why, body FROM changes WHERE {condition} ORDER BY id", (value,)
    )
    return [
        LedgerEntry(run, task, outcome, why, Change.from_dict(json.loads(body)))
        for run, task, outcome, why, body in rows
    ]
