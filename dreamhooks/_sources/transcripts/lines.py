"""The JSON lines of a transcript, and what can be saved of a damaged one. Any field may be missing or mistyped."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import orjson

Json = dict[str, Any]

MAX_LINE_BYTES = 32 << 20  # room for a prompt with several screenshots
BUFFER_BYTES = 1 << 18
_MAX_SALVAGE_ATTEMPTS = 16

# The keys that the client writes first. Inside a string their quotes would be escaped.
_OBJECT_START = re.compile(r'\{\s*"(?:parentUuid|type|uuid|isSidechain)"\s*:')
_DATED_PREFIX = re.compile(r"^[a-z]+-\d{4}-\d\d-\d\dT\d\d-\d\d(?:-\d\d)?-")
_DECODER = json.JSONDecoder()


class Position(NamedTuple):
    """The start of a line."""

    offset: int = 0
    line: int = 0  # the lines before it


class Scan:
    """One pass over a file, which yields its objects. The counts are complete once it is exhausted."""

    def __init__(self, path: str, start: Position) -> None:
        self.path = path
        self.stem = label(os.path.splitext(os.path.basename(path))[0])
        self.start = start
        self.malformed_lines: list[int] = []
        self.objects = 0
        self.end = start.offset
        # The reader fills these in as it goes.
        self.session = label(session_of(path))
        self.cwd = ""  # where the session began
        self.title = ""
        self.is_subagent = False
        self.unknown_objects = 0

    def __iter__(self) -> Iterator[tuple[Json, Position]]:
        offset, number = self.start
        with open(self.path, "rb", buffering=BUFFER_BYTES) as file:
            file.seek(offset)
            while line := file.readline(MAX_LINE_BYTES):
                position = Position(offset, number)
                number += 1
                offset += len(line)
                if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                    offset += _skip_rest_of_line(file)
                    self.malformed_lines.append(number)
                    continue
                for fields in self._parse(line, number):
                    yield fields, position
                if not line.endswith(b"\n"):
                    break  # the client is still writing this line, and its rest must not pass for the next one
        self.end = offset

    def _parse(self, line: bytes, number: int) -> list[Json]:
        try:
            fields = orjson.loads(line)
        except orjson.JSONDecodeError:
            fields = None
        if isinstance(fields, dict):
            self.objects += 1
            return [fields]
        saved, is_whole = salvage(line)
        self.objects += is_whole
        if not is_whole and line.strip():
            self.malformed_lines.append(number)
        return saved


def session_of(path: str) -> str:
    """The id of a transcript's session, which every agent names the file after. Some put a date before it."""
    return _DATED_PREFIX.sub("", os.path.splitext(os.path.basename(path))[0])


def text_of(content: object) -> str:
    """The text of a message that is a string or a list of parts."""
    if not isinstance(content, list):
        return string(content)
    return "\n".join(filter(None, (string(mapping(part).get("text")) for part in content)))


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def label(value: object) -> str:
    """A path or an id that can be stored: a lone surrogate or a NUL would make SQLite or the OS refuse it."""
    return string(value).encode("utf-8", "replace").decode().replace("\0", "")


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _skip_rest_of_line(file: BinaryIO) -> int:
    """Moves past the next newline without holding what is passed, and returns the bytes skipped."""
    skipped = 0
    while piece := file.readline(BUFFER_BYTES):
        skipped += len(piece)
        if piece.endswith(b"\n"):
            break
    return skipped


def salvage(line: bytes) -> tuple[list[Json], bool]:
    """The objects in a line that orjson refused, and whether the line was one whole object after all.

    A BOM, bad UTF-8 or a lone surrogate spoils nothing. A glued or torn line gives its whole objects.
    """
    text = line.decode("utf-8", "replace").strip("\ufeff\0 \t\r\n")
    objects: list[Json] = []
    at = failures = 0
    while at < len(text) and failures < _MAX_SALVAGE_ATTEMPTS:
        try:
            value, end = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError):
            failures += 1
            start = _OBJECT_START.search(text, at + 1)
            at = start.start() if start else len(text)
            continue
        if not isinstance(value, dict):
            break
        if at == 0 and end == len(text):
            return [value], True
        # Past a tear an object may be a piece of the torn one, such as a subagent's nested message.
        if not failures or ("sessionId" in value and not text.startswith((",", "}", "]"), end)):
            objects.append(value)
        at = end
    return objects, False
