"""What a run did, put together from the ledger."""

from collections import Counter
from dataclasses import dataclass

from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._dreamer.waiting import Waiting
from dreamhooks._store.conversations import list_windows
from dreamhooks._store.database import Database
from dreamhooks._store.ledger import LedgerEntry, Outcome, Run, TaskRun, entries_of, get_run, task_runs_of
from dreamhooks._store.noticeable_changes import news_among
from dreamhooks._store.user import Spending, open_user_store, spent_in_run


@dataclass(frozen=True)
class Report:
    run: Run
    tasks: list[TaskRun]
    entries: list[LedgerEntry]
    spent: Spending
    waiting: Waiting  # for a model, the backlog aside
    backlog: Waiting
    dry_run: bool = False
    backend: str = "none"
    payer: str = ""

    @property
    def is_idle(self) -> bool:
        return not (self.entries or self.run.problem or any(task.finished for task in self.tasks))

    def having(self, outcome: Outcome) -> list[LedgerEntry]:
        return [entry for entry in self.entries if entry.outcome == outcome]

    def news(self) -> list[LedgerEntry]:
        return news_among(self.entries)

    def digest(self) -> str:
        """One clause, such as "learned 3, confirmed 1 and made 2 proposals"; empty if nothing changed."""
        parts = [f"{verb} {count}" for verb, count in Counter(e.change.verb for e in self.news()).items()]
        if proposed := self.having("proposed"):
            parts.append(f"made {counted(len(proposed), 'proposal')}")
        return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def make_report(db: Database, project: Project, number: int, *, dry_run: bool = False) -> Report:
    run = get_run(db, number)
    assert run is not None
    with open_user_store() as user:
        spent = Spending() if dry_run else spent_in_run(user, project, run)
    windows = list_windows(db, waiting_only=True)
    waiting, backlog = (
        Waiting.of([w for w in windows if w.session.backlog == kind]) for kind in (False, True)
    )
    return Report(run, task_runs_of(db, number), entries_of(db, number), spent, waiting, backlog, dry_run)


def report_path(project: Project, run: int) -> str:
    return project.state_path("reports", f"run-{run}.md")
