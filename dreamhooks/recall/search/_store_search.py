"""Full-text search inside the private store, for tasks. What users and agents call is the Searcher."""

import json
from collections.abc import Sequence

from dreamhooks.core._memory import Memory
from dreamhooks.core._terms import is_lone_character, key_terms, split_terms
from dreamhooks.store._database import Database
from dreamhooks.store._memories import get_memories

MAX_QUERY_CHARS = 10_000
MAX_QUERY_TERMS = 64


def query_terms(query: str) -> list[str]:
    """Stop words and lone characters count only in a query that has nothing else."""
    query = query[:MAX_QUERY_CHARS]
    terms = key_terms(query) or list(dict.fromkeys(split_terms(query)))
    return ([term for term in terms if not is_lone_character(term)] or terms)[:MAX_QUERY_TERMS]


def match_expression(query: str) -> str:
    """Any text as an FTS5 query for any of its words. Terms are quoted, so none is read as syntax."""
    return " OR ".join(f'"{term}"' + "*" * is_lone_character(term) for term in query_terms(query))


def search_memories(
    db: Database, query: str, limit: int, statuses: Sequence[str] = ("active",)
) -> list[Memory]:
    """Best match first."""
    expression = match_expression(query)
    if not expression:
        return []
    rows = db.execute(
        """SELECT id FROM memory_index CROSS JOIN memories ON number = memory_index.rowid
           WHERE memory_index MATCH ? AND status IN (SELECT value FROM json_each(?))
           ORDER BY bm25(memory_index), id LIMIT ?""",
        (expression, json.dumps(statuses), limit),
    )
    return get_memories(db, [memory_id for (memory_id,) in rows])
