"""The one shape of a task."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from dreamhooks._core.change import Change
from dreamhooks._core.discovery import discover
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import Project
from dreamhooks._core.setting_check import did_you_mean
from dreamhooks._core.settings import Settings
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._models.protocol import Model
from dreamhooks._sources.written.written import Written, written_entries
from dreamhooks._store.conversations import Session
from dreamhooks._store.database import Database
from dreamhooks._store.proposals import list_proposals


@dataclass(frozen=True)
class Job:
    """One piece of work. Its key covers all that it depends on: a finished key is never worked again."""

    key: str
    item: Any = None  # the task's own
    needs_model: bool = True
    lane: str = ""  # jobs in one lane are worked in order, and never share a batch with another lane's
    at: float = 0.0  # the date of what it reads, for the report
    is_remark: bool = False  # it only explains why there is no work: not counted, and only in a run by hand
    can_wait: bool = False  # for a Message Batch
    is_memo: bool = False  # it only saves what the plan found out, for the next plan: not counted
    outcome: Change | None = None  # if the plan knows it already; `work` then never sees the job

    @classmethod
    def decided(cls, key: str, outcome: Change, at: float = 0.0) -> "Job":
        return cls(key, needs_model=False, at=at, outcome=replace(outcome, jobs=(key, *outcome.jobs)))

    @property
    def counts(self) -> bool:
        return not (self.is_remark or self.is_memo)


@dataclass(frozen=True)
class Options:
    """What the user asked of this run."""

    force: bool = False
    since: float = 0.0
    session: str = ""  # part of a session id
    only_sessions: frozenset[str] | None = None
    stating_sessions: frozenset[str] = frozenset()  # in the middle of a turn, so only read for stated rules

    def selects(self, session: Session) -> bool:
        listed = self.only_sessions is None or session.id in self.only_sessions
        return listed and self.session in session.id and session.last_at >= self.since


@dataclass
class Checkout:
    """Slow looks at the checkout, taken once per run and shared by its threads."""

    project: Project
    settings: Settings
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _finder: AnchorFinder | None = None
    _written: Written | None = None

    def find_anchors(self, text: str, hints: Iterable[Anchor] = ()) -> tuple[Anchor, ...]:
        with self._lock:
            self._finder = self._finder or AnchorFinder(self.project)
            return self._finder.find(text, hints)

    def holding_claims(self, text: str, claims: Iterable[Anchor]) -> tuple[Anchor, ...]:
        with self._lock:
            self._finder = self._finder or AnchorFinder(self.project)
            return self._finder.holding(text, claims)

    def written(self) -> Written:
        with self._lock:
            self._written = self._written or written_entries(self.project, self.settings)
            return self._written


@dataclass(frozen=True)
class View:
    """All that a task may look at. `db` refuses writes."""

    project: Project
    settings: Settings
    db: Database
    now: float
    options: Options
    checkout: Checkout
    may_send: Callable[[str], bool] = lambda session: (
        True
    )  # whether words of another project's session may go

    def open_proposals(self, task: str) -> int:
        return sum(proposal.task == task for proposal in list_proposals(self.db))

    def retired_proposals(self, task: str) -> defaultdict[str, list[int]]:
        """The numbers of those that went out of date, by memory. In a job's key they open the job again."""
        rows = self.db.execute(
            """SELECT json_extract(body, '$.edits[0].after.id'), number FROM proposals
               WHERE task = ? AND state = 'outdated' AND decided_in IS NULL ORDER BY number""",
            (task,),
        )
        numbers = defaultdict(list)
        for memory, number in rows:
            numbers[memory].append(number)
        return numbers


@dataclass(frozen=True)
class Task:
    """A kind of work that a run can do.

    A job is finished by a change that names it and is applied or proposed. Any other job stays waiting.
    """

    name: str
    summary: str
    order: int  # its place in a run
    schedule: str | None  # cron; "" is off by default; None marks a step that only runs with another task
    plan: Callable[[View], Iterator[Job]]  # cheap, no model, most urgent first
    work: Callable[[list[Job], View, Model], Iterator[Change]] | None = None  # None if every job is decided
    unit: str = "memory"  # what a job is, for the report
    batch_size: int = 1  # of jobs that need a model
    most_jobs: int | None = None  # per run
    min_seconds: float = 3.0  # no batch starts with less time left
    parallel: bool = False  # whether batches may be worked side by side
    in_dream: bool = False  # whether `dream` runs it
    steps: tuple[str, ...] = ()  # the steps that run with it
    lease: str = "memory"  # tasks that share one never run at the same time
    budget_share: float = 1.0  # it starts no call once it has spent this much of the day's budget
    renews_proposals: bool = False  # its outdated ones are retired before it plans

    def changes(self, jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
        yield from (job.outcome for job in jobs if job.outcome)
        if undecided := [job for job in jobs if not job.outcome]:
            assert self.work, f"{self.name} planned a job that it cannot work"
            yield from self.work(undecided, view, model)

    def schedule_in(self, settings: Settings) -> str:
        return str(settings.chosen.get(f"tasks.{self.name}.schedule", self.schedule or "")).strip()


def all_tasks() -> list[Task]:
    tasks: list[Task] = discover("dreamhooks._tasks", "TASK")
    return sorted(tasks, key=lambda task: task.order)


def named_tasks() -> list[Task]:
    """The ones that a user can run and configure."""
    return [task for task in all_tasks() if task.schedule is not None]


def find_task(name: str) -> Task:
    by_name = {task.name: task for task in named_tasks()}
    wanted = name.strip().lower().replace("_", "-")
    if wanted not in by_name:
        remedy = did_you_mean(wanted, by_name) or f"The tasks are {', '.join(by_name)}."
        raise UsageError(f"There is no task {name[:60]!r}.", remedy)
    return by_name[wanted]


def with_steps(tasks: Iterable[Task]) -> list[Task]:
    given = {task.name: task for task in tasks}  # one may have a plan of its own
    names = {name for task in given.values() for name in (task.name, *task.steps)}
    return [given.get(task.name, task) for task in all_tasks() if task.name in names]
