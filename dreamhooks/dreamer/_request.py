"""What a run is asked to do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from dreamhooks.tasks._task import Options, Task, all_tasks, find_task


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
    """One task, or without a name a whole dream."""
    if not task_name:
        return RunRequest("dream", [task for task in all_tasks() if task.in_dream])
    task = find_task(task_name)
    return RunRequest(f"run {task.name}", [task])
