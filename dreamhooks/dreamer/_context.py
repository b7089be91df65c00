"""What the parts of one run share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from dreamhooks.core._change import Change
from dreamhooks.core._clock import now
from dreamhooks.core._project import Project
from dreamhooks.core._settings import Settings
from dreamhooks.dreamer._access import ModelAccess
from dreamhooks.store._database import Database, open_database
from dreamhooks.store._ledger import Entry, Outcome, record_change
from dreamhooks.store._schema import MIGRATIONS
from dreamhooks.tasks._task import Checkout, Options, View

# Called with what is being worked on, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


def no_progress(label: str, done: int, total: int) -> None:
    pass


@dataclass
class RunContext:
    project: Project
    settings: Settings
    path: str  # of the store, or of a dry run's copy
    db: Database
    run: int
    access: ModelAccess
    checkout: Checkout
    options: Options = field(default_factory=Options)
    deadline: float = math.inf  # on the clock of time.monotonic()
    progress: Progress = no_progress
    attended: bool = True
    dry_run: bool = False
    failures: list[str] = field(default_factory=list)
    errors_in_a_row: list[str] = field(default_factory=list)

    @contextmanager
    def view(self) -> Iterator[View]:
        """With a connection of its own, for the thread that asks."""
        with open_database(self.path, MIGRATIONS, write=False) as db:
            yield View(self.project, self.settings, db, now(), self.options, self.checkout)

    def note(self, task: str, verb: str, remark: str, outcome: Outcome = "noted") -> None:
        why, reason = (remark, "") if outcome == "refuted" else ("", remark)
        record_change(self.db, Entry(self.run, task, outcome, why, Change(verb, reason=reason)))
