"""The memories that mapping, verifying, curating and classifying look after."""

from dreamhooks.core._memory import Memory, digest
from dreamhooks.store._database import Database
from dreamhooks.store._memories import select_memories


def tended_memories(db: Database, condition: str = "1") -> list[Memory]:
    """The active ones, oldest first, without notes and primers, which have tasks of their own."""
    return select_memories(
        db, f"WHERE status = 'active' AND kind NOT IN ('note', 'primer') AND {condition} ORDER BY number"
    )


def wording_key(memory: Memory) -> str:
    """For a job that is due again only when the memory's text changes."""
    return digest(memory.id, memory.text)
