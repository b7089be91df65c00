"""Verifies every mapped memory, changed or not, in a cycle that takes as many runs as it needs."""

from collections.abc import Iterator

from dreamhooks._core.clock import DAY
from dreamhooks._store.jobs import set_aside_keys, task_state
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._tasks.verification.cases import Check, Checker
from dreamhooks._tasks.verification.request import (
    BATCH_SIZE,
    MIN_SECONDS,
    check_job,
    settle_without_model,
    work,
)

# Just under the default schedule's week.
REST_SECONDS = 6 * DAY


def plan(view: View) -> Iterator[Job]:
    checker, state = Checker(view), task_state(view.db, TASK.name)
    pool = [check for check in checker.checks() if not _was_ruled_on(check, checker)]
    cycle, opened_at = int(state.get("cycle", 0)), float(state.get("opened", 0))
    left = [
        check
        for check in pool
        if check.memory.created_at <= opened_at and _key(cycle, check) not in checker.finished
    ]
    is_drained = {_key(cycle, check) for check in left} <= set_aside_keys(view.db, TASK.name)
    has_rested = abs(view.now - float(state.get("worked", 0))) >= REST_SECONDS  # the clock may jump back
    if is_drained and (has_rested or view.options.force):
        cycle, opened_at, left = cycle + 1, view.now, pool
    progress = {"cycle": str(cycle), "opened": repr(opened_at), "worked": repr(view.now)}
    for check in left:
        settled = settle_without_model(check, checker, view)
        yield check_job(_key(cycle, check), check, checker, settled, progress)


def _was_ruled_on(check: Check, checker: Checker) -> bool:
    """Whether the memory needs no new verdict.

    Asking again would redo what the user undid, or give a side branch a second version.
    """
    is_stale_aside = bool(check.problem) and checker.branches.is_aside
    return check.changed_key in checker.finished or (is_stale_aside and check.aside_key in checker.finished)


def _key(cycle: int, check: Check) -> str:
    return f"cycle {cycle} {check.memory.id}"


TASK = Task(
    "verify-broad",
    "Checks every memory that the code backs, whether or not its files have changed.",
    order=75,
    schedule="0 4 * * 0",
    plan=plan,
    work=work,
    batch_size=BATCH_SIZE,
    most_jobs=200,
    min_seconds=MIN_SECONDS,
    budget_share=0.1,
    renews_proposals=True,
)
