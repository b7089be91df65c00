"""Gives every task something to plan in a filled project, in proportion to its size."""

import random
from dataclasses import replace
from pathlib import Path

from benchmarks._fill import vocabulary
from dreamhooks._core.clock import DAY, now
from dreamhooks._core.memory import Evidence, Memory
from dreamhooks._core.project import Project
from dreamhooks._core.turn import Turn
from dreamhooks._setup.configuring import change_setting
from dreamhooks._store.conversations import add_turns, add_window, list_sessions, reopen_unread_turns
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.jobs import save_task_state
from dreamhooks._store.memories import put_memory, select_memories
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.consolidation.findings import Finding, Sighting
from tests.support.agents import event, log_events
from tests.support.checkout import commit


def add_waiting_work(project: Project) -> None:
    words = vocabulary(random.Random(1))[0]
    with open_store(project, write=True) as db, transaction(db):
        sessions = _open_sessions(db, words)
        for number, memory in enumerate(select_memories(db, "ORDER BY number")):
            put_memory(db, _varied(memory, number, words))
    topics = [f"{words[n % 7]}::{words[n]}" for n in range(sessions // 5)]
    log_events(Path(project.root), *(event(n, topics[n % len(topics)]) for n in range(sessions * 4)))
    commit(Path(project.root), {"CLAUDE.md": "".join(f"- {' '.join(words[n : n + 9])}\n" for n in range(80))})
    change_setting("mural.enabled", "true", None)


def _open_sessions(db: Database, words: list[str]) -> int:
    """Each gets a question, a correction, an unread window and a finding."""
    chance, sessions = random.Random(3), list_sessions(db)
    for session in sessions:
        name, at = session.id, session.last_at
        subject = words[1_000 + chance.randrange(len(sessions) // 2)]
        question = Turn(f"{name}:q", 20, "user", f"How does {subject} work?", at)
        correction = Turn(f"{name}:c", 21, "user", f"No. Never run `{subject} --force`.", at, friction=True)
        add_turns(db, name, [question, correction])
        add_window(db, name, reopen_unread_turns(db, name), 1_500)
        sighting = Sighting("session", name, name, correction.text, at)
        save_task_state(db, "consolidate", Finding("added", correction.text, (sighting,)).as_state())
    return len(sessions)


def _varied(memory: Memory, number: int, words: list[str]) -> Memory:
    match number % 100:
        case 1 | 2:
            return replace(memory, status="candidate")
        case 3:
            return replace(memory, kind="primer")
        case 4:
            return replace(memory, kind="note", condition=f"{words[number // 100]} has shipped")
        case 6 | 7:
            text = f"Never run `{words[2_000 + number // 10]} --all`."
            said = (
                Evidence(f"said-{n}", 1 + number, text, now() - n * DAY, "user", f"said-{n}") for n in (1, 2)
            )
            return replace(memory, kind="rule", text=text, evidence=tuple(said))
        case rest:
            return replace(memory, mapped=rest % 10 != 9, shareable=rest % 10 == 8)
