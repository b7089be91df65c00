"""What `.agent/` offers the brief: a part that is sure of room, and the rest."""

import sqlite3
from functools import lru_cache
from typing import NamedTuple

from dreamhooks._core.clock import DAY, utc_date
from dreamhooks._core.memory import MAX_TEXT_CHARS, Memory, text_key
from dreamhooks._core.project import Project
from dreamhooks._recall.brief.section import BriefEntry, Drafting
from dreamhooks._store.database import Database
from dreamhooks._team.folder import Shared, not_overruled, shared_memories
from dreamhooks._team.mirror import Mirror
from dreamhooks._team.paths import AGENT, MEMORIES, has_agent_dir, quick_signature
from dreamhooks._text.prompting import one_line, shorten

_ENOUGH_ENTRIES = 150
_MOST_BYTES_READ = 500_000
_EPISODES_READ, _EPISODES_SHOWN = 100, 10
_EPISODE_LIFE = 30 * DAY  # after that only search finds it, unless it became a lesson
_SOURCES = ("shared", "semantic", "episodic")
# Of the brief. Anyone who can commit wrote the last two, so they cannot crowd out the user's own.
_SHARES = {"shared by this user": 1 / 4, "rules": 1 / 8, "others": 1 / 8}


class Offer(NamedTuple):
    assured: list[BriefEntry]
    rest: list[BriefEntry]


def repository_entries(drafting: Drafting) -> Offer:
    offer = Offer([], [])
    drafting.watch(AGENT)
    if not has_agent_dir(drafting.project):
        return offer
    rows = drafting.db.execute("SELECT replaced_by FROM memories WHERE status = 'merged' AND home != ''")
    own = {memory_id for (memory_id,) in rows}
    shared = _offered(drafting, own)
    whole = drafting.max_bytes
    room = {name: share * whole for name, share in _SHARES.items()}
    episodes = 0
    for memory in _ranked(drafting, shared, own):
        entry = _entry(memory)
        size = len(entry.line.encode("utf-8", "replace")) + 1
        part = "shared by this user" if memory.id in own else "rules" if entry.is_rule else "others"
        if shared.source[memory.id] == "episodic":
            if episodes < _EPISODES_SHOWN and drafting.now < memory.created_at + _EPISODE_LIFE:
                drafting.expire(memory.created_at + _EPISODE_LIFE)
                episodes += 1
                offer.rest.append(entry)
        elif size <= room[part]:
            room[part] -= size
            offer.assured.append(entry)
        else:
            offer.rest.append(entry)
    return offer


def _offered(drafting: Drafting, own: set[str]) -> Shared:
    """The shared memories that the brief may show.

    A small folder is read. A large one would keep the session waiting, so its mirror is asked.
    """
    project = drafting.project
    drafting.watch(MEMORIES)
    files = quick_signature(project)
    for path in files:
        drafting.watch(path)
    is_small = sum(seen[0] for seen in files.values() if seen) <= _MOST_BYTES_READ
    if is_small and MEMORIES not in files:
        return _read(project, tuple(files.items()))
    from dreamhooks._team.mirror_pieces import leading_memories

    mirror = Mirror(project)
    drafting.watch(mirror.path)

    def look(db: Database) -> Shared:
        db.row_factory = sqlite3.Row
        return leading_memories(db, 2 * _ENOUGH_ENTRIES, _EPISODES_READ, own)

    shared = mirror.peek(look)
    if shared is None or mirror.is_behind:
        drafting.expire(drafting.now + 1)
    return shared or Shared()


@lru_cache(maxsize=1)
def _read(project: Project, signature: object) -> Shared:
    """The shared memories, read once for both sections."""
    return shared_memories(project, newest=_EPISODES_READ)


def _ranked(drafting: Drafting, shared: Shared, own: set[str]) -> list[Memory]:
    """The shared memories, best first: each text once, and none that the user holds privately."""

    def rank(memory: Memory) -> tuple[float, ...]:
        source = shared.source[memory.id]
        if source == "semantic":  # lessons keep their file's order, which is the strongest first
            return (_SOURCES.index(source),)
        is_rule, weight = memory.kind == "rule", memory.pain * memory.importance
        return _SOURCES.index(source), not is_rule, memory.id not in own, -weight, -memory.created_at

    by_text: dict[str, Memory] = {}
    for memory in sorted(not_overruled(drafting.db, shared.deliverable), key=rank):
        key = text_key(memory.text)
        query = "SELECT 1 FROM memories WHERE text_key = ? AND +status = 'active'"
        if len(by_text) < _ENOUGH_ENTRIES and not drafting.db.execute(query, (key,)).fetchone():
            by_text.setdefault(key, memory)
    return list(by_text.values())


def _entry(memory: Memory) -> BriefEntry:
    remark = f" (unconfirmed, {utc_date(memory.created_at)})" if memory.trust == "observed" else ""
    remark += f" (only in {', '.join(memory.paths)})" * bool(memory.paths)
    line = one_line(f"- [{memory.id}] {shorten(memory.text, MAX_TEXT_CHARS)}{remark}")
    return BriefEntry(line, memory.id, memory.anchors, is_rule=memory.kind == "rule", paths=memory.paths)
