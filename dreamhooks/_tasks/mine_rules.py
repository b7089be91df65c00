"""Finds stated rules and failed-then-fixed commands with no model. One judges the finds later."""

from collections.abc import Iterator

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.memory import Kind, Memory, memory_id, text_key
from dreamhooks._core.turn import Turn
from dreamhooks._models.protocol import Model
from dreamhooks._offline.fix_lessons import fix_lesson
from dreamhooks._store.conversations import Window, list_windows
from dreamhooks._tasks.sessions.candidates import anchors_of
from dreamhooks._tasks.sessions.quoting import cite_turn
from dreamhooks._tasks.sessions.stored_turns import voiced_window
from dreamhooks._tasks.task import Job, Task, View

_FIX_QUALITY = 0.5


def plan(view: View) -> Iterator[Job]:
    for window in list_windows(view.db):
        if view.options.selects(window.session) or window.session.id in view.options.stating_sessions:
            yield Job(window.key, window, needs_model=False, at=window.session.last_at)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    for job in jobs:
        window: Window = job.item
        for turn in voiced_window(view.db, window):
            for text, quote, kind, quality in _finds(turn):
                anchors = anchors_of(text, view)
                memory = Memory(
                    memory_id(text_key(text), window.session.lineage, turn.line),
                    text,
                    kind,
                    "rules",
                    view.now,
                    quality=quality,
                    mapped=bool(anchors),
                    anchors=anchors,
                    evidence=(window.session.evidence(turn, quote),),
                )
                citation = cite_turn(window.session, turn, quote)
                yield Change("learned", edits=(Edit(None, memory),), citations=(citation,))
        yield Change("read", jobs=(job.key,))


def _finds(turn: Turn) -> Iterator[tuple[str, str, Kind, float]]:
    from dreamhooks._offline.stated_rules import stated_rules  # its patterns are slow to compile

    if turn.speaker == "user":
        for rule in stated_rules(turn.text):
            yield rule.text, rule.quote, rule.kind, rule.quality
    elif turn.speaker == "tool" and (found := fix_lesson(turn.text)):
        yield *found, "gotcha", _FIX_QUALITY


TASK = Task(
    "mine-rules",
    "Finds stated rules and fixed commands, with no model.",
    order=10,
    schedule=None,
    plan=plan,
    work=work,
    unit="session part",
)
