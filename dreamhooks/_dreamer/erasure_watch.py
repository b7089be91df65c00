"""Stops a run once the user erases something, since its jobs and answers may hold the words in memory.

One stamp serves all projects, because profiles and offers carry words between them. An erasure lengthens
it and a reset removes it. A call is reserved in a transaction, so the check on writes also stops requests.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from filelock import FileLock

from dreamhooks._core.files import append_file, erasure_checks, make_private_dir, read_small, remove_file
from dreamhooks._core.paths import data_dir
from dreamhooks._dreamer.context import RunRequest

Result = TypeVar("Result")


class ErasedMeanwhile(BaseException):
    """Stops a run after an erasure.

    It is no Exception, so that no handler takes it for a failure and writes that down.
    """


class ResetMeanwhile(SystemExit):
    """Ends the command, since whatever it did next would bring files back."""

    def __init__(self) -> None:
        super().__init__("The dream stopped, because `dreamhooks reset --everything` erased its data.")


def minding_erasures(run: Callable[[RunRequest], Result], request: RunRequest) -> Result:
    """What `run` returns. After an erasure it starts again, and so plans from what is left."""
    while not request.dry_run:  # a dry run sends and keeps nothing
        with suppress(ErasedMeanwhile), _watching(erasures=True):
            return run(request)
        request = replace(request, options=replace(request.options, force=False), resumed=True)
    return run(request)


@contextmanager
def stopping_at_reset(since_file: str = "") -> Iterator[None]:
    """Ends the command if a reset happens between runs, or has removed `since_file` before the first."""
    with _watching(erasures=False, since_file=since_file):
        yield


@contextmanager
def erasing() -> Iterator[Callable[[], None]]:
    """Gives the function that stops the runs in flight. No run starts until the block ends."""
    with _lock():
        yield lambda: append_file(_stamp_path(), b".")


@contextmanager
def resetting() -> Iterator[None]:
    with _lock():
        remove_file(_stamp_path())
        yield
    remove_file(_lock_path())


@contextmanager
def _watching(*, erasures: bool, since_file: str = "") -> Iterator[None]:
    path, seen = _stamp_path(), ""
    if since_file and not os.path.exists(since_file):
        raise ResetMeanwhile
    with suppress(OSError), _lock():  # the store will say why nothing can be written
        if since_file and not os.path.exists(since_file):  # it waited for the reset's lock
            remove_file(_lock_path())
            raise ResetMeanwhile
        if not read_small(path).strip("."):
            append_file(path, os.urandom(8).hex().encode())
        seen = read_small(path)

    def check() -> None:
        current = read_small(path)
        if not current.startswith(seen):
            raise ResetMeanwhile
        if erasures and seen and current != seen:
            raise ErasedMeanwhile

    erasure_checks.append(check)
    try:
        yield
    finally:
        erasure_checks.remove(check)


def _lock() -> FileLock:
    make_private_dir(data_dir())
    return FileLock(_lock_path(), mode=0o600)


def _stamp_path() -> str:
    return os.path.join(data_dir(), "erasure.stamp")


def _lock_path() -> str:
    return os.path.join(data_dir(), "erasure.lock")
