"""One ranking of all that a project holds, private and shared."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

from dreamhooks.core._bug_log import log_bug
from dreamhooks.core._clock import now
from dreamhooks.core._memory import Memory
from dreamhooks.core._project import Project
from dreamhooks.core._settings import load_settings
from dreamhooks.core._terms import is_lone_character
from dreamhooks.recall._freshness import Freshness
from dreamhooks.recall._home import Home
from dreamhooks.recall._index import Index
from dreamhooks.recall._private_home import PrivateHome
from dreamhooks.recall._ranking import Scores, bm25_scores, with_context
from dreamhooks.recall._salience import Salience, bounded_salience, dreamd_salience
from dreamhooks.recall._search import query_terms
from dreamhooks.recall._shared_home import SharedHome
from dreamhooks.recall._stems import Stemmer
from dreamhooks.store._agent_dir import not_overruled, shared_memories
from dreamhooks.store._memories import resolve_memory
from dreamhooks.store._schema import open_store

_FEWEST_CANDIDATES = 30


class Hit(NamedTuple):
    memory: Memory
    score: float
    bm25: float
    salience: float
    recurrence: int
    source: str  # episodic, semantic or shared
    stale: str  # why, or ""


class _Candidate(NamedTuple):
    score: float
    at: float
    home: int
    slot: int
    bm25: float
    salience: float


class Searcher:
    """May live long: each search sees the stores, files and settings as they are. For one thread."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._stemmer = Stemmer()
        self._private = PrivateHome(project, self._stemmer)
        self._shared = SharedHome(project, self._stemmer)
        self._homes: tuple[Home, ...] = (self._private, self._shared)

    @property
    def problems(self) -> list[str]:
        """What the last search could not use."""
        return self._shared.problems

    def search(self, query: str, limit: int) -> list[Hit]:
        """Best first. Any text is a valid query."""
        try:
            return self._search(query, limit)
        except sqlite3.DatabaseError as error:
            self._recover(error)
        return self._search(query, limit)

    def get(self, typed_id: str) -> Memory:
        """By id or a unique start of one. A private memory may have any status."""
        with open_store(self._project) as db:
            return resolve_memory(db, typed_id, lambda: shared_memories(self._project).memories)

    def close(self) -> None:
        for home in self._homes:
            home.close()
        self._stemmer.close()

    def _recover(self, error: sqlite3.DatabaseError) -> None:
        """An index is damaged or cannot be written, unless the fault is the store's, which raises here."""
        self._private.close()
        with open_store(self._project) as db:
            for table in ("memories", "evidence", "changes", "revisions"):
                db.execute(f"SELECT count(*) FROM {table} NOT INDEXED").fetchone()
        log_bug("search index", error)
        for home in self._homes:
            if isinstance(error, sqlite3.OperationalError):
                home.stay_in_memory()
            else:
                home.discard()

    def _search(self, query: str, limit: int) -> list[Hit]:
        settings = load_settings(self._project)
        stems = self._stemmer.stems(query_terms(query))
        with ExitStack() as opened:
            homes = [(home, index) for home in self._homes if (index := opened.enter_context(home.current()))]
            indexes = [index for _, index in homes]
            words = bm25_scores(indexes, {stem: is_lone_character(term) for term, stem in stems.items()})
            if settings["search.salience"] == "dreamd":
                matches, salience = words, dreamd_salience
            else:
                count = max(_FEWEST_CANDIDATES, 2 * limit)
                matches = [with_context(*pair, count) for pair in zip(indexes, words, strict=True)]
                salience = bounded_salience
            ranked = sorted(_candidates(indexes, words, matches, salience), reverse=True)
            hits: list[Hit] = []
            while ranked and (missing := limit - len(hits)) > 0:
                hits += self._hits(homes, ranked[:missing])
                del ranked[:missing]
        return self._with_freshness(hits)

    def _hits(self, homes: list[tuple[Home, Index]], candidates: list[_Candidate]) -> Iterator[Hit]:
        found = []
        for number, (home, index) in enumerate(homes):
            slots = [candidate.slot for candidate in candidates if candidate.home == number]
            memories = home.memories_at(index, slots) if slots else {}
            if memories and home is self._shared and len(homes) > 1:
                kept = not_overruled(self._private.db, [memory for memory, _ in memories.values()])
                memories = {slot: pair for slot, pair in memories.items() if pair[0] in kept}
            found.append(memories)
        for score, _, number, slot, bm25, salience in candidates:
            if slot in found[number]:
                memory, source = found[number][slot]
                yield Hit(
                    memory, score, bm25, salience, homes[number][1].columns["recurrence"][slot], source, ""
                )

    def _with_freshness(self, hits: list[Hit]) -> list[Hit]:
        if not any(hit.memory.anchors for hit in hits):
            return hits
        freshness = Freshness(self._project)
        hits = [hit._replace(stale=freshness.problem(hit.memory.anchors, hit.memory.text)) for hit in hits]
        freshness.save()
        return hits


def _candidates(
    indexes: list[Index], words: list[Scores], matches: list[Scores], salience: Salience
) -> Iterator[_Candidate]:
    instant = now()
    for home, index in enumerate(indexes):
        at, pain, importance, recurrence = (
            index.columns[name] for name in ("at", "pain", "importance", "recurrence")
        )
        for slot, match in matches[home].items():
            weight = salience(instant - at[slot], pain[slot], importance[slot], recurrence[slot])
            yield _Candidate(match * weight, at[slot], home, slot, words[home].get(slot, 0.0), weight)
