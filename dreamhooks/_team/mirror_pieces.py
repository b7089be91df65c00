"""Keeps a store in step with `.agent/`, one piece at a time. A piece is a file, or a line of a log.

The store has the usual schema, and a table of the pieces that it holds, so any process can go on
where another stopped. Of the memories with one text only one is active, and the others are merged.
An event that a lesson stands for is replaced.
"""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import signature
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._core.project import Project
from dreamhooks._store.database import Database, transaction, upgrade
from dreamhooks._store.memories import delete_memory, get_memory, put_memory, select_memories
from dreamhooks._store.schema import MIGRATIONS
from dreamhooks._team.episode_anchors import anchors_by_key
from dreamhooks._team.episode_log import parse_line, read_lines
from dreamhooks._team.folder import Shared, episode, read_lessons, read_memory_file
from dreamhooks._team.paths import ANCHORS, LESSONS, LOG, MEMORIES, agent_path, memory_files, source_of

_TABLES = (
    # `about` is the event of a lesson, or the `text_key` that a line of anchors belongs to.
    """CREATE TABLE pieces (
        key TEXT NOT NULL, part TEXT NOT NULL, line INTEGER NOT NULL, memory TEXT NOT NULL,
        about TEXT NOT NULL, anchors TEXT NOT NULL, problem TEXT NOT NULL)""",
    "CREATE INDEX pieces_by_key ON pieces (part, key)",
    "CREATE INDEX pieces_by_memory ON pieces (memory)",
    "CREATE INDEX pieces_by_subject ON pieces (about, line) WHERE about != ''",
    "CREATE INDEX pieces_with_problems ON pieces (part, line) WHERE problem != ''",
    "CREATE INDEX memories_by_home ON memories (home, topic)",
    "CREATE INDEX memories_by_age ON memories (home, created_at)",
)
_BYTES_PER_COST = 1_000
_LESSON_BYTES = 200
_QUICK_LOG_BYTES, _QUICK_LOG_LINES = 8_000_000, 30_000
_MOST_PROBLEMS = 100
_IS_PROMOTED = "EXISTS (SELECT 1 FROM pieces WHERE about = memories.id AND about != '')"


class Piece(NamedTuple):
    part: str  # LOG, ANCHORS, LESSONS or MEMORIES
    key: str  # changes with the content
    cost: int  # 1 for a memory of usual length
    path: str = ""
    line: int = 0
    data: bytes = b""


def create_mirror(db: Database) -> None:
    upgrade(db, MIGRATIONS)
    for statement in _TABLES:
        db.execute(statement)


class Update:
    """What a mirror lacks and what it holds in excess. A `quick` one leaves large logs as they are."""

    def __init__(self, project: Project, db: Database, *, quick: bool) -> None:
        self._project, self._db, self._quick = project, db, quick
        self._unreadable: list[str] = []
        self._touched: set[str] = set()  # by `text_key`
        self._wanted: dict[str, list[Piece]] = {}
        self._missing: list[Piece] = []  # the last is added first
        self.gone: list[tuple[str, str]] = []
        self.has_skipped = False
        for part in (LOG, ANCHORS, MEMORIES, LESSONS):
            try:
                pieces = self._lines(part) if part in (LOG, ANCHORS) else list(self._files(part))
            except DreamhooksError as error:
                self._unreadable.append(str(error))
                pieces = []
            if pieces is None:
                self.has_skipped = True
                continue
            held = self._keys_held(part)
            self._wanted[part] = pieces
            self._missing += [piece for piece in pieces if piece.key not in held]
            self.gone += [(part, key) for key in held.difference(piece.key for piece in pieces)]

    @property
    def cost_left(self) -> int:
        return sum(piece.cost for piece in self._missing)

    def problems(self) -> list[str]:
        rows = self._db.execute(
            "SELECT problem FROM pieces WHERE problem != '' ORDER BY part, line, key LIMIT ?",
            (_MOST_PROBLEMS,),
        )
        return self._unreadable + [problem for (problem,) in rows]

    def advance(self, budget: int) -> None:
        """Removes all that is gone, and adds pieces that cost up to `budget`, the newest events first."""
        if not (self.gone or self._missing):
            return
        with transaction(self._db):
            if self.gone:
                self._remove_gone()
            too_costly = []
            while self._missing and budget > 0:
                piece = self._missing.pop()
                if self._quick and piece.part == LESSONS and piece.cost > budget:
                    too_costly.append(piece)
                else:
                    budget -= piece.cost
                    self._add(piece)
            self._missing += too_costly
            self._settle()

    def _lines(self, part: str) -> list[Piece] | None:
        path = agent_path(self._project, part)
        if self._quick and sum(signature(path)[:1]) > _QUICK_LOG_BYTES:
            return None
        lines = read_lines(path)
        if self._quick and len(lines) > _QUICK_LOG_LINES:
            return None
        return [
            Piece(part, f"{number} {zlib.crc32(line)}", 1 + len(line) // _BYTES_PER_COST, part, number, line)
            for number, line in enumerate(lines, 1)
        ]

    def _files(self, part: str) -> Iterator[Piece]:
        paths, unit = (
            ([LESSONS], _LESSON_BYTES) if part == LESSONS else (memory_files(self._project), _BYTES_PER_COST)
        )
        for path in reversed(paths):
            if seen := signature(f"{self._project.root}/{path}"):
                yield Piece(part, f"{path!a} {seen}", 1 + seen[0] // unit, path)

    def _keys_held(self, part: str) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM pieces WHERE part = ?", (part,))}

    def _remove_gone(self) -> None:
        db, repeating = self._db, set()
        for place in self.gone:
            rows = db.execute("SELECT memory, about FROM pieces WHERE part = ? AND key = ?", place).fetchall()
            db.execute("DELETE FROM pieces WHERE part = ? AND key = ?", place)
            for memory, about in rows:
                self._touch(memory, about)
                if place[0] == ANCHORS:
                    self._touched.add(about)
                if memory:
                    delete_memory(db, memory)
                    # Other lines with its id are read again, since one of them now counts.
                    others = db.execute("SELECT key FROM pieces WHERE memory = ?", (memory,))
                    repeating |= {key for (key,) in others}
                    db.execute("DELETE FROM pieces WHERE memory = ?", (memory,))
        self._missing += [piece for piece in self._wanted.get(LOG, ()) if piece.key in repeating]
        self.gone = []

    def _touch(self, *ids: str) -> None:
        for each in filter(None, ids):
            rows = self._db.execute("SELECT text_key FROM memories WHERE id = ?", (each,))
            self._touched.update(key for (key,) in rows)

    def _hold(
        self, piece: Piece, memory: str = "", about: str = "", anchors: str = "", problem: str = ""
    ) -> None:
        problem = problem.encode("utf-8", "replace").decode()  # it may name a file
        row = (piece.key, piece.part, piece.line, memory, about, anchors, problem)
        self._db.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def _put(self, memory: Memory) -> None:
        put_memory(self._db, replace(memory, home=memory.home.encode("utf-8", "replace").decode()))
        self._touched.add(text_key(memory.text))

    def _add(self, piece: Piece) -> None:
        if piece.part == LOG:
            self._add_event(piece)
        elif piece.part == ANCHORS:
            key, anchors = next(iter(anchors_by_key([piece.data]).items()), ("", ()))
            self._hold(piece, about=key, anchors=json.dumps(anchors))
            self._touched.add(key)
        else:
            self._add_file(piece)

    def _add_event(self, piece: Piece) -> None:
        try:
            event = parse_line(piece.data, piece.line)
        except ValueError as error:
            self._hold(piece, problem=f"{LOG} line {piece.line} is skipped: {error}.")
            return
        if not event:
            self._hold(piece)
            return
        memory = episode(event)
        is_repeat = self._db.execute("SELECT 1 FROM memories WHERE id = ?", (event.id,)).fetchone()
        self._hold(piece, event.id)
        # A union merge keeps both versions of a line that one side corrected. The first counts.
        if not (is_repeat and (other := get_memory(self._db, event.id))):
            self._put(memory)
            return
        first, second = sorted((piece.line, other.evidence[0].position))
        if first == piece.line:
            self._touch(event.id)
            self._put(memory)
        if other.text != memory.text:
            problem = f"{LOG} line {second} is skipped: it repeats the id of line {first} with other content."
            self._db.execute(
                "UPDATE pieces SET problem = ? WHERE memory = ? AND line = ?", (problem, event.id, second)
            )

    def _add_file(self, piece: Piece) -> None:
        shared = Shared()
        with shared.noting_problems():
            if piece.part == LESSONS:
                read_lessons(shared, self._project)
            else:
                read_memory_file(shared, self._project, piece.path)
        for order, memory in enumerate(shared.memories):
            self._put(memory)
            self._hold(piece._replace(line=order), memory.id)
        for event, lesson in shared.promoted.items():
            self._hold(piece._replace(line=len(shared.memories)), lesson, event)
            self._touch(event)
        for problem in shared.problems or [""] * (not shared.memories):
            self._hold(piece, problem=problem)

    def _settle(self) -> None:
        """Works out again what one piece says about the memories of another."""
        db = self._db
        for key in self._touched:
            cited = db.execute(
                "SELECT anchors FROM pieces WHERE about = ? AND about != '' ORDER BY line DESC LIMIT 1",
                (key,),
            ).fetchone()
            db.execute(
                """UPDATE memories SET anchors = ?1, mapped = ?1 != '[]'
                   WHERE text_key = ?2 AND +home IN (?3, ?4) AND anchors != ?1""",
                (cited[0] if cited else "[]", key, LOG, LESSONS),
            )
            rows = db.execute(
                f"""SELECT id, status, {_IS_PROMOTED} FROM memories WHERE text_key = ?
                    ORDER BY 3, home = ?, home = ?, created_at DESC, id""",
                (key, LOG, LESSONS),
            ).fetchall()
            for rank, (memory_id, status, is_promoted) in enumerate(rows):
                due = "replaced" if is_promoted else "merged" if rank else "active"
                if status != due:
                    (memory,) = select_memories(db, "WHERE id = ?", (memory_id,))
                    put_memory(db, replace(memory, status=due))  # type: ignore[arg-type]
        self._touched.clear()
        db.execute(
            """UPDATE memories SET (pain, importance) = (
                 SELECT coalesce(event.pain, 5), coalesce(event.importance, 5)
                 FROM pieces LEFT JOIN memories AS event ON event.id = about
                 WHERE memory = memories.id ORDER BY about = '', pieces.rowid LIMIT 1)
               WHERE home = ? AND topic != ''""",
            (LESSONS,),
        )


def leading_memories(db: Database, most: int, episodes: int, also: set[str]) -> Shared:
    """The `most` weightiest files and first lessons, the newest `episodes`, and the ids in `also`."""
    shared = Shared()
    for clause, values in (
        ("id IN (SELECT value FROM json_each(?))", (json.dumps(list(also)),)),
        (
            """home > ?1 AND home < ?1 || '0'
               ORDER BY kind != 'rule', pain * importance DESC, created_at DESC, home LIMIT ?2""",
            (MEMORIES, most),
        ),
        (
            "home = ? ORDER BY (SELECT min(line) FROM pieces WHERE memory = memories.id) LIMIT ?",
            (LESSONS, most),
        ),
        ("home = ? ORDER BY created_at DESC LIMIT ?", (LOG, episodes)),
    ):
        for memory in select_memories(db, f"WHERE +status = 'active' AND {clause}", values):
            shared.add(memory, source_of(memory.home))
    return shared
