"""A run that was started from a page, in a thread of the server."""

import threading

from dreamhooks.core._bug_log import log_bug
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._project import Project
from dreamhooks.core._settings import load_settings
from dreamhooks.dreamer._request import RunRequest
from dreamhooks.dreamer._run import run_tasks
from dreamhooks.recall.editing._changing import refresh_brief


class Job:
    def __init__(self, project: Project, request: RunRequest) -> None:
        self.trigger = request.trigger
        self.step = ("starting", 0, 0)
        self.run: int | None = None  # once it has a report
        self.problem = ""
        self._thread = threading.Thread(target=self._work, args=(project, request))
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def _work(self, project: Project, request: RunRequest) -> None:
        try:
            self.run = run_tasks(project, load_settings(project), request, self._advance).run.id
            refresh_brief(project)
        except (DreamhooksError, OSError) as error:
            self.problem = str(error)
        except Exception as error:
            self.problem = f"The run met a bug. The details are in {log_bug(request.trigger, error)}."

    def _advance(self, label: str, done: int, total: int) -> None:
        self.step = (label, done, total)
