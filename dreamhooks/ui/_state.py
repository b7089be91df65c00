"""The little that the server keeps between requests."""

import os
import threading
import time
from dataclasses import dataclass, field

from dreamhooks.core._errors import StoreError
from dreamhooks.core._project import Project, find_project
from dreamhooks.store._user import known_project_roots, open_user_store
from dreamhooks.ui._jobs import Job
from dreamhooks.ui._keys import Launch


@dataclass
class Dashboard:
    launch: Launch
    opened: dict[str, Project] = field(default_factory=dict)  # by key: the checkout where `ui` last ran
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
        """By key, in the order of their names."""
        try:
            with open_user_store() as db:
                roots = known_project_roots(db)
        except StoreError:
            roots = []  # the pages that need that store say what is wrong with it
        found = (*map(find_project, roots), *self.opened.values())
        by_name = sorted(found, key=lambda project: project.name.casefold())
        return {project.key: project for project in by_name if os.path.isdir(project.root)}
