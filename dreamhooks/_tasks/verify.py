"""Holds a memory against the code when a change bears on it: keep, correct or archive."""

from collections.abc import Iterator

from dreamhooks._core.change import Change
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._tasks.verification.cases import Checker
from dreamhooks._tasks.verification.request import (
    BATCH_SIZE,
    MIN_SECONDS,
    check_job,
    settle_without_model,
    work,
)


def plan(view: View) -> Iterator[Job]:
    checker = Checker(view)
    for check in checker.checks():
        key = check.aside_key if checker.branches.is_aside else check.key
        if checker.finished.isdisjoint((key, check.key)):
            settled = settle_without_model(check, checker, view)
            if settled is None and checker.is_untouched(check):
                settled = Change("read", (check.key,), state=checker.checked_state(check.memory, holds=True))
            yield check_job(key, check, checker, settled, {})


TASK = Task(
    "verify",
    "Checks the memories that a change to the code bears on: keeps, corrects or archives them.",
    order=70,
    schedule="0 3 * * *",
    plan=plan,
    work=work,
    batch_size=BATCH_SIZE,
    most_jobs=100,
    min_seconds=MIN_SECONDS,
    in_dream=True,
    renews_proposals=True,
)
