"""The hints that hooks leave for a dream: one small file each, so that no hook waits for a lock.

SESSION.session holds a transcript's path (SESSION.headless if nobody attended it), and
the others are empty: SESSION.ended, SESSION.PROMPT.friction, SESSION.rule for a prompt that may state one, and
SESSION.corrected once the turn of either has ended. No prompt text is ever written.
"""

import os

from dreamhooks._core.files import append_file, read_small, remove_file, replace_file
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project


def queue_transcript(project: Project, session: str, path: str, *, headless: bool) -> None:
    note = project.state_path("inbox", f"{file_name(session)}.{'headless' if headless else 'session'}")
    if not os.path.exists(note):
        replace_file(note, path.encode("utf-8", "replace"), durable=False)


def queue_end(project: Project, session: str, *, of_session: bool = True) -> None:
    """Queues the end of a session, or else of a turn with a correction or of a context."""
    append_file(
        project.state_path("inbox", f"{file_name(session)}.{'ended' if of_session else 'corrected'}"), b""
    )
    remove_file(project.state_path("correcting", file_name(session)))


def queue_friction(project: Project, session: str, prompt: str) -> None:
    append_file(project.state_path("inbox", f"{file_name(session)}.{file_name(prompt)}.friction"), b"")


def queue_rule(project: Project, session: str) -> None:
    append_file(project.state_path("inbox", f"{file_name(session)}.rule"), b"")


def note_correction(project: Project, session: str) -> None:
    """Leaves a mark for the end of the turn, outside the inbox, which a run may clear before then."""
    append_file(project.state_path("correcting", file_name(session)), b"")


def has_correction(project: Project, session: str) -> bool:
    return os.access(project.state_path("correcting", file_name(session)), os.F_OK)


class Inbox:
    """The hints that are there now. Ones that arrive later outlive `clear`."""

    def __init__(self, project: Project) -> None:
        self._folder = project.state_path("inbox")
        try:
            self._names = [name for name in os.listdir(self._folder) if not name.startswith(".")]
        except OSError:
            self._names = []

    def sessions(self) -> set[str]:
        """The ids of the queued sessions that a person attended."""
        return self._sessions_with(".session")

    def ended_sessions(self) -> set[str]:
        return self._sessions_with(".ended")

    def corrected_sessions(self) -> set[str]:
        return self._sessions_with(".corrected")

    def sessions_with_rules(self) -> set[str]:
        return self._sessions_with(".rule")

    def is_urgent(self) -> bool:
        return any(name.endswith((".ended", ".corrected", ".rule")) for name in self._names)

    def sessions_with_friction(self) -> set[str]:
        return self._sessions_with(".friction")

    def transcripts(self) -> list[str]:
        notes = (name for name in self._names if name.endswith((".session", ".headless")))
        return [path for name in notes if (path := read_small(os.path.join(self._folder, name)))]

    def clear(self) -> None:
        for name in self._names:
            remove_file(os.path.join(self._folder, name))

    def _sessions_with(self, suffix: str) -> set[str]:
        return {name.partition(".")[0] for name in self._names if name.endswith(suffix)}


def kept_out_folder() -> str:
    return os.path.join(data_dir(), "kept-out")


def kept_out_sessions() -> set[str]:
    """The sessions that `kept_out.py` has marked. It stands here to save SessionStart an import."""
    return set(os.listdir(kept_out_folder())) if os.path.lexists(kept_out_folder()) else set()


def file_name(identifier: str) -> str:
    return "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in identifier[:80]) or "_"
