"""One-line messages that wait for the user's next session start and are shown once."""

import os

from dreamhooks._core.files import read_small, remove_file, replace_file
from dreamhooks._core.project import Project

DIGEST = "A dream "  # how every digest begins


def post_notice(project: Project, topic: str, line: str) -> None:
    """Replaces an unread notice on the same topic."""
    data = " ".join(line.split()).encode("utf-8", "replace")
    replace_file(project.state_path("notices", topic), data, durable=False)


def withdraw_notice(project: Project, topic: str) -> None:
    remove_file(project.state_path("notices", topic))


def take_notices(project: Project) -> list[str]:
    folder = project.state_path("notices")
    lines = []
    for topic in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        line = "" if topic.startswith(".") else read_small(os.path.join(folder, topic))
        if line:
            try:
                os.unlink(os.path.join(folder, topic))
            except OSError:
                continue  # a session that started alongside took it
            lines.append(line)
    return lines


def was_said(project: Project, topic: str, occasion: str) -> bool:
    return read_small(project.state_path("said", topic)) == occasion


def mark_said(project: Project, topic: str, occasion: str) -> None:
    replace_file(project.state_path("said", topic), occasion.encode(), durable=False)
