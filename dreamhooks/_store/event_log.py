"""What the guards have noted of a session: a line of marks per event, and none of its words.

Light enough for the hooks.
"""

import os

from dreamhooks._core.clock import DAY, now
from dreamhooks._core.files import append_file, remove_file
from dreamhooks._core.project import Project
from dreamhooks._store.inbox import file_name

MAX_READ_BYTES = 512_000  # the newest
_KEPT_DAYS = 30  # as long as the client keeps a session that could be resumed
_LETTERS = b"0123456789abcdefORSTX \n"


def read_marks(project: Project, session: str) -> tuple[str, bool]:
    """The undamaged end of the log, and whether that is all of it."""
    try:
        with open(_path(project, session), "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - MAX_READ_BYTES, 0))
            data = file.read(MAX_READ_BYTES)
    except FileNotFoundError:
        return "", True
    except OSError:
        return "", False
    if damage := data.translate(None, _LETTERS):
        data = data.rpartition(damage[-1:])[2]
    return data.decode(), len(data) == size


def add_marks(project: Project, session: str, lines: str) -> bool:
    """Whether they were saved. One write keeps apart the hooks that run side by side."""
    try:
        if lines:
            append_file(_path(project, session), lines.encode())
    except OSError:
        return False
    return True


def erase_marks(project: Project, session: str) -> None:
    remove_file(_path(project, session))


def prune_marks(project: Project) -> None:
    folder = project.state_path("events")
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.is_file() and entry.stat().st_mtime < now() - _KEPT_DAYS * DAY:
            remove_file(entry.path)


def _path(project: Project, session: str) -> str:
    return project.state_path("events", file_name(session))
