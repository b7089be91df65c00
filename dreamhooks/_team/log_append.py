"""Appends to the episode log. It is never rewritten, so any number of writers can share it."""

import hashlib
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.files import sync_file, sync_folder, try_lock
from dreamhooks._core.memory import Anchor
from dreamhooks._core.project import Project
from dreamhooks._team.episode_anchors import anchors_line
from dreamhooks._team.episode_log import (
    MAX_LINE_BYTES,
    Event,
    event_line,
    new_event_id,
    parse_line,
    read_log_bytes,
    wide_encoding,
)
from dreamhooks._team.paths import ANCHORS, LOG, agent_path

_PATIENCE_SECONDS = 30
_TAIL_CHARS = 16  # the 80 bits of an id that follow its time
_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)


def keyed_event_id(at: float, key: str, content: str) -> str:
    """The id of a new event.

    With a key, the id's tail is a hash: the log itself then shows a retry, whatever has restarted.
    """
    return new_event_id(at, hashlib.sha256(repr((key, content)).encode()).digest()[:10] if key else b"")


def append_event(project: Project, event: Event, anchors: tuple[Anchor, ...] = ()) -> tuple[Event, bool]:
    """The event that is on disk now, and whether it was there already."""
    line = event_line(event)
    if (size := len(line.encode())) > MAX_LINE_BYTES:
        raise UsageError(
            f"That event takes {size:,} bytes, and the limit is {MAX_LINE_BYTES:,}.",
            "Shorten the content, or split it into several.",
        )
    path = agent_path(project, LOG)
    try:
        with _locked(path) as log:
            data = read_log_bytes(path, spare=4 * MAX_LINE_BYTES)
            earlier = _with_tail(data, event.id[-_TAIL_CHARS:])
            if not earlier:
                if anchors:
                    _append_anchors(agent_path(project, ANCHORS), anchors_line(event.content, anchors))
                _append_line(log, data, line)
            # For a retry too: the first writer may have died before its own syncs.
            sync_file(log)
            if earlier or data.count(b"\n") < 2:  # a new file is durable only once its folders are
                sync_folder(os.path.dirname(path))
                sync_folder(os.path.dirname(os.path.dirname(path)))
    except OSError as error:
        raise DreamhooksError(
            f"{LOG} cannot be written: {error.strerror}.", "Mend that and append again."
        ) from error
    return earlier or event, earlier is not None


@contextmanager
def _locked(path: str) -> Iterator[int]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up:
        descriptor = os.open(path, _FLAGS, 0o666)
        try:
            # The lock only keeps simultaneous retries apart, and on Windows it would shut out readers.
            is_ours = sys.platform == "win32" or try_lock(descriptor)
            # git and editors replace the file, and a line added to the old one would be lost.
            if is_ours and os.path.samestat(os.fstat(descriptor), os.stat(path)):
                yield descriptor
                return
        finally:
            os.close(descriptor)
        time.sleep(0.003)
    raise DreamhooksError(f"{LOG} is locked by another program.", "Close that program, or try again shortly.")


def _with_tail(data: bytes, tail: str) -> Event | None:
    if encoding := wide_encoding(data):
        data = data.decode(encoding, "replace").encode()
    wanted = tail.encode()
    for line in data.splitlines() if wanted in data else ():
        if wanted in line:
            with suppress(ValueError):  # torn, and so never acknowledged
                if (event := parse_line(line)) and event.id.endswith(tail):
                    return event
    return None


def _append_line(descriptor: int, present: bytes, line: str) -> None:
    """Appends a line in the file's own encoding, and on a new line if the last one was left open."""
    encoding = wide_encoding(present) or "utf-8"
    is_open = present and not present.endswith("\n".encode(encoding))
    data = (f"\n{line}" if is_open else line).encode(encoding)
    while data:
        data = data[os.write(descriptor, data) :]


def _append_anchors(path: str, line: str) -> None:
    descriptor = os.open(path, _FLAGS, 0o666)
    try:
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            _append_line(descriptor, read_log_bytes(path), line)
    finally:
        os.close(descriptor)
