"""Nominates what a new lesson may repeat or contradict. Likeness decides nothing; a model does."""

import heapq
import math
import os
from collections import Counter
from itertools import chain, zip_longest

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.extras import require_extra
from dreamhooks._core.memory import Memory
from dreamhooks._search.candidates import search_memories
from dreamhooks._search.query import match_expression
from dreamhooks._search.semantic.vectors import (
    COMPARED,
    VECTORS,
    has_vector,
    private_texts,
    saved_vectors,
    vector_key,
)
from dreamhooks._sources.written.written import WrittenEntry
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memories
from dreamhooks._text.terms import key_roots

MOST_MEMORIES = 5
LEAST_COSINE = 0.5

MOST_WRITTEN = 2
_STEM_CHARS = 6


def judging_order(memory: Memory) -> tuple[float, str]:
    return (memory.evidence[0].at if memory.evidence else memory.created_at, memory.id)


def nearby_memories(db: Database, memory: Memory) -> list[Memory]:
    """The memories most like this one.

    Of two candidates only the later meets the earlier, so that each pair is judged once.
    """
    found = search_memories(db, _query(memory), 4 * MOST_MEMORIES, COMPARED)
    alternating = chain.from_iterable(zip_longest(found, _near_in_meaning(db, memory)))
    return [
        other
        for other in dict.fromkeys(filter(None, alternating))
        if other.id != memory.id
        and other.kind not in ("note", "primer")
        and (other.status != "candidate" or judging_order(other) < judging_order(memory))
    ][:MOST_MEMORIES]


def may_have_neighbours(db: Database, memory: Memory) -> bool:
    """Whether it may have neighbours. It stops at the first match, where ranking them reads the whole index."""
    expression = match_expression(_query(memory))
    match = """SELECT 1 FROM memory_index CROSS JOIN memories ON number = memory_index.rowid
        WHERE memory_index MATCH ? AND id != ? AND kind NOT IN ('note', 'primer')
        AND (status != 'candidate' OR confirmed_at < ?) LIMIT 1"""
    is_matched = (
        expression and db.execute(match, (expression, memory.id, judging_order(memory)[0])).fetchone()
    )
    return bool(is_matched or nearby_memories(db, memory))


def store_file(db: Database) -> str:
    return str(db.execute("PRAGMA database_list").fetchone()["file"])


def _query(memory: Memory) -> str:
    return f"{memory.text} {memory.topic}"


def _near_in_meaning(db: Database, memory: Memory) -> list[Memory]:
    """The memories nearest in meaning.

    Empty unless the embed step has left a vector for this memory beside the store.
    """
    path = os.path.join(os.path.dirname(store_file(db)), *VECTORS)
    if not has_vector(path, vector_key(memory.text)):
        return []
    try:
        require_extra("semantic")
    except DreamhooksError as error:
        log_bug("neighbours by meaning", error)
        return []
    from dreamhooks._search.semantic.space import cosines  # importable only now

    vectors = saved_vectors(path)
    keys = {each: vector_key(text) for each, text in private_texts(db, COMPARED).items()}
    near = cosines(vectors[key], keys, vectors) if (key := vector_key(memory.text)) in vectors else {}
    ids = heapq.nlargest(4 * MOST_MEMORIES, near, key=near.__getitem__)
    return get_memories(db, [each for each in ids if near[each] >= LEAST_COSINE])


class WrittenIndex:
    """Ranks them by the rare words that they share with a lesson."""

    def __init__(self, entries: list[WrittenEntry]) -> None:
        self._entries = [
            (entry, key_roots(f"{entry.heading} {entry.text}", _STEM_CHARS)) for entry in entries
        ]
        self._frequency = Counter(stem for _, stems in self._entries for stem in stems)

    def nearby(self, memory: Memory) -> list[WrittenEntry]:
        wanted = key_roots(memory.text, _STEM_CHARS)
        scored = [
            (sum(map(self._rarity, shared)) / len(stems) ** 0.25, entry)
            for entry, stems in self._entries
            if len(shared := wanted & stems) >= max(1, min(3, len(wanted) // 3))
        ]
        return [entry for _, entry in sorted(scored, key=lambda pair: -round(pair[0], 6))[:MOST_WRITTEN]]

    def _rarity(self, stem: str) -> float:
        return math.log(1 + len(self._entries) / self._frequency[stem])
