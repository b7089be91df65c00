"""Requests that went out in a Message Batch, and their answers until a run has used them."""

from typing import NamedTuple

from dreamhooks.store._database import Database


class Sent(NamedTuple):
    key: str
    batch: str
    receipt: int
    model: str
    answer: str | None = None


def sent_requests(db: Database) -> list[Sent]:
    return [Sent(*row) for row in db.execute("SELECT * FROM batched_requests")]


def put_sent(db: Database, sent: Sent) -> None:
    db.execute("INSERT OR REPLACE INTO batched_requests VALUES (?, ?, ?, ?, ?)", sent)


def drop_sent(db: Database, key: str) -> None:
    db.execute("DELETE FROM batched_requests WHERE key = ?", (key,))
