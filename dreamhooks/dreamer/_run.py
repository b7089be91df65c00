"""A run from start to end: the lease, the intake, the tasks, the report."""

import math
import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._files import make_private_dir, replace_file
from dreamhooks.core._project import Project
from dreamhooks.core._settings import Settings
from dreamhooks.dreamer._access import ModelAccess
from dreamhooks.dreamer._backlog import admit_sessions
from dreamhooks.dreamer._context import Progress, RunContext, no_progress
from dreamhooks.dreamer._intake import Intake
from dreamhooks.dreamer._lease import lease
from dreamhooks.dreamer._markdown import as_markdown
from dreamhooks.dreamer._report import Report, make_report, report_path
from dreamhooks.dreamer._runner import TaskRunner
from dreamhooks.models._choice import check_backend_name
from dreamhooks.store._database import open_database
from dreamhooks.store._inbox import Inbox
from dreamhooks.store._ledger import State, TaskRun, end_run, mark_interrupted, start_run
from dreamhooks.store._location import store_path
from dreamhooks.store._notices import post_notice, withdraw_notice
from dreamhooks.store._schema import MIGRATIONS, open_store
from dreamhooks.store._user import open_user_store, register_project
from dreamhooks.tasks._task import Checkout, Options, Task, with_steps

LEASE_PATIENCE_SECONDS = 60
DRY_RUN = "A dry run calls no model."


@dataclass(frozen=True)
class RunRequest:
    trigger: str
    tasks: Sequence[Task]
    backend: str = ""  # instead of the setting
    options: Options = field(default_factory=Options)
    transcripts: list[str] | None = None  # instead of the sweep
    include_headless: bool = False
    limit: int | None = None
    backlog: bool = False
    dry_run: bool = False
    retry: bool = False
    detached: bool = False  # nobody reads its output, so it leaves a digest
    deadline: float = math.inf  # on the clock of time.monotonic()


def run_tasks(
    project: Project, settings: Settings, request: RunRequest, progress: Progress = no_progress
) -> Report:
    _require_readable_limits(settings)
    check_backend_name(request.backend or settings["backend"])
    with (
        nullcontext() if request.dry_run else lease(project, LEASE_PATIENCE_SECONDS),
        open_run(project, settings, request) as context,
    ):
        context.progress = progress
        try:
            _take_in(context, request)
            results = [TaskRunner(context, task).run() for task in with_steps(request.tasks)]
            end_run(context.db, context.run, *_conclusion(context, results))
        except KeyboardInterrupt:
            end_run(context.db, context.run, "interrupted")
        backend = context.access.backend
        report = make_report(context.db, project, context.run, dry_run=request.dry_run)
        report = replace(report, backend=backend.name, payer=backend.payer) if backend else report
    if not request.dry_run:
        _publish(project, report, request)
    return report


@contextmanager
def open_run(project: Project, settings: Settings, request: RunRequest) -> Iterator[RunContext]:
    """A dry run does everything to a copy of the store."""
    name, withheld = request.backend or settings["backend"], DRY_RUN if request.dry_run else ""
    with (
        _copy_of_store(project) if request.dry_run else nullcontext(store_path(project)) as path,
        open_database(path, MIGRATIONS, write=True) as db,
        closing(ModelAccess(name, settings, withheld=withheld, retry=request.retry)) as access,
    ):
        mark_interrupted(db)
        run = start_run(db, request.trigger)
        checkout = Checkout(project, settings)
        yield RunContext(
            project,
            settings,
            path,
            db,
            run,
            access,
            checkout,
            request.options,
            request.deadline,
            dry_run=request.dry_run,
        )


def _require_readable_limits(settings: Settings) -> None:
    """Going on with the defaults could spend more than the user allowed."""
    for key, problem in settings.problems.items():
        if key in ("", "backend") or key.startswith("budget"):
            raise DreamhooksError(problem, "Nothing runs until that is mended.")


def _take_in(context: RunContext, request: RunRequest) -> None:
    intake = Intake(context, include_headless=request.include_headless)
    if request.transcripts is None:
        inbox = Inbox(context.project)
        if intake.sweep(inbox) and not request.dry_run:
            inbox.clear()
    else:
        context.options = replace(context.options, only_sessions=intake.take(request.transcripts))
    options = context.options
    if not any(task.name == "extract" for task in request.tasks):
        options = replace(options, force=False)
    limit = request.limit or (sys.maxsize if request.backlog else context.settings["dream.sessions"])
    asked_for = bool(request.backlog or request.limit or options.session or options.since)
    admit_sessions(context.db, options, limit, from_backlog=asked_for)


def _conclusion(context: RunContext, results: list[TaskRun]) -> tuple[State, str]:
    failures = [context.access.failure, *context.failures]
    problem = str(next(filter(None, failures), ""))
    if context.access.failure or any(result.state == "failed" for result in results):
        return "failed", problem
    return "partial" if any(result.state != "done" for result in results) else "done", problem


def _publish(project: Project, report: Report, request: RunRequest) -> None:
    with open_user_store(write=True) as db:
        register_project(db, project)
    replace_file(
        report_path(project, report.run.id), as_markdown(report).encode("utf-8", "replace"), durable=False
    )
    if report.run.problem:
        post_notice(project, "failure", f"The last dream stopped. {report.run.problem}")
    elif report.spent.calls:
        withdraw_notice(project, "failure")
    if request.detached and (digest := report.digest()):
        post_notice(project, "digest", f"A dream {digest}. `dreamhooks log {report.run.id}` has the report.")


@contextmanager
def _copy_of_store(project: Project) -> Iterator[str]:
    from platformdirs import user_cache_dir

    cache = user_cache_dir("dreamhooks", appauthor=False)
    make_private_dir(cache)
    with tempfile.TemporaryDirectory(prefix="dry-run-", dir=cache) as folder:
        path = os.path.join(folder, "store.db")
        with open_store(project) as original, closing(sqlite3.connect(path)) as copy:
            original.backup(copy)
            copy.execute("PRAGMA journal_mode = WAL")
        yield path
