"""Offers to take away the guards that only get in the way, or have nothing left to do."""

from collections import Counter
from collections.abc import Iterator

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.clock import DAY
from dreamhooks._core.memory import Memory, digest
from dreamhooks._guards.guard import guard_of, with_guard
from dreamhooks._guards.listing import own_guards
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.ledger import history_of
from dreamhooks._tasks.task import Job, View

LEAST_OVERRIDES, IDLE_DAYS, IDLE_SESSIONS = 3, 60, 20


def retirements(view: View) -> Iterator[Job]:
    guards = [(memory, guard) for memory, guard in own_guards(view.db) if not guard.paused]
    events = list_deliveries(view.project, ("guard", "overridden")) if guards else []
    for memory, guard in guards:
        since = _switched_on_at(view, memory)
        own = [each for each in events if each.item == memory.id and each.at >= int(since)]
        times = Counter(each.channel for each in own)
        quiet_since = max([since, *(each.at for each in own)])
        sessions = view.db.execute(
            "SELECT count(*) FROM sessions WHERE last_at > ?", (quiet_since,)
        ).fetchone()[0]
        if times["overridden"] >= max(LEAST_OVERRIDES, times["guard"] * 2 / 3):
            why = f"It fired {times['guard']} times and was overridden {times['overridden']} times."
        elif view.now - quiet_since >= IDLE_DAYS * DAY and sessions >= IDLE_SESSIONS:
            why = f"It has not fired in {(view.now - quiet_since) // DAY:.0f} days and {sessions} sessions."
        else:
            continue
        edits = (Edit(memory, with_guard(memory, None)),)
        change = Change("unguarded", reason=f"{why} The rule itself stays.", edits=edits, needs_approval=True)
        yield Job.decided(digest("retire", memory.id, guard), change)


def _switched_on_at(view: View, memory: Memory) -> float:
    runs = [
        entry.run
        for entry in history_of(view.db, memory.id)
        if any(guard_of(edit.before) != guard_of(edit.after) for edit in entry.change.edits)
    ]
    row = view.db.execute("SELECT started_at FROM runs WHERE id = ?", (max(runs, default=0),)).fetchone()
    return float(row[0]) if row else memory.created_at
