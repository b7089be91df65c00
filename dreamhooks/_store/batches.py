"""Requests that went out in a Message Batch, and their answers until a run has used them."""

from typing import NamedTuple

from dreamhooks._core.clock import DAY, now
from dreamhooks._store.database import Database

_KEPT_SECONDS = 30 * DAY  # the API keeps results for 29


class Batched(NamedTuple):
    key: str
    batch: str
    receipt: int
    model: str
    at: float  # when it was sent or, once it has an answer, collected
    answer: str | None = None


def batched_requests(db: Database) -> list[Batched]:
    return [Batched(*row) for row in db.execute("SELECT * FROM batched_requests")]


def put_batched(db: Database, batched: Batched) -> None:
    db.execute("INSERT OR REPLACE INTO batched_requests VALUES (?, ?, ?, ?, ?, ?)", batched)


def drop_batched(db: Database, key: str) -> None:
    db.execute("DELETE FROM batched_requests WHERE key = ?", (key,))


def prune_batched(db: Database) -> None:
    """Removes old batched requests.

    Nothing asks for a request again once its window has changed, or was read by another back end.
    """
    db.execute("DELETE FROM batched_requests WHERE at < ?", (now() - _KEPT_SECONDS,))
