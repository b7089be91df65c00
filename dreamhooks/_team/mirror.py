"""The mirror: `.agent/` as a cached store, which hooks and search read as they read the private one."""

import os
import time

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.files import make_private_dir, signature, try_lock
from dreamhooks._core.project import Project
from dreamhooks._team.paths import MEMORIES, quick_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection
    from typing import TypeVar

    Found = TypeVar("Found")

RECHECK_SECONDS = 60  # in a crowded folder, a file that was edited in place goes unseen so long


class Mirror:
    """The mirror of one checkout. A small cache beside the store says how far it follows the files."""

    def __init__(self, project: Project, *, follow: bool = True) -> None:
        self.project = project
        self.path = project.checkout_cache("mirror")
        self.files: dict[str, tuple[int, ...]] = {}  # the signatures of what it follows
        self.checked_at = 0.0
        self.cost_left = 0  # about the number of memories that it still lacks
        self.numbers_by_path: dict[str, list[int]] = {}
        self.problems: list[str] = []
        self.stored: tuple[int, ...] = ()  # the signature of the store
        self.exists = False
        self.is_behind = False
        self.is_unwritable = False
        if follow:
            self.follow()

    def follow(self, *, thoroughly: bool = False) -> None:
        """Takes in a bounded part of what has changed, and leaves the rest to a detached process.

        `thoroughly` looks at each file even of a crowded folder.
        """
        files = quick_signature(self.project)
        self.exists = self.is_behind = self.is_unwritable = False
        if not files:
            self.files, self.numbers_by_path, self.problems, self.cost_left = {}, {}, [], 0
            return
        self.load_progress()
        self.exists = bool(self.stored)
        is_same = self.files == files and self.stored == signature(self.path)
        self.is_behind = not is_same or self.cost_left > 0
        is_old = not 0 <= time.time() - self.checked_at < RECHECK_SECONDS
        if not self.is_behind and not (MEMORIES in files and (thoroughly or is_old)):
            return
        try:
            self._update(here=thoroughly or self.is_behind)
        except OSError:
            self.exists = self.is_behind = False
            self.is_unwritable, self.numbers_by_path = True, {}

    def peek(self, look: "Callable[[Connection], Found]") -> "Found | None":
        from dreamhooks._store.hook_connection import peek_at

        return peek_at(self.path, look) if self.exists else None

    def load_progress(self) -> None:
        progress = load_cache(self.project.checkout_cache("key-of-mirror"), self.project.root)
        self.files, self.stored, self.checked_at, self.cost_left, self.numbers_by_path, self.problems = (
            progress or ({}, (), 0.0, 0, {}, [])
        )

    def save_progress(self) -> None:
        progress = (
            self.files,
            self.stored,
            self.checked_at,
            self.cost_left,
            self.numbers_by_path,
            self.problems,
        )
        save_cache(self.project.checkout_cache("key-of-mirror"), self.project.root, progress)

    def open_lock(self) -> int:
        """The file whose kernel lock is held by whoever writes the mirror."""
        make_private_dir(os.path.dirname(self.path))
        return os.open(self.project.checkout_cache("lock-of-mirror"), os.O_RDWR | os.O_CREAT, 0o600)

    def _update(self, *, here: bool) -> None:
        lock = self.open_lock()
        try:
            if not try_lock(lock):
                return
            if here:
                from dreamhooks._team.mirror_update import update_briefly

                update_briefly(self)
                self.exists, self.is_behind = True, self.cost_left > 0
            if self.cost_left or not here:
                from dreamhooks._core.detach import start_detached_child

                start_detached_child("dreamhooks._team.mirror_update", self.project.root, lock)
        finally:
            os.close(lock)
