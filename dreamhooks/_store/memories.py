"""Memories as rows. A lint rule names the few modules that may call `put_memory` and `delete_memory`."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, fields

from dreamhooks._core.check import Check
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import Anchor, Evidence, Memory, bare_id, memory_id, text_key
from dreamhooks._store.database import Database
from dreamhooks._text.terms import split_terms

_PLAIN = tuple(field.name for field in fields(Memory) if field.name not in ("anchors", "evidence", "checks"))
_FLAGS = tuple(map(_PLAIN.index, ("pinned", "shareable", "mapped")))
_COLUMNS = (*_PLAIN, "anchors", "checks", "text_key", "confirmed_at")
_SELECT = f"SELECT {', '.join(f'memories.{name}' for name in (*_PLAIN, 'anchors', 'checks'))} FROM memories"
_UPSERT = f"""INSERT INTO memories ({", ".join(_COLUMNS)}) VALUES ({", ".join("?" * len(_COLUMNS))})
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS[1:])}"""
# A forgotten memory stays findable so that a rewording of it is recognised.
_INDEXED = ("candidate", "active", "forgotten")


def select_memories(db: Database, clause: str, values: Sequence[object] = ()) -> list[Memory]:
    """The memories that a clause selects.

    `clause` is our own SQL, from WHERE on; anything that a user wrote goes in `values`.
    """
    rows = db.execute(f"{_SELECT} {clause}", values).fetchall()
    evidence: defaultdict[str, list[Evidence]] = defaultdict(list)
    for memory, *item in db.execute(
        """SELECT memory, source, position, quote, at, voice, lineage FROM evidence
           WHERE memory IN (SELECT value FROM json_each(?)) ORDER BY rowid""",
        (json.dumps([row["id"] for row in rows]),),
    ):
        evidence[memory].append(Evidence(*item))
    return [_memory(row, evidence[row["id"]]) for row in rows]


def memories_with_status(db: Database, status: str = "active") -> list[Memory]:
    return select_memories(db, "WHERE status = ? ORDER BY confirmed_at, id", (status,))


def get_memory(db: Database, memory_id: str) -> Memory | None:
    return next(iter(select_memories(db, "WHERE id = ?", (memory_id,))), None)


def get_memories(db: Database, ids: Sequence[str]) -> list[Memory]:
    """The memories, in the order of `ids`."""
    found = select_memories(db, "WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(ids),))
    by_id = {memory.id: memory for memory in found}
    return [by_id[each] for each in ids if each in by_id]


def resolve_memory(db: Database, typed: str, others: Callable[[], list[Memory]] = list) -> Memory:
    """The memory with that id, or with a unique start of it.

    `others` gives the memories from elsewhere that may be meant too.
    """
    prefix = bare_id(typed)
    found = select_memories(db, "WHERE id >= ?1 AND id < ?1 || '~' LIMIT 6", (prefix,)) if prefix else []
    if prefix and not any(memory.id == prefix and memory.status == "active" for memory in found):
        by_id = {m.id: m for m in (*found, *others()) if m.id.lower().startswith(prefix)}
        found = [m for m in by_id.values() if m.id.lower() == prefix] or list(by_id.values())[:6]
    if not found:
        raise DreamhooksError(
            f"No memory has the id {typed[:40]!r}.", "`dreamhooks list --all` shows the ids."
        )
    if len(found) > 1:
        raise UsageError(f"{typed} starts several ids: {', '.join(m.id for m in found)}.", "Type more of it.")
    return found[0]


def memories_from(db: Database, source: str) -> list[Memory]:
    """The memories of any status with evidence from that session or file."""
    return select_memories(
        db, "WHERE id IN (SELECT memory FROM evidence WHERE source = ?) ORDER BY confirmed_at, id", (source,)
    )


def same_text(db: Database, text: str) -> list[Memory]:
    """Memories of any status with this very text. One that was merged stands for its successor."""
    found = select_memories(db, "WHERE text_key = ? ORDER BY number", (text_key(text),))
    return [follow_merges(db, memory) for memory in found]


def unused_id(db: Database, text: str) -> str:
    """An id for a new memory: the one that its text gives, unless a memory that was reworded since has that."""
    usual = memory_id(text_key(text))
    return memory_id(usual, os.urandom(8)) if get_memory(db, usual) else usual


def follow_merges(db: Database, memory: Memory) -> Memory:
    seen = {memory.id}
    while memory.status == "merged" and memory.replaced_by not in seen:
        seen.add(memory.replaced_by)
        memory = get_memory(db, memory.replaced_by) or memory
    return memory


def count_by_status(db: Database) -> dict[str, int]:
    return dict(db.execute("SELECT status, count(*) FROM memories GROUP BY status").fetchall())


def put_memory(db: Database, memory: Memory) -> None:
    plain = [getattr(memory, name) for name in _PLAIN]
    lists = json.dumps(memory.anchors), json.dumps(memory.checks)
    db.execute(_UPSERT, (*plain, *lists, text_key(memory.text), memory.confirmed_at))
    db.execute("DELETE FROM evidence WHERE memory = ?", (memory.id,))
    db.executemany(
        "INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(memory.id, *astuple(e)) for e in memory.evidence],
    )
    _unindex(db, memory.id)
    if memory.status in _INDEXED:
        _index(db, "memory_index", memory.id, [memory.text, memory.topic])
    if memory.status == "active" and memory.checks_at("start"):
        cued = memory.checks_at("prompt")
        _index(
            db, "cue_index", memory.id, [memory.text, *(cue for each in cued for cue in each.values("cues"))]
        )


def delete_memory(db: Database, memory_id: str) -> None:
    _unindex(db, memory_id)
    db.execute("DELETE FROM memories WHERE id = ?", (memory_id,))


def _index(db: Database, index: str, memory_id: str, texts: list[str]) -> None:
    db.execute(
        f"INSERT INTO {index} (rowid, terms) SELECT number, ? FROM memories WHERE id = ?",
        (" ".join(split_terms(" ".join(texts))), memory_id),
    )


def _unindex(db: Database, memory_id: str) -> None:
    for index in ("memory_index", "cue_index"):
        db.execute(
            f"DELETE FROM {index} WHERE rowid = (SELECT number FROM memories WHERE id = ?)", (memory_id,)
        )


def _memory(row: sqlite3.Row, evidence: Iterable[Evidence]) -> Memory:
    *values, anchors, checks = row
    for at in _FLAGS:
        values[at] = bool(values[at])
    anchors = () if anchors == "[]" else tuple(Anchor(*anchor) for anchor in json.loads(anchors))
    checks = () if checks == "[]" else tuple(map(Check.from_json, json.loads(checks)))
    values += anchors, tuple(evidence), checks  # Memory's last three fields
    return Memory(*values)
