"""The stores that search reads. They have one schema, and differ in how they are opened and kept current."""

import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from dreamhooks._core.files import signature
from dreamhooks._core.memory import Memory
from dreamhooks._core.project import Project
from dreamhooks._search.candidates import Row, read_rows
from dreamhooks._store.database import Database, open_database
from dreamhooks._store.memories import select_memories
from dreamhooks._store.schema import MIGRATIONS
from dreamhooks._team.mirror import Mirror
from dreamhooks._team.paths import LESSONS, LOG, shared_signature, source_of

WAIT_SECONDS = 5.0  # for the mirror to catch up
_MOST_AWAITED = 15_000  # memories; more would not be ready in that time
_POLL_SECONDS = 0.02
_MOST_ALIKE_IDS = 6


class SearchedStore(ABC):
    """Stays open until it changes, since opening costs more than a search."""

    def __init__(self) -> None:
        self.db: Database | None = None  # None while there is nothing to search
        self.problems: list[str] = []
        self._opened = ExitStack()
        self._seen: object = None

    @abstractmethod
    def refresh(self) -> None:
        """Makes `db` the store as it is now."""

    @abstractmethod
    def source(self, memory: Memory) -> str:
        """What dreamd would call it: episodic, semantic or shared."""

    @abstractmethod
    def recurrence(self, row: Row) -> int:
        """How often the matter came up."""

    def repeats(self, rows: Sequence[Row], most: int) -> list[tuple[Row, Row]]:
        """Pairs of one of those rows and a memory with its text that the index leaves out."""
        return []

    def close(self) -> None:
        self._opened.close()
        self.db = self._seen = None


class OwnStore(SearchedStore):
    """A store that the writer keeps, with its index."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def refresh(self) -> None:
        seen = signature(self._path) + signature(f"{self._path}-wal")
        if seen != self._seen:
            self.close()  # the file may have been replaced
            if seen:
                self.db = self._opened.enter_context(open_database(self._path, MIGRATIONS, write=False))
                self.db.execute("PRAGMA cache_size = -4000")
            self._seen = seen

    def source(self, memory: Memory) -> str:
        return "episodic" if memory.author == "agent" and memory.trust == "observed" else "semantic"

    def recurrence(self, row: Row) -> int:
        return row.witnesses or 1


class MirrorStore(SearchedStore):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self._mirror = Mirror(project, follow=False)
        self._is_first = True
        self._events_by_topic: dict[str, int] = {}

    def refresh(self) -> None:
        mirror = self._mirror
        mirror.follow(thoroughly=self._is_first)
        self._is_first = False
        give_up = time.monotonic() + WAIT_SECONDS
        while self._is_worth_waiting() and time.monotonic() < give_up:
            time.sleep(_POLL_SECONDS)
            mirror.follow()
        if mirror.is_unwritable:
            self._refresh_in_memory()
            return
        seen = mirror.exists and (signature(mirror.path), mirror.checked_at)
        if seen != self._seen:
            self.close()
            if mirror.exists and signature(mirror.path):
                uri = f"{Path(mirror.path).absolute().as_uri()}?mode=ro"
                self._use(sqlite3.connect(uri, uri=True, isolation_level=None))
            self._seen = seen
        self.problems = list(mirror.problems)
        if mirror.is_behind:
            left = f" (about {mirror.cost_left:,} entries are left)" if mirror.cost_left > 1 else ""
            self.problems.insert(
                0, f".agent/ is still being indexed{left}, so results may be missing. Search again shortly."
            )

    def discard(self) -> None:
        """Removes a damaged mirror, which the next search makes again."""
        from dreamhooks._team.mirror_update import discard

        self.close()
        with suppress(OSError):
            discard(self._mirror)

    def source(self, memory: Memory) -> str:
        return source_of(memory.home)

    def recurrence(self, row: Row) -> int:
        """The events with an episode's topic, or with a lesson's topic or one below it."""
        if row.home == LOG:
            return self._events(row.topic)
        if row.home != LESSONS or not row.topic:
            return 1
        return self._count("(topic = ?2 OR topic >= ?2 || '::' AND topic < ?2 || ':;')", row.topic) or 1

    def repeats(self, rows: Sequence[Row], most: int) -> list[tuple[Row, Row]]:
        by_text = {row.text_key: row for row in rows if row.home == LOG}
        if not (self.db and by_text):
            return []
        clause = "text_key IN (SELECT value FROM json_each(?)) AND +status = 'merged'"
        twins = read_rows(self.db, f"{clause} LIMIT {most}", list(by_text))
        return [(by_text[twin.text_key], twin) for twin in twins]

    def starting(self, start: str) -> list[Memory]:
        """A few of the memories whose id starts so, in any case."""
        self.refresh()
        if not self.db:
            return []
        start = f"evt_{start[4:].upper()}" if start.startswith("evt_") else start
        clause = "WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT ?2"
        return select_memories(self.db, clause, (start, _MOST_ALIKE_IDS))

    def _events(self, topic: str) -> int:
        if topic not in self._events_by_topic:
            self._events_by_topic[topic] = self._count("topic = ?2", topic)
        return self._events_by_topic[topic]

    def _count(self, clause: str, topic: str) -> int:
        assert self.db
        query = f"SELECT count(*) FROM memories WHERE home = ?1 AND {clause}"
        return int(self.db.execute(query, (LOG, topic)).fetchone()[0])

    def _is_worth_waiting(self) -> bool:
        mirror = self._mirror
        return mirror.is_behind and mirror.cost_left <= _MOST_AWAITED

    def _use(self, db: Database) -> None:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA cache_size = -4000")
        self.db, self._events_by_topic = self._opened.enter_context(closing(db)), {}

    def _refresh_in_memory(self) -> None:
        from dreamhooks._team.mirror_update import mirror_in_memory

        if (seen := shared_signature(self._mirror.project)) != self._seen:
            self.close()
            db, update = mirror_in_memory(self._mirror.project, _MOST_AWAITED)
            self._use(db)
            self._seen, self.problems = seen, update.problems()
            if update.cost_left:
                self.problems.insert(
                    0,
                    f"Only a part of .agent/ is searched, because {self._mirror.path} cannot be written. "
                    "Free some space, or check the folder's permissions.",
                )
