"""What a task may read of the user's other projects."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from dreamhooks._core.client_settings import client_settings_files
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.project import Project
from dreamhooks._core.route import file_layer, session_route
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._store.database import Database
from dreamhooks._store.routes import route_uses
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import known_projects

Found = TypeVar("Found")
_DESTINATION = ("backend", "api_key_file", "api_url", "route", "local.url")


def read_other_projects(
    project: Project, read: Callable[[Database], Found]
) -> Iterator[tuple[Project, Found]]:
    """What `read` finds in each that is on, and whose words already go wherever this project's do."""
    others = [other for other in known_projects() if other.key != project.key]
    taken: dict[str, set[str]] = {}
    for route, uses in route_uses().items() if others else ():
        for _, key in uses:
            taken.setdefault(key, set()).add(route)
    for other in others:
        try:
            ours, theirs = (_destinations(each, taken.get(each.key, set())) for each in (project, other))
            if why_off(other) or not ours <= theirs:
                continue
            with open_store(other, patience=1) as db:
                found = read(db)
        except (DreamhooksError, OSError, ValueError, TypeError):
            continue  # its own runs report a broken store or setting
        yield other, found


def _destinations(project: Project, taken: set[str]) -> set[object]:
    """Where its dreams go, and where its sessions went or, if no hook saw one, would go."""
    settings = load_settings(project)
    if settings.problems:
        raise DreamhooksError(next(iter(settings.problems.values())))
    layers = [file_layer(path) for path in client_settings_files(project.root) if os.path.isfile(path)]
    return {
        tuple(settings[name] for name in _DESTINATION),
        *(taken or [session_route(layers, project.root).line]),
    }
