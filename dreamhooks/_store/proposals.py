"""Changes that wait for the user's decision."""

import json
from dataclasses import dataclass, replace
from typing import Literal

from dreamhooks._core.change import Change
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._store.database import Database

State = Literal["open", "applied", "rejected", "outdated"]


@dataclass(frozen=True)
class Proposal:
    number: int
    task: str
    run: int
    state: State
    change: Change


def add_proposal(db: Database, run: int, task: str, change: Change) -> int | None:
    """Its number, or None if the user has it already or has turned it down."""
    if is_open_or_rejected(db, change.key):
        return None
    return db.execute(
        "INSERT INTO proposals (key, task, run, state, body) VALUES (?, ?, ?, 'open', ?)",
        (change.key, task, run, json.dumps(change.as_dict())),
    ).lastrowid


def is_open_or_rejected(db: Database, key: str) -> bool:
    query = "SELECT 1 FROM proposals WHERE key = ? AND state IN ('open', 'rejected')"
    return db.execute(query, (key,)).fetchone() is not None


def waiting_proposal(db: Database, key: str) -> int:
    """The number of the open proposal with that key, or 0."""
    row = db.execute("SELECT number FROM proposals WHERE key = ? AND state = 'open'", (key,)).fetchone()
    return int(row[0]) if row else 0


def list_proposals(db: Database, state: State | None = "open") -> list[Proposal]:
    return _select(db, "?1 IS NULL OR state = ?1", state)


def open_proposal(db: Database, number: int) -> Proposal:
    found = _select(db, "number = ?", min(number, 2**62))
    if not found or found[0].state != "open":
        problem = (
            f"Proposal {number} is {found[0].state} already." if found else f"There is no proposal {number}."
        )
        raise DreamhooksError(problem, "`dreamhooks review` lists the open ones.")
    return found[0]


def count_open_proposals(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM proposals WHERE state = 'open'").fetchone()[0])


def decide_proposal(db: Database, number: int, state: State, run: int | None) -> None:
    db.execute("UPDATE proposals SET state = ?, decided_in = ? WHERE number = ?", (state, run, number))


def revise_proposal(db: Database, number: int, change: Change) -> None:
    db.execute("UPDATE proposals SET body = ? WHERE number = ?", (json.dumps(change.as_dict()), number))


def reopen_proposals(db: Database, decided_in: int) -> int:
    return db.execute(
        "UPDATE proposals SET state = 'open', decided_in = NULL WHERE decided_in = ?", (decided_in,)
    ).rowcount


def carry_proposals_over(db: Database, applied: FileEdit, result: str) -> None:
    """Fits the open proposals to a file that we have just edited.

    Our own edit of a file must not outdate the other proposals for it.
    """
    for proposal in list_proposals(db):
        files = tuple(
            (file.following(applied, result) or file)
            if (file.path, file.expected) == (applied.path, applied.expected)
            else file
            for file in proposal.change.files
        )
        if files != proposal.change.files:
            revise_proposal(db, proposal.number, replace(proposal.change, files=files))


def _select(db: Database, condition: str, value: object) -> list[Proposal]:
    rows = db.execute(f"SELECT * FROM proposals WHERE {condition} ORDER BY number", (value,))
    return [
        Proposal(
            row["number"], row["task"], row["run"], row["state"], Change.from_dict(json.loads(row["body"]))
        )
        for row in rows
    ]
