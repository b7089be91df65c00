"""Works through one task's jobs: skips finished keys, batches the rest and commits each batch."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dreamhooks._actions.actor import Actor
from dreamhooks._actions.reviewing import fit_proposal
from dreamhooks._actions.submit import OpenRun, submit
from dreamhooks._core.clock import now, utc_date
from dreamhooks._core.errors import DreamhooksError, StoreError
from dreamhooks._core.files import stop_if_erased
from dreamhooks._core.plurals import counted
from dreamhooks._dreamer.budget import OverBudget
from dreamhooks._dreamer.changed_settings import SettingsChanged, change_of_mind
from dreamhooks._dreamer.context import RunContext
from dreamhooks._dreamer.destination import find_destination
from dreamhooks._dreamer.lease import is_wanted
from dreamhooks._dreamer.message_batches import Deferred, open_desk
from dreamhooks._dreamer.model_access import OUT_OF_TIME
from dreamhooks._dreamer.payer import change_of_payer
from dreamhooks._dreamer.route_check import WrongRoute
from dreamhooks._dreamer.worker import BatchWorker, Outcome, as_expected, in_batches, sole_session
from dreamhooks._models.protocol import ModelError, TimedOut, Unavailable, Unreachable
from dreamhooks._store.database import explaining_errors, transaction
from dreamhooks._store.fitting import Outdated
from dreamhooks._store.jobs import fail_jobs, failed_attempts, finished_keys, set_aside_keys
from dreamhooks._store.ledger import State, TaskRun, log_task_run
from dreamhooks._store.proposals import decide_proposal, list_proposals
from dreamhooks._store.routes import save_usual_route
from dreamhooks._tasks.task import Job, Task

MOST_CALLS_AT_ONCE = 4
# A refusal comes back sooner than this, so no second call has left by then.
STAGGER_SECONDS = 2.5
BREAKER_ERRORS = 3
_PLAIN_BATCH = 200
# A task with a later step leaves it this much of the time.
_TIME_FOR_STEPS = 0.2

GAVE_WAY = "It gave way to a run by hand."


@dataclass
class Tally:
    task: Task
    started_at: float = field(default_factory=now)
    jobs: list[Job] = field(default_factory=list)  # those that count
    finished_keys: set[str] = field(default_factory=set)

    @property
    def finished(self) -> list[Job]:
        return [job for job in self.jobs if job.key in self.finished_keys]

    def result(self, run: int, error: str, obstacle: str) -> TaskRun:
        finished = self.finished
        waiting = len(self.jobs) - len(finished)
        state: State = "done"
        if waiting or error:
            state = "partial" if finished else "failed" if error else "skipped"
        covered = counted(len(finished), self.task.unit) if finished else ""
        if dates := [utc_date(job.at) for job in finished if job.at]:
            covered += f", {min(dates)} to {max(dates)}"
        reason = "" if state == "done" else error or obstacle or "It was interrupted."
        return TaskRun(run, self.task.name, state, self.started_at, len(finished), waiting, reason, covered)


class TaskRunner:
    def __init__(self, context: RunContext, task: Task) -> None:
        self._context = context
        self._task = task
        run_left = (context.request.deadline - time.monotonic()) * (1 - _TIME_FOR_STEPS if task.steps else 1)
        self._deadline = time.monotonic() + min(
            run_left, 60 * context.settings.of_task(task.name, "timeout_minutes")
        )
        self._worker = BatchWorker(context, task, self._deadline)
        self._tally = Tally(task)
        self._set_aside = set_aside_keys(context.db, task.name)
        self._held_lanes: set[str] = set()
        self._obstacle = ""  # why the rest was not tried
        self._error = ""
        self._has_answered = False
        self._deferral = ""

    def run(self) -> TaskRun:
        try:
            with explaining_errors(self._context.db):
                self._work_all(self._plan())
        except StoreError:
            raise
        except Exception as error:
            if isinstance(error, ModelError) and error.stops_run:  # from a Message Batch
                self._context.access.stop(error)
            self._error = str(as_expected(self._task, error))
        finally:
            result = self._tally.result(self._context.run, self._error, self._deferral or self._obstacle)
            self._context.failures.append(self._error)
            log_task_run(self._context.db, result)
        return result

    def _plan(self) -> list[Job]:
        context, task = self._context, self._task
        if task.renews_proposals:
            retire_outdated_proposals(context, task.name)
        done = finished_keys(context.db, task.name)
        with context.view() as view:
            jobs = list({job.key: job for job in task.plan(view) if job.key not in done}.values())
        if context.request.scheduled:
            if skipped := sum(job.key in self._set_aside for job in jobs):
                remark = f"{counted(skipped, task.unit)} kept failing; a run by hand tries again."
                context.remark(task.name, "set aside", remark)
            jobs = [job for job in jobs if not job.is_remark and job.key not in self._set_aside]
        self._tally.jobs = [job for job in jobs if job.counts]
        # What has failed before goes last, with its lane, so that it cannot trip the breaker ahead of the rest.
        attempts = failed_attempts(context.db, task.name)
        by_lane = {job.lane or job.key: attempts[job.key] for job in jobs if job.key in attempts}
        return sorted(jobs, key=lambda job: (not job.is_remark, by_lane.get(job.lane or job.key, 0)))

    def _work_all(self, jobs: list[Job]) -> None:
        plain = [job for job in jobs if not job.needs_model]
        for start in range(0, len(plain), _PLAIN_BATCH):
            if time.monotonic() > self._deadline:
                self._obstacle = OUT_OF_TIME
                return
            self._commit(self._worker.without_model(plain[start : start + _PLAIN_BATCH]))
        asking = [job for job in jobs if job.needs_model]
        if asking and self._context.request.dry_run:
            self._foretell_objection()
        if asking and not self._is_blocked():
            self._ask_by_route(asking)
        if not self._obstacle and len(asking) > (self._task.most_jobs or math.inf):
            self._obstacle = f"One run takes at most {self._task.most_jobs}."

    def _ask_by_route(self, jobs: list[Job]) -> None:
        """Holds back the jobs whose sessions may not go to this back end.

        The meter would refuse the others too. Held back here, they do not stop those that may go.
        """
        context, task = self._context, self._task
        sessions = {sole_session(task, job) for job in jobs}
        held = {each: why for each in sessions if (why := context.routes.objection(context.db, each))}
        if going := [job for job in jobs if sole_session(task, job) not in held]:
            with self._batch_desk(any(job.can_wait for job in going)):
                self._ask_all(in_batches(going[: task.most_jobs], task.batch_size))
        if held:
            self._is_the_jobs_fault(context.routes.objection(context.db) or next(iter(held.values())))

    def _foretell_objection(self) -> None:
        context = self._context
        found = find_destination(context.project, context.settings, context.request.backend, context.db)
        self._obstacle = self._obstacle or found.objection

    @contextmanager
    def _batch_desk(self, is_needed: bool) -> Iterator[None]:
        backend = self._context.access.backend
        desk = open_desk(self._context.db, backend, self._worker.meter()) if backend and is_needed else None
        self._worker.desk = desk
        if desk:
            desk.collect()
        yield
        if desk and (reason := change_of_mind(self._context)):
            desk.withdraw()
            self._deferral, self._obstacle = "", reason
        if desk:
            desk.send()

    def _ask_all(self, queue: list[list[Job]]) -> None:
        running: dict[Future[Outcome], str] = {}
        backend = self._context.access.backend
        # A local server would queue the calls, and their time would run out in the queue.
        may_overlap = self._task.parallel and not (backend and backend.is_local)
        with ThreadPoolExecutor(MOST_CALLS_AT_ONCE) as pool:
            try:
                while True:
                    stop_if_erased()  # also ends the calls in flight
                    self._report_progress()
                    width = MOST_CALLS_AT_ONCE if may_overlap and self._has_answered else 1
                    batch = self._next(queue, set(running.values())) if len(running) < width else None
                    if batch:
                        running[pool.submit(self._worker.with_model, batch, len(queue) + 1)] = batch[0].lane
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
        self._obstacle = self._obstacle or change_of_mind(self._context) or self._lack_of_access()
        return bool(self._obstacle)

    def _lack_of_access(self) -> str:
        access = self._context.access
        access.obstacle()  # chooses the back end
        if error := change_of_payer(self._context):
            access.stop(error)
        return access.obstacle()

    def _commit(self, outcome: Outcome) -> None:
        context, name = self._context, self._task.name
        review = context.settings["review_everything"]
        # The store is a copy in a dry run, but the files are real.
        changes = [
            replace(c, needs_approval=True) if c.files and context.request.dry_run else c
            for c in outcome.changes
        ]
        finished = self._tally.finished_keys
        submitted = submit(
            context.project, changes, Actor("task", name), OpenRun(context.db, context.run, review)
        )
        finished.update(
            key for each in submitted.outcomes if each.action != "refuted" for key in each.change.jobs
        )
        left = [job for job in outcome.batch if job.key not in finished and job.counts]
        self._held_lanes |= {job.lane for job in left if job.key not in self._set_aside}
        with transaction(context.db):
            for problem in outcome.dropped:
                context.remark(name, "answered", f"part of the answer was invalid: {problem}", "refuted")
            if self._is_the_jobs_fault(outcome.error) and left:
                why = str(
                    outcome.error or f"No usable answer came for {counted(len(left), self._task.unit)}."
                )
                fail_jobs(context.db, name, (job.key for job in left), why)
                self._error = why
            elif isinstance(outcome.error, Unavailable) and not isinstance(outcome.error, Unreachable):
                # The server may choke on this input alone. One mark sends it to the back, and sets nothing aside.
                marked = failed_attempts(context.db, name)
                fail_jobs(context.db, name, (job.key for job in left if job.key not in marked), self._error)
        if outcome.batch[0].needs_model:
            self._after_call(outcome.error)
        self._report_progress()

    def _is_the_jobs_fault(self, error: DreamhooksError | None) -> bool:
        if isinstance(error, Deferred):
            self._deferral = str(error)
        elif isinstance(error, OverBudget | SettingsChanged):
            self._obstacle = str(error)
        elif isinstance(error, TimedOut) and self._deadline - time.monotonic() < 1:
            self._obstacle = OUT_OF_TIME
            # It had all of the task's time. Forgiven, it would be paid for again in every scheduled run.
            return self._context.request.scheduled and not self._has_answered
        elif isinstance(error, WrongRoute):
            self._context.access.stop(error)
            self._obstacle = str(error)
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
                if context.routes.route:
                    save_usual_route(context.project, context.routes.route)
            self._has_answered = True
        elif not (self._obstacle or context.access.failure or isinstance(error, Deferred)):
            errors.append(str(error))
            if errors[-BREAKER_ERRORS:] == [str(error)] * BREAKER_ERRORS:
                tripped = f"Circuit breaker: {BREAKER_ERRORS} identical errors in a row. {error.problem}"
                context.access.stop(DreamhooksError(tripped, error.remedy))
                log_task_run(
                    context.db, TaskRun(context.run, "circuit-breaker", "failed", now(), 0, 0, tripped)
                )

    def _report_progress(self) -> None:
        self._context.progress(self._task.name, len(self._tally.finished), len(self._tally.jobs))


def retire_outdated_proposals(context: RunContext, task: str) -> None:
    """Retires the proposals that no longer apply. No run decides them, so no undo reopens them."""
    with transaction(context.db):
        for proposal in list_proposals(context.db):
            if proposal.task != task:
                continue
            try:
                fit_proposal(context.db, proposal.change)
            except Outdated as error:
                decide_proposal(context.db, proposal.number, "outdated", None)
                context.remark(task, "retired", f"Proposal {proposal.number} is retired: {error.problem}")
            except DreamhooksError:
                continue  # a file that cannot be read or written today may be as it was
