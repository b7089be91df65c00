"""How far a task has come, as the ledger records it."""

from dataclasses import dataclass, field

from dreamhooks.core._clock import now, utc_date
from dreamhooks.core._wording import counted
from dreamhooks.store._ledger import State, TaskRun
from dreamhooks.tasks._task import Job, Task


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
