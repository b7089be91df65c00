"""A run from start to end: the leases, the intake, the tasks, the report."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial

from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.git import git_problem
from dreamhooks._core.project import Project
from dreamhooks._core.setting_check import require_readable_settings
from dreamhooks._core.settings import Settings
from dreamhooks._dreamer.admission import take_in, unflag_finished_sessions
from dreamhooks._dreamer.context import Progress, RunContext, RunRequest, no_progress, open_run
from dreamhooks._dreamer.erasure_watch import minding_erasures
from dreamhooks._dreamer.finishing import plan_next_run, publish, tidy_store
from dreamhooks._dreamer.intake import INTAKE, withdraw_excluded
from dreamhooks._dreamer.keeping_out import require_on_or_keep_out
from dreamhooks._dreamer.lease import MEMORY, AlreadyRunning, lease
from dreamhooks._dreamer.record import update_record
from dreamhooks._dreamer.report import Report, make_report
from dreamhooks._dreamer.runner import TaskRunner
from dreamhooks._dreamer.schedule import timings
from dreamhooks._models.choice import check_backend_name
from dreamhooks._store.ledger import (
    ASKED_TO_STOP,
    State,
    TaskRun,
    end_run,
    get_run,
    log_task_run,
    mark_interrupted,
    task_runs_of,
)
from dreamhooks._store.notices import mark_said, post_notice, was_said
from dreamhooks._store.redacting import redact_every_store
from dreamhooks._tasks.task import Task, named_tasks, with_steps

LEASE_PATIENCE_SECONDS = 60
_BACKGROUND_PATIENCE_SECONDS = 1800


def run_tasks(
    project: Project, settings: Settings, request: RunRequest, progress: Progress = no_progress
) -> Report:
    return minding_erasures(lambda asked: _run(project, settings, asked, progress), request)


def _run(project: Project, settings: Settings, request: RunRequest, progress: Progress) -> Report:
    require_on_or_keep_out(project)
    require_readable_settings(settings)
    _require_checkout(project)
    check_backend_name(request.backend or settings["backend"])
    if not request.dry_run:
        redact_every_store()
    with open_run(project, settings, request) as context:
        context.progress = partial(_advance, context, progress)
        _report_git_problem(context)
        withdraw_excluded(context)
        try:
            _work_under_leases(context)
            end_run(context.db, context.run, *_conclusion(context))
        except KeyboardInterrupt:
            end_run(context.db, context.run, "interrupted")
        backend = context.access.backend
        report = make_report(context.db, project, context.run, dry_run=request.dry_run)
        report = replace(report, backend=backend.name, payer=backend.payer) if backend else report
        if not request.dry_run:
            tidy_store(context)
            plan_next_run(context)
            publish(context, report)
    return report


def _advance(context: RunContext, progress: Progress, label: str, done: int, total: int) -> None:
    _heed_stop(context)
    progress(label, done, total)


def _heed_stop(context: RunContext) -> None:
    """The dashboard's Stop ends a run as Ctrl-C does."""
    if (run := get_run(context.db, context.run)) and run.problem == ASKED_TO_STOP:
        raise KeyboardInterrupt


def _require_checkout(project: Project) -> None:
    """Raises unless the project has a checkout.

    Without the code, every memory of it would be taken for outdated.
    """
    if not project.is_checkout:
        raise DreamhooksError(
            f"{project.root} holds a repository but none of its files.", "Run this in one of its worktrees."
        )


def _report_git_problem(context: RunContext) -> None:
    project = context.project
    if problem := git_problem(project.root):
        context.remark(INTAKE, "skipped", problem)
        if context.request.detached and not context.request.dry_run and not was_said(project, "git", problem):
            post_notice(project, "git", problem)
            mark_said(project, "git", problem)


def _work_under_leases(context: RunContext) -> None:
    """Works each task while holding its lease.

    Whatever is free goes first, so that documents and notes never wait for the memory tasks.
    """
    request = context.request
    tasks = with_steps(named_tasks() if request.scheduled else request.tasks)
    names = list(dict.fromkeys(task.lease for task in tasks))
    for patience in (0, _BACKGROUND_PATIENCE_SECONDS if request.detached else LEASE_PATIENCE_SECONDS):
        for name in list(names):
            try:
                with _lease(context, name, patience):
                    names.remove(name)
                    _work(context, name)
            except AlreadyRunning as error:
                if patience:
                    context.failures.append("" if request.detached else str(error))
                    _skip(context, [task for task in request.tasks if task.lease == name], str(error))


def _lease(context: RunContext, name: str, patience: float) -> AbstractContextManager[None]:
    request = context.request
    return (
        nullcontext()
        if request.dry_run
        else lease(context.project, patience, name, by_hand=not request.detached)
    )


def _work(context: RunContext, lease_name: str) -> None:
    urgent: set[str] = set()
    if lease_name == MEMORY:
        mark_interrupted(context.db, context.run)
        urgent = take_in(context)
        update_record(context)
    tasks = _due_tasks(context, urgent) if context.request.scheduled else context.request.tasks
    for task in with_steps(tasks):
        if task.lease == lease_name:
            _heed_stop(context)
            result = TaskRunner(context, task).run()
            if task.name == "retrospective" and result.state == "done":
                unflag_finished_sessions(context)


def _due_tasks(context: RunContext, urgent: set[str]) -> list[Task]:
    moment = now()
    return [
        timing.task
        for timing in timings(context.db, context.settings, moment)
        if timing.is_ready(moment) or (timing.schedule and timing.task.name in urgent)
    ]


def _skip(context: RunContext, tasks: list[Task], reason: str) -> None:
    for task in tasks:
        log_task_run(context.db, TaskRun(context.run, task.name, "skipped", now(), 0, 0, reason))


def _conclusion(context: RunContext) -> tuple[State, str]:
    problem = str(next(filter(None, [context.access.failure, *context.failures]), ""))
    states = {task.state for task in task_runs_of(context.db, context.run)}
    if context.access.failure or "failed" in states:
        return "failed", problem
    return "done" if states <= {"done"} else "skipped" if states == {"skipped"} else "partial", problem
