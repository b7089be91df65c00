"""Turns the failures that several sessions met and left the same way into lessons, with no model."""

import os
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Memory, digest, memory_id, text_key
from dreamhooks._models.protocol import Model
from dreamhooks._offline.repeated_failures import Failure, Repeat, repeated_failures
from dreamhooks._store.conversations import failure_turns
from dreamhooks._store.jobs import task_state
from dreamhooks._store.memories import get_memory
from dreamhooks._tasks.sessions.candidates import anchors_of
from dreamhooks._tasks.sessions.quoting import cite_turn
from dreamhooks._tasks.task import Job, Task, View

_MOST_FAILURES = 10_000  # the newest
_MOST_QUOTES = 20
_QUOTE_CHARS = 600
_QUALITY = 0.8


def plan(view: View) -> Iterator[Job]:
    failures = [Failure.of(*found) for found in failure_turns(view.db, _MOST_FAILURES)]
    for repeat in repeated_failures(
        failures, lambda path: os.path.exists(os.path.join(view.project.root, path))
    ):
        witnesses = _witnesses(repeat)
        if any(view.options.selects(failure.session) for failure in witnesses):
            key = digest(repeat.text, sorted(failure.session.lineage for failure in witnesses))
            yield Job(key, repeat, needs_model=False, at=witnesses[-1].turn.at)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    last_wordings = task_state(view.db, TASK.name)
    for job in jobs:
        repeat: Repeat = job.item
        quotes = [(each.session, each.turn, each.turn.text[-_QUOTE_CHARS:]) for each in _witnesses(repeat)]
        id, anchors = memory_id("failure", repeat.subject), anchors_of(repeat.relies_on, view)
        known = get_memory(view.db, id)
        if known and known.status != "active":
            yield Change("read", jobs=(job.key,))
            continue
        memory = known or Memory(id, repeat.text, "gotcha", "rules", view.now, quality=_QUALITY)
        # A wording that the user or another task gave it stays.
        if not known or (not known.is_protected and last_wordings.get(id) == text_key(known.text)):
            memory = replace(memory, text=repeat.text, anchors=anchors, mapped=bool(anchors))
        yield Change(
            "confirmed" if known else "learned",
            (job.key,),
            edits=(
                Edit(
                    known,
                    memory.with_evidence(session.evidence(turn, quote) for session, turn, quote in quotes),
                ),
            ),
            citations=tuple(cite_turn(*quote) for quote in quotes),
            state={id: text_key(repeat.text)},
        )


def _witnesses(repeat: Repeat) -> list[Failure]:
    """One failure from each of the latest sessions, oldest first, and one with its way out where there is any."""
    chosen: dict[str, Failure] = {}
    for failure in sorted(repeat.failures, key=lambda failure: (not failure.worked, failure.turn.at)):
        chosen.setdefault(failure.session.lineage, failure)
    return sorted(chosen.values(), key=lambda failure: failure.turn.at)[-_MOST_QUOTES:]


TASK = Task(
    "mine-failures",
    "Finds the failures that keep coming back, with no model.",
    order=11,
    schedule=None,
    plan=plan,
    work=work,
    unit="lesson",
)
