"""Where a session stands: its branch, and the work that it has not finished."""

import re
from dataclasses import dataclass, field

from dreamhooks._sources.transcripts.events import Call, Event, Prompt, Reply, Result
from dreamhooks._sources.transcripts.lines import mapping, string
from dreamhooks._sources.transcripts.text import clean, short_line

_TASK_CHARS = 200
_CREATED = re.compile(r"Task #(\w{1,20}) created")


@dataclass
class Outline:
    """Follows a session's events. A reading may start in the middle, so `tasks` holds changes to earlier ones."""

    branch: str = ""
    tasks: dict[str, str] = field(
        default_factory=dict
    )  # the agent's own list, by number; a finished one is ""
    has_whole_list: bool = False
    folders: set[str] = field(default_factory=set)  # in which the tasks were written
    is_interrupted: bool = False

    def follow(self, event: Event) -> None:
        if event.stamp.by_subagent:
            return
        self.branch = event.stamp.branch or self.branch
        if isinstance(event, Reply | Call):
            self.is_interrupted = False
        elif isinstance(event, Prompt):
            self.is_interrupted |= event.kind == "interrupt"
        elif event.call and not event.failed:
            self._follow_tasks(event.call, event)

    def _follow_tasks(self, call: Call, result: Result) -> None:
        arguments = call.arguments
        if call.tool == "TodoWrite" and isinstance(todos := arguments.get("todos"), list):
            self.tasks, self.has_whole_list = {}, True
            for number, todo in enumerate(map(mapping, todos)):
                if todo.get("status") != "completed":
                    self._open(f"todo {number}", todo.get("content"), call)
        elif call.tool == "TaskCreate" and (created := _CREATED.match(result.output)):
            self._open(created[1], arguments.get("subject"), call)
        elif call.tool == "TaskUpdate" and arguments.get("status") in ("completed", "deleted"):
            self.tasks[string(arguments.get("taskId"))] = ""

    def _open(self, number: str, words: object, call: Call) -> None:
        self.tasks[number] = short_line(clean(string(words)), _TASK_CHARS)
        self.folders.add(call.stamp.cwd)
