"""The private store's active memories, for search. The ledger says which of them changed."""

import json
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import compress

from dreamhooks.core._memory import Memory
from dreamhooks.core._project import Project, find_project
from dreamhooks.recall.search._home import Home, checksum, entry_of
from dreamhooks.recall.search._index import Index, IndexEntry
from dreamhooks.recall.search._stems import Stemmer
from dreamhooks.store._database import Database
from dreamhooks.store._location import store_signature
from dreamhooks.store._memories import get_memories
from dreamhooks.store._schema import open_store

_BATCH = 200
_MOST_HERE = 500  # memories to index in this process


class PrivateHome(Home):
    def __init__(self, project: Project, stemmer: Stemmer) -> None:
        super().__init__(project, "search", stemmer)
        self._opened = ExitStack()
        self._db: Database | None = None

    @property
    def db(self) -> Database:
        """Stays open until the store changes: opening it costs more than a search."""
        if not self._db:
            self._db = self._opened.enter_context(open_store(self._project))
            self._db.execute("PRAGMA cache_size = -200")
        return self._db

    def signature(self) -> object:
        signature = store_signature(self._project)
        # File times are too coarse to tell two quick commits apart.
        return signature and (signature, self.db.execute("PRAGMA data_version").fetchone()[0])

    def catch_up(self, index: Index) -> bool:
        with index.reading(), self._snapshot():
            if index.mark == self._last_change():
                return self._totals_match(index)
        with index.writing(), self._snapshot():
            if not index.mark or index.mark != self._last_change(index.mark[0]):
                return False
            rows = self.db.execute("SELECT memory FROM revisions WHERE change > ?", (index.mark[0],))
            changed = {memory_id for (memory_id,) in rows}
            if len(changed) > _MOST_HERE:
                return False
            index.update(
                self._entries("id IN (SELECT value FROM json_each(?))", json.dumps(list(changed))), changed
            )
            index.mark = self._last_change()
            return self._totals_match(index)

    def read_all(self, index: Index) -> None:
        with index.writing(), self._snapshot():
            index.update(self._entries("true"), index.ids())
            index.mark = self._last_change()

    def is_large(self) -> bool:
        return bool(self.db.execute("SELECT count(*) > ? FROM memories", (_MOST_HERE,)).fetchone()[0])

    def memories_at(self, index: Index, slots: list[int]) -> dict[int, tuple[Memory, str]]:
        slot_of = {index.entry_at(slot)[0]: slot for slot in slots}
        memories = get_memories(self.db, list(slot_of))
        return {slot_of[m.id]: (m, _source(m)) for m in memories if m.status == "active"}

    def close(self) -> None:
        super().close()
        self._opened.close()
        self._db = None

    @contextmanager
    def _snapshot(self) -> Iterator[None]:
        self.db.execute("BEGIN")
        try:
            yield
        finally:
            self.db.rollback()

    def _last_change(self, at_most: int = 2**62) -> tuple[int, int]:
        """Its number and a checksum, which tells this ledger from that of a store that it replaced."""
        row = self.db.execute(
            "SELECT id, body FROM changes WHERE id <= ? ORDER BY id DESC LIMIT 1", (at_most,)
        ).fetchone()
        return (row[0], checksum(row[1])) if row else (0, 0)

    def _totals_match(self, index: Index) -> bool:
        """Catches what went past the ledger, such as a repair or a row deleted by hand."""
        count, total = self.db.execute(
            "SELECT count(*), total(confirmed_at) FROM memories WHERE status = 'active'"
        ).fetchone()
        lengths = index.columns["length"]
        indexed = sum(compress(index.columns["at"], lengths))
        return count == len(lengths) - lengths.count(0) and math.isclose(total, indexed, rel_tol=1e-11)

    def _entries(self, clause: str, *values: str) -> Iterator[IndexEntry]:
        rows = self.db.execute(
            f"SELECT id, number FROM memories WHERE +status = 'active' AND {clause}", values
        )
        while numbers := dict(rows.fetchmany(_BATCH)):
            for memory in get_memories(self.db, list(numbers)):
                yield entry_of(memory, max(memory.witnesses, 1), numbers[memory.id])


def main(root: str) -> None:
    PrivateHome(find_project(root), Stemmer()).read_all_as_child()


def _source(memory: Memory) -> str:
    return "episodic" if memory.author == "agent" and memory.trust == "observed" else "semantic"
