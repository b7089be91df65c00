"""One-line messages that are shown once: at the next session start, or a digest at the next prompt."""

import os

from dreamhooks._core.files import read_small, remove_file, replace_file
from dreamhooks._core.project import Project

DIGEST = "digest-"  # how the topic of what a dream learned begins


def post_notice(project: Project, topic: str, line: str) -> None:
    """Replaces an unread notice on the same topic."""
    data = " ".join(line.split()).encode("utf-8", "replace")
    replace_file(project.state_path("notices", topic), data, durable=False)


def withdraw_notice(project: Project, topic: str) -> None:
    remove_file(project.state_path("notices", topic))


def take_digest(project: Project, *, quiet: bool) -> list[str]:
    """One line about the dreams that have made changes since it was last asked, or none."""
    *earlier, latest = take_notices(project, DIGEST) or [""]
    others = f" `dreamhooks log` lists this dream and {len(earlier)} before it." if earlier else ""
    return [latest + others] if latest and not quiet else []


def take_notices(project: Project, topics: str = "") -> list[str]:
    """The notices whose topics start so."""
    folder = project.state_path("notices")
    lines = []
    for topic in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        line = (
            ""
            if topic.startswith(".") or not topic.startswith(topics)
            else read_small(os.path.join(folder, topic))
        )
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
