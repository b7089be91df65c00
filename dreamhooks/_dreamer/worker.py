"""One batch of a task's jobs: how they are grouped, how long it gets, and the model that it may ask."""

import time
from dataclasses import dataclass, field

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.change import Change
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._dreamer.budget import BudgetMeter
from dreamhooks._dreamer.context import RunContext
from dreamhooks._dreamer.message_batches import BatchDesk, Interceptor
from dreamhooks._models.asker import Asker
from dreamhooks._models.protocol import Model, T
from dreamhooks._tasks.task import Job, Task

BATCH_SECONDS = 240
# A task with a later step leaves it this much of the budget.
_BUDGET_FOR_STEPS = 0.06


@dataclass
class Outcome:
    batch: list[Job]
    changes: list[Change] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    error: DreamhooksError | None = None


class _NoModel:
    def ask(self, instructions: str, material: str, answer_type: type[T], *, max_output_tokens: int = 0) -> T:
        raise AssertionError("a job that was planned without a model asked for one")


def batch_seconds(seconds_left: float, batches_left: int) -> float:
    """The time that the next batch gets.

    An equal share would starve every batch of a large backlog, so each gets enough and fewer run.
    """
    return min(seconds_left, max(BATCH_SECONDS, seconds_left / batches_left))


class BatchWorker:
    def __init__(self, context: RunContext, task: Task, deadline: float) -> None:
        self._context = context
        self._task = task
        self._deadline = deadline
        self.desk: BatchDesk | None = None

    def without_model(self, batch: list[Job]) -> Outcome:
        return self._work(batch, _NoModel())

    def with_model(self, batch: list[Job], batches_left: int) -> Outcome:
        context, task, backend = self._context, self._task, self._context.access.backend
        assert backend is not None
        settings = context.settings
        models = [
            settings.of_task(task.name, "model") or settings["model"] or backend.default_model,
            *settings["fallback_models"],
        ]
        seconds = batch_seconds(self._deadline - time.monotonic(), batches_left)
        intercept = Interceptor(self.desk, settings["batches"] and batch[0].can_wait) if self.desk else None
        asker = Asker(
            backend, self.meter(sole_session(task, batch[0])), models, time.monotonic() + seconds, intercept
        )
        outcome = self._work(batch, asker)
        outcome.dropped, outcome.error = asker.dropped, outcome.error or asker.stopped
        return outcome

    def meter(self, session: str = "") -> BudgetMeter:
        context, task = self._context, self._task
        assert context.access.backend is not None
        share = 1 - _BUDGET_FOR_STEPS if task.steps else 1
        return BudgetMeter(context, task.name, context.access.backend.name, share, session, task.budget_share)

    def _work(self, batch: list[Job], model: Model) -> Outcome:
        outcome = Outcome(batch)
        try:
            with self._context.view() as view:
                for change in self._task.changes(batch, view, model):
                    outcome.changes.append(change)  # one by one, so that a later failure loses no paid work
        except Exception as error:
            outcome.error = as_expected(self._task, error)
        return outcome


def sole_session(task: Task, job: Job) -> str:
    """The one session whose words the job's requests hold, or "" if they may hold any."""
    return job.lane if task.name == "extract" else ""


def in_batches(jobs: list[Job], size: int) -> list[list[Job]]:
    batches: list[list[Job]] = []
    filling: dict[str, list[Job]] = {}
    for job in jobs:
        if job.lane not in filling or len(filling[job.lane]) == size:
            filling[job.lane] = []
            batches.append(filling[job.lane])
        filling[job.lane].append(job)
    return batches


def as_expected(task: Task, error: Exception) -> DreamhooksError:
    """The error as one that the report can show. A bug in one task must not stop the others."""
    if isinstance(error, DreamhooksError):
        return error
    log = log_bug(f"task {task.name}", error)
    return DreamhooksError(f"{task.name} met a bug ({type(error).__name__}).", f"The details are in {log}.")
