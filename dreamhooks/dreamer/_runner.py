"""Works through one task's jobs: skips finished keys, batches the rest and commits each batch."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dreamhooks.core._bug_log import log_bug
from dreamhooks.core._change import Change
from dreamhooks.core._clock import now, utc_date
from dreamhooks.core._errors import DreamhooksError, StoreError
from dreamhooks.core._wording import counted
from dreamhooks.dreamer._batch_desk import BatchDesk, Counter, Deferred, open_desk
from dreamhooks.dreamer._budget import BudgetMeter, OverBudget
from dreamhooks.dreamer._commit import commit_changes
from dreamhooks.dreamer._context import RunContext
from dreamhooks.dreamer._lease import is_wanted
from dreamhooks.models._asker import Asker
from dreamhooks.models._protocol import Model, ModelError, T, TimedOut
from dreamhooks.store._database import transaction
from dreamhooks.store._ledger import State, TaskRun, record_task_run
from dreamhooks.store._progress import fail_jobs, finished_keys, set_aside_keys
from dreamhooks.tasks._task import Job, Task

MOST_CALLS_AT_ONCE = 4
# A refusal comes back sooner than this, so no second call has left by then.
STAGGER_SECONDS = 2.5
BATCH_SECONDS = 240
BREAKER_ERRORS = 3
_PLAIN_BATCH = 200
# A task with a later step leaves it this much of the time and of the budget.
_TIME_FOR_STEPS, _BUDGET_FOR_STEPS = 0.2, 0.06

OUT_OF_TIME = "Time ran out."
GAVE_WAY = "It gave way to a run by hand."


@dataclass
class _Outcome:
    batch: list[Job]
    changes: list[Change] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    error: DreamhooksError | None = None


class _NoModel:
    def ask(self, instructions: str, material: str, answer_type: type[T], *, max_output_tokens: int = 0) -> T:
        raise AssertionError("a job that was planned without a model asked for one")


def batch_seconds(seconds_left: float, batches_left: int) -> float:
    """An equal share would starve every batch of a large backlog, so each gets enough and fewer run."""
    return min(seconds_left, max(BATCH_SECONDS, seconds_left / batches_left))


class TaskRunner:
    def __init__(self, context: RunContext, task: Task) -> None:
        self._context = context
        self._task = task
        self._started_at = now()
        run_left = (context.request.deadline - time.monotonic()) * (1 - _TIME_FOR_STEPS if task.steps else 1)
        self._deadline = time.monotonic() + min(
            run_left, 60 * context.settings.of_task(task.name, "timeout_minutes")
        )
        self._jobs: list[Job] = []
        self._finished: set[str] = set()
        self._set_aside = set_aside_keys(context.db, task.name)
        self._held_lanes: set[str] = set()
        self._obstacle = ""  # why the rest was not tried
        self._error = ""
        self._has_answered = False
        self._desk: BatchDesk | None = None
        self._deferral = ""

    def run(self) -> TaskRun:
        try:
            self._work_all(self._plan())
        except StoreError:
            raise
        except Exception as error:
            self._error = str(_expected(self._task, error))
        finally:
            result = self._result()
            self._context.failures.append(self._error)
            record_task_run(self._context.db, result)
        return result

    def _plan(self) -> list[Job]:
        done = finished_keys(self._context.db, self._task.name)
        with self._context.view() as view:
            self._jobs = list({job.key: job for job in self._task.plan(view) if job.key not in done}.values())
        remarks = [job for job in self._jobs if job.is_remark]
        self._jobs = [job for job in self._jobs if not job.is_remark]
        if not self._context.request.scheduled:
            return remarks + self._jobs
        self._jobs, planned = [job for job in self._jobs if job.key not in self._set_aside], len(self._jobs)
        if skipped := planned - len(self._jobs):
            remark = f"{counted(skipped, self._task.unit)} kept failing; a run by hand tries again."
            self._context.note(self._task.name, "set aside", remark)
        return self._jobs

    def _work_all(self, jobs: list[Job]) -> None:
        plain = [job for job in jobs if not job.needs_model]
        for start in range(0, len(plain), _PLAIN_BATCH):
            if time.monotonic() > self._deadline:
                self._obstacle = OUT_OF_TIME
                return
            self._commit(self._work(plain[start : start + _PLAIN_BATCH], _NoModel()))
        asking = [job for job in jobs if job.needs_model]
        if asking and not self._is_blocked():
            with self._batch_desk(any(job.can_wait for job in asking)):
                self._ask_all(_batches(asking[: self._task.most_jobs], self._task.batch_size))
        if not self._obstacle and len(asking) > (self._task.most_jobs or math.inf):
            self._obstacle = f"One run takes at most {self._task.most_jobs}."

    @contextmanager
    def _batch_desk(self, is_needed: bool) -> Iterator[None]:
        backend = self._context.access.backend
        self._desk = open_desk(self._context.db, backend, self._meter()) if backend and is_needed else None
        if self._desk:
            self._desk.collect()
        yield
        if self._desk:
            self._desk.send()

    def _ask_all(self, queue: list[list[Job]]) -> None:
        running: dict[Future[_Outcome], str] = {}
        with ThreadPoolExecutor(MOST_CALLS_AT_ONCE) as pool:
            try:
                while True:
                    self._report_progress()
                    width = MOST_CALLS_AT_ONCE if self._task.parallel and self._has_answered else 1
                    batch = self._next(queue, set(running.values())) if len(running) < width else None
                    if batch:
                        running[pool.submit(self._ask, batch, len(queue) + 1)] = batch[0].lane
                    if not running:
                        return
                    for future in wait(running, STAGGER_SECONDS, FIRST_COMPLETED).done:
                        del running[future]
                        self._commit(future.result())
            except BaseException:
                self._context.access.close()
                raise

    def _next(self, queue: list[list[Job]], busy_lanes: set[str]) -> list[Job] | None:
        for index, batch in enumerate(queue):
            if not batch[0].lane or batch[0].lane not in busy_lanes | self._held_lanes:
                return None if self._is_blocked() else queue.pop(index)
        return None

    def _is_blocked(self) -> bool:
        if not self._obstacle and self._deadline - time.monotonic() < self._task.min_seconds:
            self._obstacle = OUT_OF_TIME
        if (
            not self._obstacle
            and self._context.request.detached
            and is_wanted(self._context.project, self._task.lease)
        ):
            self._obstacle = GAVE_WAY
        self._obstacle = self._obstacle or self._context.access.obstacle()
        return bool(self._obstacle)

    def _ask(self, batch: list[Job], batches_left: int) -> _Outcome:
        context, task, backend = self._context, self._task, self._context.access.backend
        assert backend is not None
        settings = context.settings
        models = [settings.of_task(task.name, "model") or settings["model"] or backend.default_model]
        seconds = batch_seconds(self._deadline - time.monotonic(), batches_left)
        asker = Asker(
            backend, self._meter(), models + settings["fallback_models"], time.monotonic() + seconds
        )
        if self._desk:
            asker.intercept = Counter(self._desk, settings["batches"] and batch[0].can_wait).intercept
        outcome = self._work(batch, asker)
        outcome.dropped, outcome.error = asker.dropped, outcome.error or asker.stopped
        return outcome

    def _meter(self) -> BudgetMeter:
        context, task = self._context, self._task
        assert context.access.backend is not None
        share = 1 - _BUDGET_FOR_STEPS if task.steps else 1
        return BudgetMeter(
            context.project, context.settings, context.run, task.name, context.access.backend.name, share
        )

    def _work(self, batch: list[Job], model: Model) -> _Outcome:
        outcome = _Outcome(batch)
        try:
            with self._context.view() as view:
                for change in self._task.work(batch, view, model):
                    outcome.changes.append(change)  # one by one, so that a later failure loses no paid work
        except Exception as error:
            outcome.error = _expected(self._task, error)
        return outcome

    def _commit(self, outcome: _Outcome) -> None:
        context, name = self._context, self._task.name
        review = context.settings["review_everything"]
        # The store is a copy in a dry run, but the files are real.
        changes = [
            replace(c, needs_approval=True) if c.files and context.request.dry_run else c
            for c in outcome.changes
        ]
        self._finished |= commit_changes(context.db, context.run, name, changes, review=review)
        left = [job for job in outcome.batch if job.key not in self._finished and not job.is_remark]
        self._held_lanes |= {job.lane for job in left if job.key not in self._set_aside}
        with transaction(context.db):
            for problem in outcome.dropped:
                context.note(name, "answered", f"part of the answer was invalid: {problem}", "refuted")
            if self._is_the_jobs_fault(outcome.error) and left:
                why = str(
                    outcome.error or f"No usable answer came for {counted(len(left), self._task.unit)}."
                )
                fail_jobs(context.db, name, (job.key for job in left), why)
                self._error = why
        if outcome.batch[0].needs_model:
            self._after_call(outcome.error)
        self._report_progress()

    def _is_the_jobs_fault(self, error: DreamhooksError | None) -> bool:
        if isinstance(error, Deferred):
            self._deferral = str(error)
        elif isinstance(error, OverBudget):
            self._obstacle = str(error)
        elif isinstance(error, TimedOut) and self._deadline - time.monotonic() < 1:
            self._obstacle = OUT_OF_TIME
        elif isinstance(error, ModelError) and error.stops_run:
            self._context.access.stop(error)
            self._error = self._context.access.obstacle()
        else:
            return True
        return False

    def _after_call(self, error: DreamhooksError | None) -> None:
        context, errors = self._context, self._context.errors_in_a_row
        if error is None:
            errors.clear()
            if not self._has_answered:
                context.access.succeeded()
            self._has_answered = True
        elif not (self._obstacle or context.access.failure or isinstance(error, Deferred)):
            errors.append(str(error))
            if errors[-BREAKER_ERRORS:] == [str(error)] * BREAKER_ERRORS:
                tripped = f"Circuit breaker: {BREAKER_ERRORS} identical errors in a row. {error.problem}"
                context.access.stop(DreamhooksError(tripped, error.remedy))
                record_task_run(
                    context.db, TaskRun(context.run, "circuit-breaker", "failed", now(), 0, 0, tripped)
                )

    def _report_progress(self) -> None:
        self._context.progress(
            self._task.name, sum(job.key in self._finished for job in self._jobs), len(self._jobs)
        )

    def _result(self) -> TaskRun:
        finished = [job for job in self._jobs if job.key in self._finished]
        waiting = len(self._jobs) - len(finished)
        state: State = "done"
        if waiting or self._error:
            state = "partial" if finished else "failed" if self._error else "skipped"
        covered = counted(len(finished), self._task.unit) if finished else ""
        if dates := [utc_date(job.at) for job in finished if job.at]:
            covered += f", {min(dates)} to {max(dates)}"
        reason = (
            ""
            if state == "done"
            else self._error or self._deferral or self._obstacle or "It was interrupted."
        )
        return TaskRun(
            self._context.run,
            self._task.name,
            state,
            self._started_at,
            len(finished),
            waiting,
            reason,
            covered,
        )


def _batches(jobs: list[Job], size: int) -> list[list[Job]]:
    batches: list[list[Job]] = []
    filling: dict[str, list[Job]] = {}
    for job in jobs:
        if job.lane not in filling or len(filling[job.lane]) == size:
            filling[job.lane] = []
            batches.append(filling[job.lane])
        filling[job.lane].append(job)
    return batches


def _expected(task: Task, error: Exception) -> DreamhooksError:
    """A bug in one task must not stop the others."""
    if isinstance(error, DreamhooksError):
        return error
    log = log_bug(f"task {task.name}", error)
    return DreamhooksError(f"{task.name} met a bug ({type(error).__name__}).", f"The details are in {log}.")
