"""Decides which sessions are never mined, and marks them so that the decision outlasts its evidence."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property

from dreamhooks._core.client_settings import read_client_file
from dreamhooks._core.clock import parse_time
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import client_dir
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.switch import SwitchedOff, disabling_file, off_periods, require_on
from dreamhooks._core.turn import Turn
from dreamhooks._sources.transcripts.lines import (
    BUFFER_BYTES,
    MAX_LINE_BYTES,
    Json,
    Position,
    mapping,
    salvage,
    session_of,
    string,
)
from dreamhooks._sources.transcripts.sweep import Places, client_transcripts
from dreamhooks._sources.transcripts.transcript import Reading, first_cwd
from dreamhooks._store.kept_out import is_kept_out, keep_out, kept_out_turn_ids

_TELLING = re.compile(rb'"(?:skill_listing|mcp_instructions_delta|stop_hook_summary)"')
_HEAD_BYTES = 1_000  # a record names its kind near its start
_WITHOUT_PLUGINS = ("sdk-py", "sdk-ts")  # an SDK loads none unless its script asks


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
        first = first or next((turn.line for turn in turns if turn.key in self._turn_ids), 0)
        if not (first or is_kept_out(reading.session)):
            return False
        # Earlier turns may be those of the session that this one was forked from, which is not to blame.
        fresh = [turn.key for turn in turns if turn.line >= first and turn.key not in self._turn_ids]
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
    """Raises SwitchedOff unless dreamhooks is on.

    No hook runs while the plugin is disabled, so a refused run marks those sessions.
    """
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


def installed_since(project: Project) -> float | None:
    """When the client installed the plugin for this project. Earlier sessions lack it without being off."""
    plugins = read_client_file(os.path.join(client_dir(), "plugins", "installed_plugins.json")).get("plugins")
    times = [
        parse_time(string(entry.get("installedAt")))
        for name, entries in mapping(plugins).items()
        if name.partition("@")[0] == "dreamhooks"
        for entry in map(mapping, entries if isinstance(entries, list) else [entries])
        if not (folder := string(entry.get("projectPath"))) or find_project(folder).key == project.key
    ]
    return min(filter(None, times), default=None)


def first_line_without_plugin(path: str, start: Position, reading: Reading, installed: float) -> int:
    """The line from which turns were held without the plugin, or 0 if none was.

    The client lists its skills when a session starts, and notes the MCP servers that a resumed one has lost.
    A Stop hook of ours overrules both, since skills and servers can be switched off on their own.
    """
    absent_from, has_server = 0, False
    for line, record in _telling_lines(path, start):
        attachment = mapping(record.get("attachment"))
        is_installed = (parse_time(string(record.get("timestamp"))) or 0) >= installed
        if not is_installed or record.get("isSidechain") or record.get("entrypoint") in _WITHOUT_PLUGINS:
            continue
        if _names_us(record.get("hookInfos")):
            absent_from = 0
        elif attachment.get("type") == "skill_listing":
            is_listed = _names_us(attachment.get("names") or attachment.get("content"))
            if attachment.get("isInitial") and not (is_listed or has_server):
                absent_from = absent_from or line
        elif _names_us(attachment.get("addedNames")):
            if absent_from and _has_reply(reading, absent_from, line):
                return absent_from
            absent_from, has_server = 0, True
        elif _names_us(attachment.get("removedNames")):
            absent_from, has_server = absent_from or line, False
    return absent_from


def _has_reply(reading: Reading, first: int, last: int) -> bool:
    return any(first < turn.line < last and turn.speaker == "agent" for turn in reading.turns)


def _names_us(value: object) -> bool:
    return "dreamhooks" in str(value)


def _telling_lines(path: str, start: Position) -> Iterator[tuple[int, Json]]:
    with open(path, "rb", buffering=BUFFER_BYTES) as file:
        file.seek(start.offset)
        number = start.line + 1
        while line := file.readline(MAX_LINE_BYTES):
            if _TELLING.search(line, 0, _HEAD_BYTES):
                yield from ((number, record) for record in salvage(line)[0])
            number += line.endswith(b"\n")
