"""Holds the written notes against what happened. Its findings wait until `propose-notes` has weighed them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from dreamhooks._core.change import Change
from dreamhooks._core.clock import utc_date
from dreamhooks._core.plurals import counted
from dreamhooks._models.protocol import Model
from dreamhooks._sources.code.commits import Writeup
from dreamhooks._store.conversations import Session
from dreamhooks._store.jobs import finished_keys, task_state
from dreamhooks._tasks.consolidation.prompt import INSTRUCTIONS, Consolidation
from dreamhooks._tasks.consolidation.request import Part
from dreamhooks._tasks.consolidation.sources import (
    Logbook,
    PastWork,
    read_logbook,
    read_session,
    session_key,
    turns_read_state,
    unread_sessions,
)
from dreamhooks._tasks.task import Job, Task, View

FEWEST_WRITEUPS = 10
MOST_WRITEUPS = 100
PART_CHARS = 36_000


@dataclass(frozen=True)
class _Round:
    logbook: Logbook
    state: dict[str, str]
    pending: dict[str, Writeup | Session]  # by key, newest first

    def read(self, key: str, view: View) -> PastWork:
        source = self.pending[key]
        return read_session(view, source, self.state) if isinstance(source, Session) else PastWork(source)


def plan(view: View) -> Iterator[Job]:
    state, finished = task_state(view.db, TASK.name), finished_keys(view.db, TASK.name)
    logbook = read_logbook(view, state)
    unread: list[tuple[float, str, Writeup | Session]] = [
        *((r.at, r.key, r) for r in logbook.writeups if r.key not in finished and r.at >= view.options.since),
        *((s.last_at, session_key(s), s) for s in unread_sessions(view, state, finished)),
    ]
    unread.sort(key=lambda each: -each[0])
    current = _Round(logbook, state, {key: source for _, key, source in unread})
    # What an earlier run left unread does not have to wait for ten more.
    is_owed = not current.pending.keys().isdisjoint(json.loads(state.get("owed", "[]")))
    if len(unread) >= FEWEST_WRITEUPS or view.options.force or is_owed:
        yield from (Job(key, current, at=at) for at, key, _ in unread)
    elif unread:
        yield Job("too few", current, needs_model=False, is_remark=True)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    current: _Round = jobs[0].item
    if not jobs[0].needs_model or jobs[0].key == next(iter(current.pending)):
        for problem in dict.fromkeys(view.checkout.written().problems + current.logbook.problems):
            yield Change("skipped", reason=problem)
    if not jobs[0].needs_model:
        reason = (
            f"Your written notes are checked once {FEWEST_WRITEUPS} sessions, commits or decisions are new;"
            f" the count is {len(current.pending)}. `dreamhooks run consolidate --force` goes ahead anyway."
        )
        yield Change("waited", reason=reason)
        return
    for works in _by_size([current.read(job.key, view) for job in jobs]):
        part = Part(works, current.logbook, view)
        if part.telling or view.options.force:
            yield from part.changes(model.ask(INSTRUCTIONS, part.material(), Consolidation))
        state = turns_read_state(works)
        state |= {"horizon": str(current.logbook.horizon), "owed": json.dumps(list(current.pending))}
        keys = tuple(past.writeup.key for past in works)
        yield Change("read", jobs=keys, reason=_account(works, part, view), state=state)


def _by_size(works: list[PastWork]) -> list[list[PastWork]]:
    parts: list[list[PastWork]] = []
    room = 0
    for past in works:
        if not parts or len(past.writeup.text) > room:
            parts.append([])
            room = PART_CHARS
        parts[-1].append(past)
        room -= len(past.writeup.text)
    return parts


def _account(works: list[PastWork], part: Part, view: View) -> str:
    first, last = (f"{h.writeup.source} ({utc_date(h.writeup.at)})" for h in (works[-1], works[0]))
    shown = sum(entry.is_lesson for entry in part.entries.values())
    notes = sum(entry.is_lesson for entry in view.checkout.written().entries)
    span = first if len(works) == 1 else f"from {first} to {last}"
    read = f"Read {len(works):,} of the new sessions, commits and decisions, {span}"
    if not notes:
        return f"{read}. You have no written notes to check against them."
    return f"{read}, and checked {shown} of your {counted(notes, 'written note')} against them."


TASK = Task(
    "consolidate",
    "Holds auto memory and other written notes against what happened since.",
    order=50,
    schedule="0 2 * * 0",
    plan=plan,
    work=work,
    unit="record",
    batch_size=50,
    most_jobs=MOST_WRITEUPS,
    parallel=True,
    in_dream=True,
    steps=("propose-notes",),
)
