"""What search asks of one store: FTS5's best matches, their neighbours, and the counts that BM25 needs."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from dreamhooks._core.memory import Memory
from dreamhooks._search.query import match_expression
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memories

_EPISODE_GAP_SECONDS = 1_800
# As `count_witnesses` counts them.
_WITNESSES = """(SELECT count(DISTINCT CASE WHEN voice = 'decision' THEN voice WHEN lineage != '' THEN lineage
    ELSE source END) FROM evidence WHERE memory = id AND voice != 'code' AND source != 'edit')"""
_COLUMNS = f"""id, confirmed_at, pain, importance, home, topic, text_key,
    CASE author WHEN 'repository' THEN 1 ELSE {_WITNESSES} END,
    (SELECT terms FROM memory_index WHERE rowid = number)"""
_BESIDE = """coalesce(
    (SELECT rowid FROM evidence WHERE source = own.source AND position = own.position AND rowid {0} own.rowid
     AND memory != own.memory ORDER BY rowid {1} LIMIT 1),
    (SELECT rowid FROM evidence WHERE source = own.source AND position {0} own.position
     AND memory != own.memory ORDER BY position {1}, rowid {1} LIMIT 1))"""
_NEIGHBOURS = f"""SELECT own.memory, other.memory FROM json_each(?)
    JOIN evidence AS own ON own.rowid = (SELECT min(rowid) FROM evidence WHERE memory = value)
    JOIN evidence AS other ON other.rowid IN ({_BESIDE.format("<", "DESC")}, {_BESIDE.format(">", "ASC")})
    WHERE abs(other.at - own.at) <= {_EPISODE_GAP_SECONDS}"""


class Row(NamedTuple):
    """As much of a memory as ranking needs."""

    id: str
    at: float  # when it was last confirmed
    pain: float
    importance: float
    home: str
    topic: str
    text_key: str
    witnesses: int
    terms: str  # of its text and then of its topic, as the index has them


def read_rows(db: Database, clause: str, values: Sequence[object]) -> list[Row]:
    """The rows that a clause selects. `clause` is our own SQL, and gets `values` as one JSON list."""
    rows = db.execute(f"SELECT {_COLUMNS} FROM memories WHERE {clause}", (json.dumps(values),))
    return list(map(Row._make, rows))


def active_rows(db: Database, ids: Sequence[str]) -> list[Row]:
    return read_rows(db, "id IN (SELECT value FROM json_each(?)) AND +status = 'active'", ids) if ids else []


def best_matches(
    db: Database, expression: str, count: int
) -> list[tuple[str, str, float, float, float, float]]:
    """The id, status, FTS5's BM25, time of confirmation, pain and importance of the `count` best."""
    return db.execute(
        """SELECT id, status, score, confirmed_at, pain, importance
           FROM (SELECT rowid AS found, -bm25(memory_index) AS score FROM memory_index(?)
                 ORDER BY score DESC, found DESC LIMIT ?)
           CROSS JOIN memories ON number = found""",
        (expression, count),
    ).fetchall()


def all_matches(db: Database, expression: str) -> list[Row]:
    clause = "number IN (SELECT rowid FROM memory_index(json_extract(?, '$[0]'))) AND +status = 'active'"
    return read_rows(db, clause, [expression])


def search_memories(
    db: Database, query: str, limit: int, statuses: Sequence[str] = ("active",)
) -> list[Memory]:
    """The best matches of one store by FTS5 alone, for tasks. Users and agents get the Searcher's ranking."""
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


def neighbours(db: Database, ids: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of one of those ids and what was learned just before or after it, from the same source."""
    return db.execute(_NEIGHBOURS, (json.dumps(ids),)).fetchall() if ids else []


def count_holders(db: Database, phrase: str) -> int:
    return int(db.execute("SELECT count(*) FROM memory_index(?)", (phrase,)).fetchone()[0])


def index_size(db: Database) -> tuple[int, int]:
    """How many memories and terms the index holds, from FTS5's documented averages record of varints."""
    (record,) = db.execute("SELECT block FROM memory_index_data WHERE id = 1").fetchone() or (b"",)
    numbers = [0]
    for byte in record:
        numbers[-1] = numbers[-1] << 7 | byte & 127
        if byte < 128:
            numbers.append(0)
    return (numbers[0], numbers[1]) if record else (0, 0)
