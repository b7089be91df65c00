"""Full-text search inside the private store, for tasks. What users and agents call is the Searcher."""

import json
from collections.abc import Sequence

from dreamhooks._core.memory import Memory
from dreamhooks._search.query import match_expression
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memories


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
