"""The little that the server keeps between requests."""

import os
import threading
import time
from dataclasses import dataclass, field

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.errors import DreamhooksError, StoreError
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._dreamer.context import RunRequest
from dreamhooks._dreamer.run import run_tasks
from dreamhooks._recall.brief.draft import refresh_brief
from dreamhooks._store.origin import all_origins
from dreamhooks._store.user import known_project_roots, open_user_store
from dreamhooks._ui.keys import Launch, checkout_key


class Job:
    def __init__(self, project: Project, request: RunRequest, then: str = "") -> None:
        self.trigger = request.trigger
        self.then = then  # the address to show afterwards, instead of the report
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


@dataclass
class Dashboard:
    launch: Launch
    opened: dict[str, Project] = field(default_factory=dict)  # the checkouts where `ui` ran, the latest last
    jobs: dict[str, Job] = field(default_factory=dict)  # by project key: the latest
    used_tickets: set[str] = field(default_factory=set)
    requests: set[int] = field(default_factory=set)  # the threads that are answering one
    last_used: float = field(default_factory=time.monotonic)
    stopping: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def has_running_job(self) -> bool:
        return any(job.is_running for job in list(self.jobs.values()))

    def is_idle(self, seconds: float) -> bool:
        if self.requests or self.has_running_job:
            self.last_used = time.monotonic()
            return False
        return time.monotonic() - self.last_used >= seconds

    def projects(self) -> dict[str, Project]:
        """The checkouts by key, in the order of their names."""
        try:
            with open_user_store() as db:
                roots = known_project_roots(db)
        except StoreError:
            roots = []  # the pages that need that store say what is wrong with it
        roots += [origin.root for origin in all_origins() if not origin.is_waiting]
        found = (*map(find_project, filter(os.path.isdir, dict.fromkeys(roots))), *self.opened.values())
        by_name = sorted(found, key=lambda project: (project.name.casefold(), project.root))
        return {checkout_key(project): project for project in by_name if os.path.isdir(project.root)}

    def former_root(self, key: str) -> str:
        """Where the checkout with that key was, or "" if there has been none."""
        roots = {origin.project.key: origin.root for origin in all_origins()}
        return self.opened[key].root if key in self.opened else roots.get(key, "")
