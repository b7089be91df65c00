"""Each stored session's branch, title and unfinished work. A row goes with its session."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from dreamhooks._core.memory import digest
from dreamhooks._core.secrets.private import GAP
from dreamhooks._core.turn import Turn
from dreamhooks._store.database import Database

_MOST_TASKS = 20


class StoredOutline(NamedTuple):
    branch: str
    title: str
    tasks: dict[str, str]
    is_interrupted: bool

    @property
    def unfinished(self) -> list[str]:
        return [*self.tasks.values()] or ["The last turn was interrupted."] * self.is_interrupted


def get_outline(db: Database, session: str) -> StoredOutline:
    query = "SELECT branch, title, tasks, interrupted FROM outlines WHERE session = ?"
    branch, title, tasks, interrupted = db.execute(query, (session,)).fetchone() or ("", "", "{}", 0)
    return StoredOutline(branch, title, json.loads(tasks), bool(interrupted))


def put_outline(db: Database, session: str, outline: StoredOutline, read: Sequence[Turn]) -> None:
    """Stores it, but without its words if any of the session's were kept out or erased, which they may repeat."""
    keys = {digest(turn.key, turn.text) for turn in read if not turn.is_extra}
    (held,) = db.execute(
        "SELECT count(*) FROM turns WHERE record IN (SELECT value FROM json_each(?))", (json.dumps([*keys]),)
    ).fetchone()
    has_gap = db.execute(
        """SELECT 1 FROM turns WHERE session = ?1 AND instr(text, ?2)
           UNION ALL SELECT 1 FROM dropped JOIN sessions USING (lineage) WHERE id = ?1""",
        (session, GAP),
    ).fetchone()
    title, tasks = ("", {}) if has_gap or held < len(keys) else (outline.title, outline.tasks)
    still_open = [(number, words) for number, words in tasks.items() if words][:_MOST_TASKS]
    db.execute(
        "INSERT OR REPLACE INTO outlines SELECT id, ?, ?, ?, ? FROM sessions WHERE id = ?",
        (outline.branch, title, json.dumps(dict(still_open)), outline.is_interrupted, session),
    )
