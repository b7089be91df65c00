"""Which waiting sessions a run gives to the model. The rest is the backlog, which waits until the user asks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dreamhooks.store._conversations import Window, list_windows, move_to_backlog, take_from_backlog
from dreamhooks.store._database import Database, transaction
from dreamhooks.store._progress import reopen_jobs

if TYPE_CHECKING:
    from dreamhooks.tasks._task import Options

# What a window costs beyond its own text: the instructions, the answer and its share of the later steps.
_OVERHEAD_TOKENS = 2_200


@dataclass(frozen=True)
class Waiting:
    sessions: int
    windows: int
    estimated_tokens: int

    @classmethod
    def of(cls, windows: list[Window]) -> "Waiting":
        tokens = sum(window.tokens + _OVERHEAD_TOKENS for window in windows)
        return cls(len({window.session.id for window in windows}), len(windows), round(tokens, -2))


def admit_sessions(
    db: Database, options: "Options", limit: int, *, from_backlog: bool, for_good: bool
) -> None:
    windows = [
        window
        for window in list_windows(db, waiting_only=not options.force)
        if options.selects(window.session) and (from_backlog or not window.session.backlog)
    ]
    admitted = set(list(dict.fromkeys(window.session.id for window in windows))[:limit])
    with transaction(db):
        take_from_backlog(db, admitted, requested=for_good)
        if options.force:
            reopen_jobs(db, "extract", (window.key for window in windows if window.session.id in admitted))
        waiting = {window.session.id for window in list_windows(db, waiting_only=True)}
        move_to_backlog(db, {window.session.id for window in windows} & waiting - admitted)
