"""Sinks the lessons that never matter to the end of the brief, and raises them when they do. No model."""

from collections.abc import Iterator

from dreamhooks._core.change import Change
from dreamhooks._core.memory import Memory, digest
from dreamhooks._models.protocol import Model
from dreamhooks._recall.brief.idle_lessons import CAN_SINK, QUIET_SESSIONS, SINKING_TASK, WHY_SUNK
from dreamhooks._recall.session.recurrence import by_item
from dreamhooks._store.conversations import Session, list_sessions, session_turns
from dreamhooks._store.deliveries import Delivery, list_deliveries
from dreamhooks._store.jobs import task_state
from dreamhooks._store.memories import select_memories
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._text.terms import key_roots

_ENOUGH_TERMS = 4


def plan(view: View) -> Iterator[Job]:
    recent = sorted(list_sessions(view.db), key=lambda session: session.last_at)[-QUIET_SESSIONS:]
    if len(recent) == QUIET_SESSIONS:
        yield Job(digest([(each.id, each.last_at) for each in recent]), recent, needs_model=False)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    for job in jobs:
        delivered = by_item(list_deliveries(view.project))
        was_sunk = task_state(view.db, SINKING_TASK)
        lessons = [
            memory
            for memory in select_memories(view.db, f"WHERE status = 'active' AND {CAN_SINK} ORDER BY number")
            if len({d.session for d in delivered[memory.id] if d.channel == "brief"}) >= QUIET_SESSIONS
        ]
        talk = _Talk(view, job.item if lessons else [])
        state = dict.fromkeys(was_sunk, "")
        for memory in lessons:
            sinks = not talk.concerns(memory, delivered[memory.id])
            state[memory.id] = "sunk" * sinks
            if sinks and memory.id not in was_sunk:
                yield Change("lowered", reason=WHY_SUNK, subject=memory.text)
            elif memory.id in was_sunk and not sinks:
                yield Change("raised", reason="its subject came up again", subject=memory.text)
        yield Change("weighed", jobs=(job.key,), state=state)


class _Talk:
    """What was said in some sessions."""

    def __init__(self, view: View, sessions: list[Session]) -> None:
        turns = [turn for session in sessions for turn in session_turns(view.db, session.id)]
        self._since = min((session.last_at for session in sessions), default=view.now)
        self._text = "\n".join(turn.text for turn in turns)
        self._terms = [key_roots(turn.text) for turn in turns]

    def concerns(self, memory: Memory, deliveries: list[Delivery]) -> bool:
        terms = key_roots(memory.text)
        enough = min(_ENOUGH_TERMS, (len(terms) + 1) // 2)
        names = (
            name for anchor in memory.anchors for name in (anchor.path.rpartition("/")[2], anchor.symbol)
        )
        return (
            any(item.at >= self._since for item in memory.evidence if item.voice != "code")
            or any(
                each.at >= self._since and each.channel not in ("brief", "subagent", "news")
                for each in deliveries
            )
            or any(name in self._text for name in names if name)
            or any(len(terms & said) >= enough for said in self._terms)
        )


TASK = Task(
    SINKING_TASK,
    "Moves lessons that never come up to the end of the brief, with no model.",
    order=105,
    schedule="0 3 * * *",
    plan=plan,
    work=work,
    unit="review",
    in_dream=True,
)
