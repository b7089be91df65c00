"""What the parts of one run share."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial

from dreamhooks.core._change import Change
from dreamhooks.core._clock import now
from dreamhooks.core._files import make_private_dir
from dreamhooks.core._project import Project
from dreamhooks.core._settings import Settings, load_settings
from dreamhooks.dreamer._access import DRY_RUN, NO_CONSENT, ModelAccess, launch_folder
from dreamhooks.dreamer._request import RunRequest
from dreamhooks.dreamer._route_check import RouteCheck
from dreamhooks.store._database import Database, open_database
from dreamhooks.store._ledger import Entry, Outcome, record_change, start_run
from dreamhooks.store._location import store_path
from dreamhooks.store._schema import MIGRATIONS, open_store
from dreamhooks.store._stamp import has_consent
from dreamhooks.tasks._task import Checkout, Options, View

# Called with what is being worked on, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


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
        """With a connection of its own, for the thread that asks."""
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
        """Only once the back end is chosen."""
        request, backend = self.request, self.access.backend
        assert backend is not None
        return RouteCheck(
            self.project, self.settings, backend, asked_for=request.backend, unattended=request.scheduled
        )

    def _may_send(self, db: Database, session: str) -> bool:
        return bool(self.access.obstacle()) or self.routes.may_send_observation(db, session)

    def note(self, task: str, verb: str, remark: str, outcome: Outcome = "noted") -> None:
        why, reason = (remark, "") if outcome == "refuted" else ("", remark)
        record_change(self.db, Entry(self.run, task, outcome, why, Change(verb, reason=reason)))


@contextmanager
def open_run(project: Project, settings: Settings, request: RunRequest) -> Iterator[RunContext]:
    """A dry run does everything to a copy of the store."""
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
