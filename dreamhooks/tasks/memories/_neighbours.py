"""Nominates what a new lesson may repeat or contradict. Likeness decides nothing; a model does."""

import heapq
import os
from itertools import chain, zip_longest

from dreamhooks.core._bug_log import log_bug
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._extras import require_extra
from dreamhooks.core._memory import Memory
from dreamhooks.recall.search._query import match_expression
from dreamhooks.recall.search._store_search import search_memories
from dreamhooks.recall.search._vectors import (
    COMPARED,
    VECTORS,
    has_vector,
    private_texts,
    saved_vectors,
    vector_key,
)
from dreamhooks.store._database import Database
from dreamhooks.store._memories import get_memories

MOST_MEMORIES = 5
LEAST_COSINE = 0.5


def judging_order(memory: Memory) -> tuple[float, str]:
    return (memory.evidence[0].at if memory.evidence else memory.created_at, memory.id)


def nearby_memories(db: Database, memory: Memory) -> list[Memory]:
    """Of two candidates only the later meets the earlier, so that each pair is judged once."""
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
    """Never false if it has any. It stops at the first match, where ranking them reads the whole index."""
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
    """Nearest first. Empty unless the embed step has left a vector for this memory beside the store."""
    path = os.path.join(os.path.dirname(store_file(db)), *VECTORS)
    if not has_vector(path, vector_key(memory.text)):
        return []
    try:
        require_extra("semantic")
    except DreamhooksError as error:
        log_bug("neighbours by meaning", error)
        return []
    from dreamhooks.embeddings._space import cosines  # importable only now

    vectors = saved_vectors(path)
    keys = {each: vector_key(text) for each, text in private_texts(db, COMPARED).items()}
    near = cosines(vectors[key], keys, vectors) if (key := vector_key(memory.text)) in vectors else {}
    ids = heapq.nlargest(4 * MOST_MEMORIES, near, key=near.__getitem__)
    return get_memories(db, [each for each in ids if near[each] >= LEAST_COSINE])
