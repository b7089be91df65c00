"""The part of the migration to format 2 that SQL cannot do. It can be repeated, as a repair does."""

import json
from sqlite3 import Connection
from typing import Any

from dreamhooks._core.check import READY, YES, Check
from dreamhooks._core.guard_string import parse_guard_string

_NOTES_TASK = "evaluate-smart-notes"


def move_into_checks(db: Connection) -> None:
    """Takes guards out of the `condition` column, and the triggers of notes out of the task's state."""
    rules = "SELECT id, text_key, condition FROM memories WHERE condition != '' AND kind != 'note'"
    for memory, text_key, condition in db.execute(rules).fetchall():
        if check := parse_guard_string(condition, text_key):
            db.execute(
                "UPDATE memories SET checks = ?, condition = '' WHERE id = ?", (json.dumps([check]), memory)
            )
    notes = "SELECT id, text_key, value FROM memories JOIN task_state ON key = id WHERE task = ?"
    for memory, text_key, saved in db.execute(notes, (_NOTES_TASK,)).fetchall():
        try:
            check = _trigger(json.loads(saved), text_key)
        except (ValueError, KeyError, TypeError):
            continue  # the task reads the condition again
        db.execute("UPDATE memories SET checks = ? WHERE id = ?", (json.dumps([check]), memory))
    db.execute("DELETE FROM task_state WHERE task = ?", (_NOTES_TASK,))


def _trigger(saved: dict[str, Any], text_key: str) -> Check:
    return Check.of(
        READY,
        "deliver",
        text_key,
        since=(repr(saved["noted_at"]), saved["head"]),
        old_tags=saved["old_tags"].split(),
        clauses=[part for clause in saved["checks"] for part in clause],
        any_suffices=YES if saved["any_suffices"] else (),
        question=filter(None, [saved["question"]]),
        words=saved["words"],
        files=saved["files"],
    )
