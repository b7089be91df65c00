"""Runs the product in a forked child whose disk fails, or which dies, at a chosen write."""

import errno
import io
import json
import os
import pickle
import shutil
import signal
import sqlite3
import sys
import traceback
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from dreamhooks._cli.app import execute
from dreamhooks._core import bug_log
from dreamhooks._hooks import dispatch
from dreamhooks._mcp import server

FAILURES = ("fail once", "fail from there on")
POWER_CUTS = ("lose unsynced data", "lose unsynced names")


class Ending(NamedTuple):
    code: int | None  # None if it died
    text: str
    steps: int = 0


def in_child(act, prepare=lambda: None):
    """`act` returns an exit code. `prepare` runs first, and may return a Disk."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            with open(writing, "wb") as pipe:
                pickle.dump(_observe(act, prepare), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        report = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == (0 if report else -signal.SIGKILL)
    ending = pickle.loads(report) if report else Ending(None, "")
    assert "Traceback" not in ending.text and "met a bug" not in ending.text, ending.text
    return ending


def _observe(act, prepare):
    printed = io.BytesIO()
    sys.stdout = sys.stderr = io.TextIOWrapper(printed, "utf-8", write_through=True)
    bug_log.append_file = lambda _, trace: printed.write(trace)  # the disk may not take the log
    try:
        disk = prepare()
        code = act()
        if disk:
            disk.lose_unsynced()
    except BaseException:
        return Ending(1, traceback.format_exc())
    return Ending(code, printed.getvalue().decode(), disk.steps if disk else 0)


def act_here(act):
    """Without a child, for what follows a fault."""
    with mock.patch.multiple(sys, stdin=None, stdout=io.TextIOWrapper(io.BytesIO()), argv=[]):
        return act()


def command(*arguments):
    return lambda: execute([str(argument) for argument in arguments])


def hook(event, **fields):
    def act():
        _give({"hook_event_name": event, "session_id": "current", "cwd": os.getcwd()} | fields)
        dispatch.main(event)
        return 0

    return act


def tool(name, **arguments):
    """Its exit code is 1 if the MCP server answered with an error."""

    def act():
        params = {"name": name, "arguments": arguments}
        _give({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        sys.argv, output = ["dreamhooks", "mcp"], sys.stdout
        server.main()
        return int(json.loads(output.buffer.getvalue())["result"]["isError"])

    return act


def _give(message):
    sys.stdin = io.TextIOWrapper(io.BytesIO(json.dumps(message).encode() + b"\n"))


class Disk:
    """Counts every write, sync, rename, removal and commit, and spoils the one numbered `at`.

    A power cut also takes back what was not synced under `folder`, even once the command has succeeded.
    """

    def __init__(self, fault="", at=0, folder="/nowhere"):
        self.steps = 0
        self._fault, self._at, self._folder = fault, at, str(folder)
        self._data = {}  # by inode: a descriptor, and the size that is on the platter
        self._names = defaultdict(list)  # by the inode of a folder: its paths, and what they held before
        self._watched = set()
        self._real = {name: getattr(os, name) for name in ("open", "write", "fsync")}
        os.open, os.write, os.fsync = self._open, self._write, self._fsync
        for name, paths in {"replace": 2, "unlink": 1, "mkdir": 1, "chmod": 0}.items():
            setattr(os, name, self._naming(getattr(os, name), paths))
        sqlite3.connect = self._connecting(sqlite3.connect)

    def step(self, error=None, half=lambda: None):
        self.steps += 1
        if self.steps == self._at or (self.steps > self._at and self._fault == "fail from there on"):
            half()
            if self._fault in FAILURES:
                raise error or OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            self.lose_unsynced()
            os.kill(os.getpid(), signal.SIGKILL)

    def lose_unsynced(self):
        self._at, self._folder = 0, "/nowhere"
        if self._fault == "lose unsynced data":
            for descriptor, size in self._data.values():
                os.ftruncate(descriptor, size)
        if self._fault == "lose unsynced names":
            for path, held in (change for changes in self._names.values() for change in changes[::-1]):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
                if held and path.parent.exists():
                    path.write_bytes(held[0])
                    path.chmod(held[1])

    def _is_watched(self, path):
        return os.fsdecode(path).startswith(self._folder)

    def _note_name(self, path):
        path = Path(path)
        if self._is_watched(path) and path.parent.exists() and not path.is_dir():
            held = (path.read_bytes(), path.stat().st_mode) if path.exists() else None
            self._names[path.parent.stat().st_ino].append((path, held))

    def _open(self, path, flags, *arguments, **options):
        if flags & os.O_CREAT and not os.path.exists(path):
            self._note_name(path)
        descriptor = self._real["open"](path, flags, *arguments, **options)
        if self._is_watched(path):
            self._watched.add(os.fstat(descriptor).st_ino)
        return descriptor

    def _write(self, descriptor, data):
        stat = os.fstat(descriptor)
        if stat.st_ino in self._watched and stat.st_ino not in self._data:
            self._data[stat.st_ino] = (os.dup(descriptor), stat.st_size)
        self.step(half=lambda: self._real["write"](descriptor, data[: len(data) // 2]))
        return self._real["write"](descriptor, data)

    def _fsync(self, descriptor):
        self.step()
        for unsynced in (self._data, self._names):
            unsynced.pop(os.fstat(descriptor).st_ino, None)

    def _naming(self, real, paths):
        def counted(*arguments, **options):
            if real.__name__ != "unlink" or os.path.exists(arguments[0]):
                self.step()
            for path in arguments[:paths]:
                self._note_name(path)
            return real(*arguments, **options)

        return counted

    def _connecting(self, connect):
        disk, full = self, sqlite3.OperationalError("database or disk is full")
        full.sqlite_errorcode = sqlite3.SQLITE_FULL

        class Counted(sqlite3.Connection):
            def execute(self, sql, *values):
                if not self.in_transaction and sql.split()[0] in ("INSERT", "UPDATE", "DELETE"):
                    disk.step(full)
                return super().execute(sql, *values)

            def commit(self):
                disk.step(full)
                super().commit()

            def backup(self, target):
                disk.step(full)
                super().backup(target)

        def connecting(path, **options):
            return connect(path, **options, factory=sqlite3.Connection if path == ":memory:" else Counted)

        return connecting
