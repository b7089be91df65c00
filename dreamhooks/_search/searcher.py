"""One ranking of all that a project holds, private and shared."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.memory import Memory, bare_id
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._search.bm25 import Bm25
from dreamhooks._search.period import ALL_TIME, Period
from dreamhooks._search.purge import remove_old_indexes
from dreamhooks._search.query import query_terms
from dreamhooks._search.ranking import Ranked, rank, rank_as_dreamd
from dreamhooks._search.record_search import Found, search_record
from dreamhooks._search.stores import MirrorStore, OwnStore, SearchedStore
from dreamhooks._store.location import USER_WIDE, store_path
from dreamhooks._store.memories import get_memories, resolve_memory
from dreamhooks._store.profile import user_wide_memories, without_quotes
from dreamhooks._store.schema import open_store
from dreamhooks._team.folder import as_in_file, not_overruled

if TYPE_CHECKING:
    from dreamhooks._search.semantic.child_client import Meaning

_FEWEST_CANDIDATES = 10


class Hit(NamedTuple):
    memory: Memory
    score: float
    bm25: float
    salience: float
    recurrence: int
    source: str  # episodic, semantic or shared
    stale: str  # why, or ""


class Searcher:
    """Searches a project, in one thread.

    It may live long: each search sees the stores, files and settings as they are.
    """

    def __init__(self, project: Project, patience: float = 5) -> None:
        """`patience` is the seconds that a search waits for the semantic extra."""
        self._project = project
        self._patience = patience
        self._meaning: Meaning | None = None
        self._private, self._shared = OwnStore(store_path(project)), MirrorStore(project)
        self._user_wide = OwnStore(store_path(USER_WIDE))
        self._stores: list[SearchedStore] = [self._private, self._shared, self._user_wide]
        remove_old_indexes(project)

    @property
    def problems(self) -> list[str]:
        """What the last search could not use."""
        problem = self._meaning.problem if self._meaning else ""
        return [each for store in self._stores for each in store.problems] + ([problem] if problem else [])

    def search(self, query: str, limit: int, period: Period = ALL_TIME) -> list[Hit]:
        """The hits, best first. Any text is a valid query."""
        try:
            return self._search(query, limit, period)
        except sqlite3.DatabaseError as error:
            self._recover(error)
        with open_store(self._project):  # which puts a second fault into words
            return self._search(query, limit, period)

    def search_record(self, query: str, limit: int, period: Period = ALL_TIME) -> list[Found]:
        """The matching entries of the record.

        Call it after `search`, whose connection it uses: opening the store costs more than most searches.
        """
        try:
            return search_record(self._private.db, query, limit, period) if self._private.db else []
        except sqlite3.DatabaseError:
            self._private.close()
        with open_store(self._project) as db:  # which puts the fault into words
            return search_record(db, query, limit, period)

    def get(self, typed_id: str) -> Memory:
        """The memory with that id, or with a unique start of it. A private memory may have any status."""
        with open_store(self._project) as db:
            return resolve_memory(
                db, typed_id, lambda: self._shared_starting(typed_id) + user_wide_memories()
            )

    def close(self) -> None:
        for store in self._stores:
            store.close()
        if self._meaning:
            self._meaning.close()

    def _shared_starting(self, typed_id: str) -> list[Memory]:
        start = bare_id(typed_id)
        try:
            return list(map(as_in_file, self._shared.starting(start)))
        except sqlite3.DatabaseError as error:
            self._recover(error)
        return list(map(as_in_file, self._shared.starting(start)))

    def _recover(self, error: sqlite3.DatabaseError) -> None:
        """Discards the mirror, which is damaged or was purged.

        If the fault is the private store's, that raises here.
        """
        for store in self._stores:
            store.close()
        with open_store(self._project) as db:
            for table in ("memories", "evidence", "memory_index", "memory_index_data"):
                db.execute(f"SELECT count(*) FROM {table} NOT INDEXED").fetchone()
        if not isinstance(error, sqlite3.OperationalError):
            log_bug("mirror of .agent/", error)
        self._shared.discard()

    def _search(self, query: str, limit: int, period: Period) -> list[Hit]:
        for store in self._stores:
            store.refresh()
        stores, dbs = [s for s in self._stores if s.db], [s.db for s in self._stores if s.db]
        if not (stores and (terms := query_terms(query)) and limit > 0):
            return []
        settings = load_settings(self._project)
        as_dreamd = settings["search.salience"] == "dreamd"
        meaning = None if as_dreamd else self._meaning_for(settings)
        cosines = partial(meaning.cosines, query) if meaning else None
        with ExitStack() as snapshots:
            for db in dbs:
                db.execute("BEGIN")
                snapshots.callback(db.rollback)
            bm25 = Bm25(dbs, terms, topics=not as_dreamd)  # dreamd searches the content alone
            count = max(_FEWEST_CANDIDATES, 2 * limit)
            while True:
                ranked, has_more = (
                    rank_as_dreamd(stores, bm25, count) if as_dreamd else rank(stores, bm25, count, cosines)
                )
                hits: list[Hit] = []
                while ranked and (missing := limit - len(hits)):
                    hits += (hit for hit in self._hits(ranked[:missing]) if _is_from(period, hit.memory))
                    del ranked[:missing]
                if len(hits) == limit or not has_more:
                    break
                count *= 4  # too many were overruled, or from another time
        return self._with_freshness(hits)

    def _meaning_for(self, settings: Settings) -> "Meaning | None":
        model = (settings["search.model_dir"],) if settings["search.semantic"] else None
        if self._meaning and self._meaning.model != model:
            self._meaning.close()
            self._meaning = None
        if model and not self._meaning:
            from dreamhooks._search.semantic.child_client import (
                Meaning,  # its threads and processes cost memory
            )

            self._meaning = Meaning(self._project, model, self._patience)
        return self._meaning

    def _hits(self, ranked: list[Ranked]) -> Iterator[Hit]:
        found: dict[tuple[SearchedStore, str], Memory] = {}
        for store in self._stores:
            if store.db and (ids := [each.id for each in ranked if each.store is store]):
                memories = get_memories(store.db, ids)
                if store is self._shared:
                    memories = list(map(as_in_file, memories))
                    memories = not_overruled(self._private.db, memories) if self._private.db else memories
                elif store is self._user_wide:
                    memories = list(map(without_quotes, memories))
                found |= {(store, memory.id): memory for memory in memories}
        for score, _, memory_id, bm25, salience, recurrence, store in ranked:
            if memory := found.get((store, memory_id)):
                yield Hit(memory, score, bm25, salience, recurrence, store.source(memory), "")

    def _with_freshness(self, hits: list[Hit]) -> list[Hit]:
        if not any(hit.memory.anchors for hit in hits):
            return hits
        freshness = Freshness(self._project)
        hits = [hit._replace(stale=freshness.problem(hit.memory.anchors, hit.memory.text)) for hit in hits]
        freshness.save()
        return hits


def _is_from(period: Period, memory: Memory) -> bool:
    """Whether it was said or written then. A dream may have stored it much later."""
    return any(map(period.holds, [e.at for e in memory.evidence if e.voice != "code"] or [memory.created_at]))
