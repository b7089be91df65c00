"""dreamd's episode log: one JSON event on each line."""

import codecs
import heapq
import json
import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from dreamhooks._core.clock import YEAR_9999, parse_time, rfc3339
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.text_files import decode, read_bytes
from dreamhooks._text.merge_conflicts import CONFLICT_MARKER

MAX_LOG_BYTES = 100_000_000
MAX_LOG_LINES = 1_000_000  # so that short lines cannot multiply the work
MAX_CONTENT_BYTES = 65_536  # what dreamd's specification asks readers to accept
MAX_LINE_BYTES = 4_096  # what its writers keep to, with the newline

_CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_EVENT_ID = re.compile(f"evt_[{_CROCKFORD}]{{26}}")
_TIMESTAMP = re.compile(rb'"timestamp"\s*:\s*"([^"]*)')


class Event(NamedTuple):
    id: str
    at: float
    content: str  # as written: not redacted
    skill_action: str
    source_harness: str
    pain: float = 5.0
    importance: float = 5.0
    pinned: bool = False
    line: int = 0


class Log(NamedTuple):
    events: list[Event]  # in the file's order, each id once
    problems: dict[int, str]  # by line, counted from 1


def read_log(path: str, newest: int | None = None) -> Log:
    """The log's events and problems.

    A missing file is an empty log. Raises DreamhooksError if the file cannot be read at all. With `newest`, only
    so many lines are parsed: the latest by their timestamps as written.
    """
    lines: Iterable[tuple[int, bytes]] = enumerate(read_lines(path), 1)
    if newest is not None:
        dated = ((found[1], number, line) for number, line in lines if (found := _TIMESTAMP.search(line)))
        lines = sorted((number, line) for _, number, line in heapq.nlargest(newest, reversed([*dated])))
    events: dict[str, Event] = {}
    problems = {}
    for number, line in lines:
        try:
            if not (event := parse_line(line, number)):
                continue
        except ValueError as error:
            problems[number] = str(error)
            continue
        # A union merge keeps both versions of a line that one side pinned or corrected.
        first = events.setdefault(event.id, event)
        if first.content != event.content:
            problems[number] = f"it repeats the id of line {first.line} with other content"
        elif event.pinned:
            events[event.id] = first._replace(pinned=True)
    return Log(list(events.values()), problems)


def read_lines(path: str) -> list[bytes]:
    """The file's lines, for `decode_line`."""
    data = read_log_bytes(path)
    return (decode(data, path).text.encode() if wide_encoding(data) else data).splitlines()


def read_log_bytes(path: str, spare: int = 0) -> bytes:
    """The bytes of a file with an object on each line. It must leave `spare` bytes below the limit."""
    data = read_bytes(path, MAX_LOG_BYTES - spare) or b""
    if len(data) > MAX_LOG_LINES and max(data.count(b"\n"), data.count(b"\r")) > MAX_LOG_LINES:
        raise DreamhooksError(f"{path} has more than the limit of {MAX_LOG_LINES:,} lines.", "Split it.")
    return data


def wide_encoding(data: bytes) -> str:
    """The encoding of a log that starts with these bytes, or "" if ASCII takes one byte in it."""
    head = data[:4]
    marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    return decode(head).encoding if marked or (len(head) == 4 and head.count(0) == 2) else ""


def parse_line(line: bytes, number: int = 0) -> Event | None:
    """The line's event, or None for a blank line. A ValueError says what is wrong, without quoting the line."""
    text = decode_line(line)
    if not text:
        return None
    if CONFLICT_MARKER.match(text):
        raise ValueError("it is a merge conflict marker")
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    if not isinstance(fields, dict):
        raise ValueError("it is not a JSON object")
    return _event(fields, number)


def decode_line(line: bytes) -> str:
    try:
        text = line.decode()
    except UnicodeDecodeError:
        text = line.decode("cp1252", "replace")
    return text.strip("\ufeff\0 \t")


def event_line(event: Event) -> str:
    """The event as a line, with dreamd's keys in dreamd's order, and the newline."""
    fields = {
        "schema_version": "1.0.0",
        "id": event.id,
        "timestamp": rfc3339(event.at),
        "pain": float(event.pain),
        "importance": float(event.importance),
        "pinned": event.pinned,
        "skill_action": event.skill_action,
        "source_harness": event.source_harness,
        "content": event.content,
    }
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"


def new_event_id(at: float, tail: bytes = b"") -> str:
    """A ULID: the time, then ten bytes that are random unless `tail` gives them."""
    number = int(at * 1000) << 80 | int.from_bytes(tail or os.urandom(10))
    return "evt_" + "".join(_CROCKFORD[number >> shift & 31] for shift in range(125, -1, -5))


def _event(fields: dict[str, Any], number: int) -> Event:
    event_id, content = _text(fields, "id"), _text(fields, "content")
    if not _EVENT_ID.fullmatch(event_id):
        raise ValueError("its id is not evt_ and 26 upper-case Crockford base32 characters")
    if not content.strip() or len(content.encode()) > MAX_CONTENT_BYTES:
        raise ValueError(f"its content is empty or over {MAX_CONTENT_BYTES:,} bytes")
    at = parse_time(_text(fields, "timestamp"))
    if at is None or not 0 <= at < YEAR_9999:
        raise ValueError("its timestamp is not like 2026-03-01T09:00:00Z")
    return Event(
        event_id,
        at,
        content,
        _text(fields, "skill_action")[:256],
        _text(fields, "source_harness")[:64],
        _score(fields, "pain"),
        _score(fields, "importance"),
        fields.get("pinned") is True,
        number,
    )


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str):
        raise ValueError(f"its {name} is missing or not a string")
    return value.encode("utf-8", "replace").decode().replace("\0", "")


def _score(fields: dict[str, Any], name: str) -> float:
    value = fields.get(name)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 10:
        raise ValueError(f"its {name} is not a number from 0 to 10")
    return float(value)
