"""Takes what today's redaction catches out of a store and the files beside it.

The keys of turns, windows and jobs stay, so nothing is read again. The history is redacted like the memories, so
undo still finds what it expects.
"""

import glob
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby

from dreamhooks._core.change import Change
from dreamhooks._core.files import remove_file, replace_file
from dreamhooks._core.secrets.private import GAP, without_private_across
from dreamhooks._core.secrets.redact import secret_spans
from dreamhooks._store.database import Database, transaction, upgrade
from dreamhooks._store.location import backups_of
from dreamhooks._store.memories import put_memory, select_memories
from dreamhooks._store.redaction_mark import has_mark, mark_redacted
from dreamhooks._store.schema import MIGRATIONS
from dreamhooks._store.stored_text import Redactor
from dreamhooks._text.terms import split_terms

_COLUMNS = {
    "memories": ("checks", "text", "topic", "condition", "anchors"),
    "evidence": ("quote",),
    "turns": ("text",),
    "outlines": ("title", "tasks"),
    "record": ("text", "anchors"),
    "failed_jobs": ("error",),
    "task_state": ("value",),
    "runs": ("trigger", "problem"),
    "task_runs": ("reason", "covered"),
    "changes": ("why", "body"),
    "proposals": ("body",),
    "batched_requests": ("answer",),
    "unwritten_files": ("body",),
    "profile": ("body",),
}
_TEXT_FILES = ("reports/*", "notes/*", "notices/*", "errors.log*")

Cell = tuple[str, str, int, str]  # table, column, row and text


def remove_old_secrets(db: Database, path: str) -> None:
    """Redacts what an older version stored.

    The mark comes last, so after a crash the next opening completes the work.
    """
    redactor = Redactor()
    has_changed = _redact_tables(db, redactor)
    with suppress(OSError):
        _redact_files(path, redactor, has_changed=has_changed)
        mark_redacted(db)
        if has_changed:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _redact_tables(db: Database, redactor: Redactor) -> bool:
    """Whether it changed anything. The search for secrets is slow, and holds no lock."""
    hidden = _private_turns(db)
    suspects = {cell[:3] for cell in _cells(db) if _redacted(cell, redactor) != cell[3]}
    redactor.known.update(old for old, new in hidden.values() if new == GAP and len(old) > 40)
    redactor.apply_known()
    if not (suspects or hidden or redactor.known):
        return False
    cells = [cell for cell in _cells(db) if cell[:3] in suspects or redactor.has_known(cell[3])]
    rewritten = [(cell, _redacted(cell, redactor)) for cell in cells]
    with transaction(db):
        for row, (_, new) in hidden.items():
            db.execute("UPDATE turns SET text = ? WHERE id = ?", (redactor.prose(new), row))
        for cell, new in rewritten:
            _rewrite(db, cell, new)
        for index in {"memory_index", "cue_index", "record_index"} & _tables(
            db
        ):  # FTS5 keeps old words until it merges
            db.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    return bool(rewritten or hidden)


def _tables(db: Database) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _cells(db: Database) -> Iterator[Cell]:
    for table in sorted(_tables(db) & set(_COLUMNS)):
        for column in _COLUMNS[table]:
            for row, text in db.execute(f"SELECT rowid, {column} FROM {table} WHERE length({column}) >= 8"):
                if isinstance(text, str):
                    yield table, column, row, text


def _redacted(cell: Cell, redactor: Redactor) -> str:
    table, column, _, text = cell
    return redactor.value(text, "said" if table in ("turns", "record") and column == "text" else column)


def _private_turns(db: Database) -> dict[int, tuple[str, str]]:
    """The old and new text of each turn with a private passage.

    A long prompt became several turns, and a passage may span them.
    """
    if "turns" not in _tables(db):
        return {}
    rows = db.execute(
        """SELECT session, line, id, text FROM turns WHERE (session, line) IN
           (SELECT session, line FROM turns WHERE text LIKE '%private>%') ORDER BY session, line, id"""
    )
    hidden = {}
    for _, group in groupby(rows.fetchall(), key=lambda row: (row[0], row[1])):
        turns = list(group)
        for turn, kept in zip(turns, without_private_across([turn[3] for turn in turns]), strict=True):
            if kept != turn[3]:
                hidden[turn[2]] = turn[3], kept or GAP
    return hidden


def _rewrite(db: Database, cell: Cell, new: str) -> None:
    """Rewrites a row with all that was worked out from the text, unless someone has changed it meanwhile."""
    table, column, row, old = cell
    update = f"UPDATE {table} SET {column} = ? WHERE rowid = ? AND {column} = ?"
    if not db.execute(update, (new, row, old)).rowcount:
        return
    if table == "memories":
        (memory,) = select_memories(db, "WHERE number = ?", (row,))
        put_memory(db, replace(memory, text=old).with_same_meaning(new) if column == "text" else memory)
    elif (table, column) == ("record", "text"):
        _follow_entry(db, row, old, new)
    elif table == "proposals":
        _follow_proposal(db, row, old, new)


def _follow_entry(db: Database, row: int, old: str, new: str) -> None:
    def words(text: str) -> set[str]:
        return {*split_terms(text), *re.findall(r"[^\W_]+", text.lower())}

    gone = words(old) - words(new)
    (stored,) = db.execute("SELECT cues FROM record WHERE id = ?", (row,)).fetchone()
    kept = "\n".join(keyword for keyword in stored.split("\n") if gone.isdisjoint(words(keyword)))
    db.execute(
        "UPDATE record SET cues = ?, size = ?, ruled_on = NULL WHERE id = ?", (kept, len(new.encode()), row)
    )
    db.execute("UPDATE record_index SET terms = ? WHERE rowid = ?", (" ".join(split_terms(new)), row))


def _follow_proposal(db: Database, row: int, old: str, new: str) -> None:
    """Moves a rejection to its proposal's new key.

    The same suggestion now comes redacted, and must meet its rejection under that key.
    """
    before, after = (Change.from_dict(json.loads(body)).key for body in (old, new))
    db.execute("UPDATE proposals SET key = ? WHERE number = ? AND key = ?", (after, row, before))
    db.execute(
        "UPDATE OR REPLACE task_state SET key = ? WHERE key = ?", (f"disputed {after}", f"disputed {before}")
    )


def _redact_files(store: str, redactor: Redactor, *, has_changed: bool) -> None:
    for backup in backups_of(store):
        try:
            with closing(sqlite3.connect(backup, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                db.execute("PRAGMA secure_delete = ON")
                if "memories" in _tables(db):
                    upgrade(db, MIGRATIONS)
                has_changed |= _redact_tables(db, redactor)
                db.execute("VACUUM")  # the pages that were free when it was copied
                mark_redacted(db)
        except sqlite3.DatabaseError:
            remove_file(backup)
    folder = glob.escape(os.path.dirname(store))
    for path in (path for pattern in _TEXT_FILES for path in glob.glob(os.path.join(folder, pattern))):
        with open(path, encoding="utf-8", errors="replace") as file:
            old = file.read()
        # A report has one quote on a line, with a backslash before each tag.
        lines = (
            redactor.value(line, "said") for line in re.sub(r"(?i)\\(?=</?private>)", "", old).split("\n")
        )
        if (new := redactor.prose("\n".join(lines))) != old:
            replace_file(path, new.encode())
    for path in glob.glob(f"{glob.escape(store)}.damaged-*") + glob.glob(f"{glob.escape(store)}.copying*"):
        if has_changed:
            remove_file(path)
        else:
            _mask(path)
    for path in glob.glob(os.path.join(folder, "cache", "*")):
        if os.path.isfile(path) and (has_changed or "mirror" in os.path.basename(path)):
            remove_file(path)


def _mask(path: str) -> None:
    """Overwrites the secrets in a file that SQLite cannot read, and moves nothing."""
    with open(path, "r+b") as file:
        if has_mark(file.read(100)):
            return  # read as plain text, its structure could be taken for a secret
        file.seek(0)
        for start, end in list(secret_spans(re.sub(r"[^ -~]", "\n", file.read().decode("latin-1")))):
            file.seek(start)
            file.write(b"*" * (end - start))
