"""What the parts of one run share."""

import math
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial

from dreamhooks._core.change import Change
from dreamhooks._core.clock import now
from dreamhooks._core.files import make_private_dir
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._dreamer.model_access import DRY_RUN, NO_CONSENT, ModelAccess, launch_folder
from dreamhooks._dreamer.route_check import RouteCheck
from dreamhooks._store.database import Database, open_database
from dreamhooks._store.ledger import LedgerEntry, Outcome, log_change, start_run
from dreamhooks._store.location import store_path
from dreamhooks._store.next_run import has_consent
from dreamhooks._store.schema import MIGRATIONS, open_store
from dreamhooks._tasks.task import Checkout, Options, Task, View, all_tasks, find_task

# Called with what is being worked on, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class RunRequest:
    trigger: str
    tasks: Sequence[Task] = ()
    backend: str = ""  # instead of the setting
    options: Options = field(default_factory=Options)
    transcripts: list[str] | None = None  # instead of the sweep
    include_headless: bool = False
    limit: int | None = None
    backlog: bool = False
    dry_run: bool = False
    retry: bool = False
    detached: bool = False  # nobody reads its output, so it leaves a digest and gives way to a run by hand
    scheduled: bool = False  # nobody asked: it takes the tasks that are due, and needs consent for a model
    resumed: bool = False  # it goes on with a detached run that had to stop
    deadline: float = math.inf  # on the clock of time.monotonic()


def request_for(task_name: str | None) -> RunRequest:
    """The request for one task, or without a name for a whole dream."""
    if not task_name:
        return RunRequest("dream", [task for task in all_tasks() if task.in_dream])
    task = find_task(task_name)
    return RunRequest(f"run {task.name}", [task])


def no_progress(label: str, done: int, total: int) -> None:
    pass


@dataclass
class RunContext:
    project: Project
    settings: Settings
    request: RunRequest
    path: str  # of the store, or of a dry run's copy
    db: Database
    run: int
    access: ModelAccess
    checkout: Checkout
    options: Options  # the request's, narrowed by what the intake found
    saved_settings: Settings  # as the file had them at the start
    had_consent: bool
    progress: Progress = no_progress
    failures: list[str] = field(default_factory=list)
    errors_in_a_row: list[str] = field(default_factory=list)

    @contextmanager
    def view(self) -> Iterator[View]:
        """Yields a view with a connection of its own, for the thread that asks."""
        with open_database(self.path, MIGRATIONS, write=False) as db:
            yield View(
                self.project,
                self.settings,
                db,
                now(),
                self.options,
                self.checkout,
                partial(self._may_send, db),
            )

    @cached_property
    def routes(self) -> RouteCheck:
        """The check of this run's route. Ask only once the back end is chosen."""
        request, backend = self.request, self.access.backend
        assert backend is not None
        return RouteCheck(
            self.project, self.settings, backend, asked_for=request.backend, unattended=request.scheduled
        )

    def _may_send(self, db: Database, session: str) -> bool:
        return bool(self.access.obstacle()) or self.routes.may_send_observation(db, session)

    def remark(self, task: str, verb: str, remark: str, outcome: Outcome = "noted") -> None:
        why, reason = (remark, "") if outcome == "refuted" else ("", remark)
        log_change(self.db, LedgerEntry(self.run, task, outcome, why, Change(verb, reason=reason)))


@contextmanager
def open_run(project: Project, settings: Settings, request: RunRequest) -> Iterator[RunContext]:
    """Yields the context of a new run. A dry run does everything to a copy of the store."""
    saved, had_consent = load_settings(project), has_consent(settings)
    lacks_consent = request.scheduled and not had_consent
    withheld = DRY_RUN if request.dry_run else NO_CONSENT if lacks_consent else ""
    access = ModelAccess(
        request.backend or settings["backend"],
        settings,
        folder=launch_folder(project),
        withheld=withheld,
        retry=request.retry,
    )
    with (
        _copy_of_store(project) if request.dry_run else nullcontext(store_path(project)) as path,
        open_database(path, MIGRATIONS, write=True) as db,
        closing(access),
    ):
        run = start_run(db, request.trigger)
        yield RunContext(
            project,
            settings,
            request,
            path,
            db,
            run,
            access,
            Checkout(project, settings),
            request.options,
            saved,
            had_consent,
        )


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
