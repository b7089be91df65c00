"""When each task is due. It follows from the task's last success, so no caller can push it back."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from cronsim import CronSim, CronSimError

from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.paths import settings_file
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._store.database import Database
from dreamhooks._store.jobs import finished_keys
from dreamhooks._store.ledger import TaskRun, latest_task_runs
from dreamhooks._tasks.task import Checkout, Options, Task, View, find_task, named_tasks

RETRY_SECONDS = 3600
_CRON_REMEDY = 'Write five fields, like "0 3 * * *" for 03:00 daily, or "" to turn the task off.'


@dataclass(frozen=True)
class Timing:
    task: Task
    schedule: str  # "" when it is off or cannot be read
    last: TaskRun | None
    last_success: float | None
    due_at: float  # in the past when it is due

    def is_ready(self, now: float) -> bool:
        """Whether it is due, and not within the pause after a failure."""
        has_just_failed = (
            self.last and self.last.state == "failed" and 0 <= now - self.last.started_at < RETRY_SECONDS
        )
        return self.due_at <= now and not has_just_failed


def check_cron(key: str, expression: str) -> None:
    if not expression.strip():
        return
    try:
        if len(expression.split()) != 5:
            raise CronSimError("It does not have five fields")
        next(CronSim(expression, datetime(2026, 1, 1)))
    except (CronSimError, StopIteration) as error:
        raise UsageError(
            f"{key} is {expression[:80]!r}: {str(error).lower() or 'it never fires'}.", _CRON_REMEDY
        ) from error


def next_instant(expression: str, after: float) -> float:
    """The schedule's next instant, in local time.

    An hour that the clocks skip fires after the jump, and one that they repeat fires once.
    """
    instants = (moment.timestamp() for moment in CronSim(expression, datetime.fromtimestamp(after)))
    return next((instant for instant in instants if instant > after), math.inf)


def schedule_problems(settings: Settings) -> dict[str, str]:
    """What only the tasks can tell about the settings: unknown names and wrong cron expressions."""
    problems = {}
    for key, value in settings.chosen.items():
        try:
            if key.startswith("tasks."):
                find_task(key.split(".")[1])
            if key.endswith(".schedule"):
                check_cron(key, value)
        except UsageError as error:
            problems[key] = f"{settings_file()}: {error}"
    return problems


def timings(db: Database, settings: Settings, now: float) -> list[Timing]:
    faulty = schedule_problems(settings) | settings.problems
    latest, successes = latest_task_runs(db), latest_task_runs(db, state="done")
    found = []
    for task in named_tasks():
        schedule = "" if f"tasks.{task.name}.schedule" in faulty else task.schedule_in(settings)
        success = successes[task.name].started_at if task.name in successes else None
        if not schedule:
            due_at = math.inf
        elif success is None or success > now + RETRY_SECONDS:  # the clock has jumped back
            due_at = now
        else:
            due_at = next_instant(schedule, success)
        last = latest.get(task.name)
        # What a run left over does not wait for the next instant.
        if schedule and last and (last.waiting or _owes_a_step(task, last, latest)):
            due_at = min(due_at, last.started_at, now)
        found.append(Timing(task, schedule, last, success, due_at))
    return found


def _owes_a_step(task: Task, last: TaskRun, latest: dict[str, TaskRun]) -> bool:
    """Whether one of the task's steps is unfinished.

    A step has no schedule, so it only goes on when its task runs again.
    """
    steps = (latest.get(name) for name in task.steps)
    return any(step is None or step.run < last.run or step.waiting for step in steps)


def next_look(all_timings: list[Timing], now: float) -> float:
    """When to look for due work again.

    Work that is due but could not be done is looked at again within the hour.
    """
    return min((t.due_at if t.due_at > now else now + RETRY_SECONDS for t in all_timings), default=math.inf)


def waiting_jobs(
    db: Database, project: Project, settings: Settings, now: float, problems: list[str]
) -> Counter[str]:
    """The number of waiting jobs by task, as far as the transcripts have been read.

    One that cannot plan adds to `problems` instead.
    """
    view = View(project, settings, db, now, Options(), Checkout(project, settings))
    waiting = Counter[str]()
    for task in named_tasks():
        try:
            keys = {job.key for job in task.plan(view) if job.counts}
            waiting[task.name] = len(keys - finished_keys(db, task.name))
        except DreamhooksError as error:
            problems.append(str(error))
    return waiting
