"""Child processes that cannot outlive their call, nor the run that made it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from dreamhooks._models.failures import interrupted, timed_out
from dreamhooks._models.protocol import NO_USAGE

# The watchdog leads the child's process group and reads a pipe that only we hold. However we end, even by
# kill -9, the pipe closes and it kills the group.
_WATCHDOG = ["/bin/sh", "-c", "read _; kill -s KILL 0"]


class Children:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def run(
        self, command: Sequence[str], *, stdin: str = "", env: Mapping[str, str], cwd: str, timeout: float
    ) -> subprocess.CompletedProcess[str]:
        with ExitStack() as stack:
            with self._lock:
                if self._closed:
                    raise interrupted(usage=NO_USAGE)
                child, leader = stack.enter_context(_start(command, env, cwd))
                self._running.add(leader)
            stack.callback(self._forget, leader)
            try:
                out, err = child.communicate(stdin.encode(errors="replace"), timeout)
            except subprocess.TimeoutExpired:
                raise timed_out(timeout) from None
        if self._closed and child.returncode:
            raise interrupted(usage=None)
        return subprocess.CompletedProcess(
            command, child.returncode, out.decode(errors="replace"), err.decode(errors="replace")
        )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for leader in self._running:
                _kill(leader)

    def _forget(self, leader: subprocess.Popen[bytes]) -> None:
        with self._lock:
            self._running.discard(leader)


@contextmanager
def _start(
    command: Sequence[str], env: Mapping[str, str], cwd: str
) -> Iterator[tuple[subprocess.Popen[bytes], subprocess.Popen[bytes]]]:
    """Yields the child and the process to pass to `_kill`."""
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    with ExitStack() as stack:
        watchdog = None
        if os.name == "posix":
            watchdog = subprocess.Popen(_WATCHDOG, stdin=pipe, stdout=null, stderr=null, process_group=0)
            stack.enter_context(watchdog)
        group = watchdog.pid if watchdog else None
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd=cwd, process_group=group
        )
        stack.enter_context(child)
        stack.callback(_kill, watchdog or child)
        yield child, watchdog or child


def _kill(leader: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            leader.kill()
        else:
            os.killpg(leader.pid, signal.SIGKILL)
