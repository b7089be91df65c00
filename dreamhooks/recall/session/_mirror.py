"""A cached copy of `.agent/` in the shape of a store, so that hooks match and show it as they do the private one."""

import os

from dreamhooks.core._cache import load_cache, save_cache
from dreamhooks.core._files import append_file, remove_file, signature
from dreamhooks.core._project import Project
from dreamhooks.store._agent_paths import shared_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection
    from typing import TypeVar

    from dreamhooks.core._memory import Memory

    Found = TypeVar("Found")

# A hook waits while the copy is made. What recurs in older episodes has become a lesson.
NEWEST_EPISODES = 500
_SOURCES = ("shared", "semantic", "episodic")  # of one text, the first is kept, as in the brief


class Mirror:
    """Of one checkout as it is now. The first hook after any change to the files makes the copy anew."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = project.checkout_cache("mirror")
        self.numbers_by_path: dict[str, list[int]] = {}
        self._is_current = False
        if files := shared_signature(project):
            try:
                self.numbers_by_path = self._follow((project.root, files))
                self._is_current = True
            except OSError:
                pass  # a disk that takes no cache cannot note a delivery either

    def peek(self, look: "Callable[[Connection], Found]") -> "Found | None":
        from dreamhooks.store._peek import peek_at

        return peek_at(self._path, look) if self._is_current else None

    def _follow(self, files: object) -> dict[str, list[int]]:
        """The key names the copy too, which may have been damaged, or replaced by a slower hook."""
        note = self._project.checkout_cache("key-of-mirror")
        by_path: dict[str, list[int]] | None = load_cache(note, (files, signature(self._path)))
        if by_path is None:
            aside = f"{self._path}.{os.urandom(6).hex()}.tmp"
            try:
                append_file(aside, b"")  # SQLite would create it readable by everyone
                by_path = _write(aside, _memories(self._project))
                key = (files, signature(aside))
                os.replace(aside, self._path)
            finally:
                remove_file(aside)
            save_cache(note, key, by_path)
        return by_path


def _memories(project: Project) -> "list[Memory]":
    from dreamhooks.core._memory import text_key
    from dreamhooks.store._agent_dir import shared_memories

    shared = shared_memories(project, newest=NEWEST_EPISODES)
    by_text: dict[str, Memory] = {}
    for memory in sorted(
        shared.deliverable, key=lambda m: (_SOURCES.index(shared.source[m.id]), -m.created_at)
    ):
        by_text.setdefault(text_key(memory.text), memory)
    return list(by_text.values())


def _write(path: str, memories: "list[Memory]") -> dict[str, list[int]]:
    import sqlite3

    from dreamhooks.recall.session._recalled import numbers_by_path
    from dreamhooks.store._memories import put_memory
    from dreamhooks.store._schema import MIGRATIONS

    db = sqlite3.connect(path, isolation_level=None)
    try:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")
        for statements in MIGRATIONS:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        for memory in memories:
            put_memory(db, memory)
        db.commit()
        return numbers_by_path(db)
    except sqlite3.OperationalError as error:  # a full disk
        raise OSError(str(error)) from error
    finally:
        db.close()
