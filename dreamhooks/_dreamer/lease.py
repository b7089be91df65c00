"""One run at a time per project and kind of work. These are kernel locks, so they end with their holder."""

import glob
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from dreamhooks._core.errors import DreamhooksError, StoreError
from dreamhooks._core.files import make_private_dir, stop_if_erased
from dreamhooks._core.project import Project

MEMORY = "memory"


class AlreadyRunning(DreamhooksError):
    pass


@contextmanager
def lease(project: Project, patience: float, name: str = MEMORY, *, by_hand: bool = True) -> Iterator[None]:
    """Holds the named lease.

    A run by hand keeps a second lock from the moment it asks, which tells a background run to give way.
    """
    wanted, held = _lock(project, f"{name}-wanted"), _lock(project, name)
    try:
        _acquire(project, wanted, max(patience, 0.2))
        if not by_hand:
            wanted.release()
        _acquire(project, held, patience)
        yield
    finally:
        held.release()
        wanted.release()


def is_wanted(project: Project, name: str) -> bool:
    stop_if_erased()  # the lock is a file
    try:
        with _lock(project, f"{name}-wanted").acquire(timeout=0.05):
            return False
    except Timeout:
        return True


def is_any_held(project: Project) -> bool:
    try:
        for path in glob.glob(os.path.join(glob.escape(project.state_path()), "*.lock")):
            if not path.endswith("background.lock"):  # the hooks' own, and no lease
                with FileLock(path, mode=0o600).acquire(timeout=0):
                    pass
    except OSError:  # a Timeout is one; with any other it cannot be told
        return True
    return False


def _lock(project: Project, name: str) -> FileLock:
    return FileLock(project.state_path(f"{name}.lock"), mode=0o600)


def _wait_for(project: Project, lock: FileLock, deadline: float) -> None:
    """Waits for the lock. filelock's own waiting would create the folder again after a reset."""
    while True:
        make_private_dir(project.state_path())
        try:
            lock.acquire(timeout=0)
            return
        except Timeout:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.05)


def _acquire(project: Project, lock: FileLock, patience: float) -> None:
    try:
        _wait_for(project, lock, time.monotonic() + patience)
    except Timeout as error:
        raise AlreadyRunning(
            "A dream is already running in this project.", "`dreamhooks status` shows what is left."
        ) from error
    except OSError as error:
        raise StoreError(
            f"{project.state_path()} cannot be written: {error.strerror}.",
            "Mend that, or set DREAMHOOKS_HOME to a folder that you can write.",
        ) from error
