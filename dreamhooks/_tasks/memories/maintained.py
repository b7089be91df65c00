"""The memories that mapping, verifying, curating and classifying look after."""

from dreamhooks._core.memory import Memory, digest
from dreamhooks._store.database import Database
from dreamhooks._store.deliverable import DELIVERABLE
from dreamhooks._store.jobs import finished_keys
from dreamhooks._store.memories import get_memories, select_memories


def maintained_memories(db: Database, condition: str, *, with_candidates: bool = False) -> list[Memory]:
    """The active ones, oldest first, without notes and primers, which have tasks of their own."""
    candidates = "WHERE status = 'candidate' AND kind != 'primer' AND " + condition + " ORDER BY number"
    return select_memories(db, _where(condition)) + (
        select_memories(db, candidates) if with_candidates else []
    )


def unseen_memories(db: Database, task: str, condition: str = "1") -> list[Memory]:
    """The memories whose `wording_key` the task has not finished. The rest, usually most, is not loaded."""
    finished = finished_keys(db, task)
    rows = db.execute(f"SELECT id, text FROM memories {_where(condition)}")
    return get_memories(db, [row["id"] for row in rows if digest(*row) not in finished])


def wording_key(memory: Memory) -> str:
    """The key for a job that is due again only when the memory's text changes."""
    return digest(memory.id, memory.text)


def _where(condition: str) -> str:
    return f"WHERE {DELIVERABLE} AND {condition} ORDER BY number"
