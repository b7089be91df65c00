"""One ranking of all that a project holds, private and shared."""

import sqlite3
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from dreamhooks.core._bug_log import log_bug
from dreamhooks.core._clock import now
from dreamhooks.core._memory import Memory, bare_id
from dreamhooks.core._project import Project
from dreamhooks.core._settings import Settings, load_settings
from dreamhooks.core._terms import is_lone_character
from dreamhooks.recall.freshness._freshness import Freshness
from dreamhooks.recall.search._home import Home
from dreamhooks.recall.search._index import Index
from dreamhooks.recall.search._private_home import PrivateHome
from dreamhooks.recall.search._query import query_terms
from dreamhooks.recall.search._ranking import SALIENCE_COLUMNS, Matches, Scores, match_all, with_meaning
from dreamhooks.recall.search._record_search import Found, search_record
from dreamhooks.recall.search._salience import Salience, bounded_salience, dreamd_salience
from dreamhooks.recall.search._shared_home import SharedHome
from dreamhooks.recall.search._stems import Stemmer
from dreamhooks.store._agent_dir import not_overruled
from dreamhooks.store._location import store_signature
from dreamhooks.store._memories import resolve_memory
from dreamhooks.store._schema import open_store

if TYPE_CHECKING:
    from dreamhooks.recall.search._meaning import Meaning

_FEWEST_CANDIDATES = 10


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

    def __init__(self, project: Project, patience: float = 5) -> None:
        """`patience` is the seconds that a search waits for the semantic extra."""
        self._project = project
        self._patience = patience
        self._meaning: Meaning | None = None
        self._stemmer = Stemmer()
        self._private = PrivateHome(project, self._stemmer)
        self._shared = SharedHome(project, self._stemmer)
        self._homes: tuple[Home, ...] = (self._private, self._shared)

    @property
    def problems(self) -> list[str]:
        """What the last search could not use."""
        problem = self._meaning.problem if self._meaning else ""
        return self._shared.problems + ([problem] if problem else [])

    def search(self, query: str, limit: int) -> list[Hit]:
        """Best first. Any text is a valid query."""
        try:
            return self._search(query, limit)
        except sqlite3.DatabaseError as error:
            self._recover(error)
        return self._search(query, limit)

    def search_record(self, query: str, limit: int) -> list[Found]:
        """Call it after `search`, whose connection it uses: opening the store costs more than most searches."""
        try:
            return search_record(self._private.db, query, limit) if store_signature(self._project) else []
        except sqlite3.DatabaseError:
            self._private.close()
        with open_store(self._project) as db:  # which puts the fault into words
            return search_record(db, query, limit)

    def get(self, typed_id: str) -> Memory:
        """By id or a unique start of one. A private memory may have any status."""
        with open_store(self._project) as db:
            return resolve_memory(db, typed_id, lambda: self._shared_starting(typed_id))

    def close(self) -> None:
        for home in self._homes:
            home.close()
        self._stemmer.close()
        if self._meaning:
            self._meaning.close()

    def _shared_starting(self, typed_id: str) -> list[Memory]:
        start = bare_id(typed_id)
        try:
            return self._shared.starting(start)
        except sqlite3.DatabaseError as error:
            self._recover(error)
        return self._shared.starting(start)

    def _recover(self, error: sqlite3.DatabaseError) -> None:
        """An index is damaged or cannot be written, unless the fault is the store's, which raises here."""
        self._private.close()
        with open_store(self._project) as db:
            for table in ("memories", "evidence", "changes", "revisions"):
                db.execute(f"SELECT count(*) FROM {table} NOT INDEXED").fetchone()
        if isinstance(error, sqlite3.OperationalError):  # a full or read-only disk is no bug
            for home in self._homes:
                home.stay_in_memory()
            return
        log_bug("search index", error)
        for home in self._homes:
            home.discard()

    def _search(self, query: str, limit: int) -> list[Hit]:
        stems = {
            stem: is_lone_character(term) for term, stem in self._stemmer.stems(query_terms(query)).items()
        }
        with self._private.current() as private, self._shared.current() as shared:
            homes = [
                (home, index) for home, index in zip(self._homes, (private, shared), strict=True) if index
            ]
            if not (homes and stems and limit > 0):
                return []
            settings = load_settings(self._project)
            topics = settings["search.salience"] != "dreamd"  # dreamd searches the content alone
            matches = match_all([index for _, index in homes], stems, topics=topics)
            count = max(_FEWEST_CANDIDATES, 2 * limit)
            while True:
                ranked, hits = self._rank(query, settings, matches, count), list[Hit]()
                is_everything = len(ranked) < count
                while ranked and (missing := limit - len(hits)):
                    hits += self._hits(homes, ranked[:missing])
                    del ranked[:missing]
                if len(hits) == limit or is_everything:
                    break
                count *= 4  # too many were overruled
        return self._with_freshness(hits)

    def _rank(self, query: str, settings: Settings, matches: list[Matches], count: int) -> list[_Candidate]:
        """At least `count`, if that many match."""
        instant = now()
        salience: Salience = dreamd_salience if settings["search.salience"] == "dreamd" else bounded_salience
        best = [each.best(count, salience, instant) for each in matches]
        if salience is dreamd_salience:
            scores = [
                {slot: each.bm25(slot) for slot in slots} for each, slots in zip(matches, best, strict=True)
            ]
        else:
            scores = [each.with_context(slots) for each, slots in zip(matches, best, strict=True)]
            if meaning := self._meaning_for(settings):
                scores = _blend(meaning, query, matches, scores, count)
        ranked = []
        for home, each in enumerate(matches):
            at, pain, importance, recurrence = (each.index.columns[name] for name in SALIENCE_COLUMNS)
            for slot, score in scores[home].items():
                weight = salience(instant - at[slot], pain[slot], importance[slot], recurrence[slot])
                ranked.append(_Candidate(score * weight, at[slot], home, slot, each.bm25(slot), weight))
        return sorted(ranked, reverse=True)

    def _meaning_for(self, settings: Settings) -> "Meaning | None":
        model = (settings["search.model_dir"],) if settings["search.semantic"] else None
        if self._meaning and self._meaning.model != model:
            self._meaning.close()
            self._meaning = None
        if model and not self._meaning:
            from dreamhooks.recall.search._meaning import Meaning  # its threads and processes cost memory

            self._meaning = Meaning(self._project, model, self._patience)
        return self._meaning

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


def _blend(
    meaning: "Meaning", query: str, matches: list[Matches], words: list[Scores], count: int
) -> list[Scores]:
    ids = [
        each.index.entry_at(slot)[0] for each, scores in zip(matches, words, strict=True) for slot in scores
    ]
    if not (by_id := meaning.cosines(query, ids, count)):
        return words
    cosines = [
        {slot: cosine for name, cosine in by_id.items() if (slot := each.index.slot_of(name)) is not None}
        for each in matches
    ]
    words = [
        scores | {slot: each.in_context(slot) for slot in near}
        for each, scores, near in zip(matches, words, cosines, strict=True)
    ]
    return with_meaning(words, cosines)
