"""Tells from a transcript that the plugin was installed but disabled, when no hook of ours could note it."""

import os
import re
from collections.abc import Iterator

from dreamhooks.core._client_settings import read_client_file
from dreamhooks.core._clock import parse_time
from dreamhooks.core._paths import client_dir
from dreamhooks.core._project import Project, find_project
from dreamhooks.sources.transcripts._lines import BUFFER_BYTES, MAX_LINE_BYTES, Record, salvage
from dreamhooks.sources.transcripts._records import mapping, string
from dreamhooks.sources.transcripts._transcript import Position, Reading

_TELLING = re.compile(rb'"(?:skill_listing|mcp_instructions_delta|stop_hook_summary)"')
_HEAD_BYTES = 1_000  # a record names its kind near its start
_WITHOUT_PLUGINS = ("sdk-py", "sdk-ts")  # an SDK loads none unless its script asks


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
    for line, record in _telling_records(path, start):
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


def _telling_records(path: str, start: Position) -> Iterator[tuple[int, Record]]:
    with open(path, "rb", buffering=BUFFER_BYTES) as file:
        file.seek(start.offset)
        number = start.line + 1
        while line := file.readline(MAX_LINE_BYTES):
            if _TELLING.search(line, 0, _HEAD_BYTES):
                yield from ((number, record) for record in salvage(line)[0])
            number += line.endswith(b"\n")
