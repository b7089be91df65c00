"""Proposes confirmed, shareable memories for `.agent/`, a few at a time and each once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import digest, text_key
from dreamhooks._core.secrets.redact import is_private
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._store.jobs import finished_keys
from dreamhooks._store.memories import select_memories
from dreamhooks._store.profile import global_memories
from dreamhooks._store.proposals import is_open_or_rejected
from dreamhooks._tasks.propose_global import recurring
from dreamhooks._tasks.task import Job, Task, View
from dreamhooks._team.folder import shared_memories
from dreamhooks._team.paths import has_agent_dir
from dreamhooks._team.sharing import key_in_format_1, sharing

_MOST_OPEN = 5
_CANDIDATES = """WHERE status = 'active' AND shareable AND trust != 'observed' AND home = ''
    AND kind NOT IN ('note', 'primer', 'preference') ORDER BY importance DESC, confirmed_at DESC, id"""


def plan(view: View) -> Iterator[Job]:
    if has_agent_dir(view.project):
        yield from islice(_candidates(view), max(_MOST_OPEN - view.open_proposals(TASK.name), 0))


def _candidates(view: View) -> Iterator[Job]:
    memories = select_memories(view.db, _CANDIDATES)
    if not memories:
        return
    offered, retired = finished_keys(view.db, TASK.name), view.retired_proposals(TASK.name)
    shared = {text_key(memory.text) for memory in shared_memories(view.project, newest=0).memories}
    freshness = Freshness(view.project)
    personal = {
        text_key(memory.text) for memory in (*global_memories(), *(each[0] for each in recurring(view)))
    }
    for memory in memories:
        key = digest(memory.id, text_key(memory.text), *retired[memory.id])
        if key in offered or text_key(memory.text) in shared | personal or is_private(memory.text):
            continue
        if not freshness.problem(memory.anchors, memory.text):
            with suppress(DreamhooksError):  # `share` gives the reason to whoever asks for it
                change = replace(sharing(view.project, memory), needs_approval=True)
                if not is_open_or_rejected(view.db, key_in_format_1(change)):
                    yield Job.decided(key, change)


TASK = Task(
    "propose-sharing",
    "Proposes confirmed, shareable memories for .agent/, with no model.",
    order=171,
    schedule=None,
    plan=plan,
    renews_proposals=True,
)
