"""The guards in the store, and what each tells the agent."""

from typing import Any

from dreamhooks._core.clock import utc_date
from dreamhooks._core.memory import Memory
from dreamhooks._guards.clauses import clauses
from dreamhooks._guards.guard import Guard, approved_guard
from dreamhooks._store.database import Database
from dreamhooks._store.deliverable import GUARDED
from dreamhooks._store.memories import select_memories
from dreamhooks._store.profile import global_memories
from dreamhooks._text.prompting import one_line, shorten

_COMMANDS = ("remember", "edit", "guard")


def list_guards(db: Database) -> list[tuple[Memory, Guard]]:
    """The guards over that store's project, paused or not: its own, oldest first, then the global ones."""
    return own_guards(db) + _approved(global_memories(GUARDED))


def own_guards(db: Database) -> list[tuple[Memory, Guard]]:
    return _approved(select_memories(db, f"WHERE {GUARDED} ORDER BY number"))


def _approved(memories: list[Memory]) -> list[tuple[Memory, Guard]]:
    return [(memory, guard) for memory in memories if (guard := approved_guard(memory))]


def clauses_of(memory: Memory, guard: Guard) -> list[dict[str, Any]]:
    rule = f"The user's rule [{memory.id}]: {one_line(memory.text)}\nSource: {source_of(memory)}."
    return clauses(guard, memory.id, rule)


def source_of(memory: Memory) -> str:
    said = [item for item in memory.evidence if item.voice == "user"] or list(memory.evidence)
    if not said:
        return f"approved by the user, stored on {utc_date(memory.created_at)}"
    item = next((item for item in reversed(said) if item.source not in _COMMANDS), said[-1])
    if item.source in _COMMANDS:
        return f"written by the user on {utc_date(item.at)}"
    place = f"session {item.source[:8]}" if item.lineage else item.source
    return one_line(f"{place}, {utc_date(item.at)}, “{shorten(item.quote, 200)}”")
