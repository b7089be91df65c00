"""Decides which sessions are never mined, and marks them so that the decision outlasts its evidence."""

import os
from contextlib import suppress
from functools import cache, cached_property

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._project import Project, find_project
from dreamhooks.core._switch import SwitchedOff, disabling_file, off_periods, require_on
from dreamhooks.core._turn import Turn
from dreamhooks.dreamer._plugin_absence import first_line_without_plugin, installed_since
from dreamhooks.sources.transcripts._sweep import Places, client_transcripts
from dreamhooks.sources.transcripts._transcript import Position, Reading, first_cwd
from dreamhooks.store._kept_out import is_kept_out, keep_out, kept_out_turn_ids


class Doorkeeper:
    """One project's view of the marks, for the length of one pass over its transcripts."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._places = Places(project, [])
        self._periods = cache(off_periods)
        self._disabling_file = cache(disabling_file)
        self._is_in_disabled_repository = cache(self._find_disabled_repository)

    def refuses(self, path: str, reading: Reading, start: Position) -> bool:
        """Whether the session stays out. One that does is marked, with the turns that give its forks away."""
        turns = reading.turns
        # A deleted worktree no longer says whose it was.
        homes = [reading.cwd] + [self._project.root] * (self._places.of(reading.cwd) in ("ours", "gone"))
        while_off = (turn.line for turn in turns if self._was_off(turn, *homes))
        first = next(while_off, 0) or self._first_line_disabled(path, reading, start)
        first = first or next((turn.line for turn in turns if turn.record in self._turn_ids), 0)
        if not (first or is_kept_out(reading.session)):
            return False
        # Earlier turns may be those of the session that this one was forked from, which is not to blame.
        fresh = [turn.record for turn in turns if turn.line >= first and turn.record not in self._turn_ids]
        keep_out(reading.session, fresh)
        self._turn_ids.update(fresh)
        return True

    def was_closed(self, turn: Turn) -> bool:
        """Whether the agent had gone to a project in which dreamhooks was off, or is disabled."""
        return self._was_off(turn, turn.cwd) or self._is_in_disabled_repository(turn.cwd)

    def _find_disabled_repository(self, folder: str) -> bool:
        return self._places.is_other_repository(folder) and self.is_disabled(find_project(folder).root)

    def _was_off(self, turn: Turn, *folders: str) -> bool:
        return any(start <= turn.at < end for folder in folders for start, end in self._periods(folder))

    def is_disabled(self, folder: str) -> bool:
        return os.path.isdir(folder) and bool(self._disabling_file(folder))

    def _first_line_disabled(self, path: str, reading: Reading, start: Position) -> int:
        if self._installed is None or self._places.of(reading.cwd) == "other":
            return 0
        return first_line_without_plugin(path, start, reading, self._installed)

    @cached_property
    def _installed(self) -> float | None:
        return installed_since(self._project)

    @cached_property
    def _turn_ids(self) -> set[str]:
        try:
            return kept_out_turn_ids()
        except OSError as error:
            raise DreamhooksError(
                f"The list of private sessions cannot be read from {error.filename}: {error.strerror}.",
                "Nothing runs until that is mended.",
            ) from error


def require_on_or_keep_out(project: Project) -> None:
    """Raises SwitchedOff. No hook runs while the plugin is disabled, so a refused run marks those sessions."""
    try:
        require_on(project)
    except SwitchedOff:
        with suppress(OSError):
            if path := disabling_file(project.root):
                keep_out_sessions_since(project, path)
        raise


def keep_out_sessions_since(project: Project, switch: str) -> None:
    """Marks the project's sessions whose transcripts changed after the file `switch` did."""
    places = Places(project, [])
    for path in client_transcripts():
        if _changed_since(path, switch) and os.access(path, os.R_OK) and places.of(first_cwd(path)) == "ours":
            keep_out(session_of(path))


def keep_out_if_changed_since(path: str, switch: str) -> None:
    if _changed_since(path, switch):
        keep_out(session_of(path))


def _changed_since(path: str, switch: str) -> bool:
    return os.path.isfile(path) and os.stat(path).st_mtime_ns >= os.stat(switch).st_mtime_ns


def session_of(path: str) -> str:
    """The client names a transcript after its session."""
    return os.path.splitext(os.path.basename(path))[0]
