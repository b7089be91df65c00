"""Proposes confirmed, shareable memories for `.agent/`, a few at a time and each once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._memory import digest, text_key
from dreamhooks.core.secrets._redact import is_private
from dreamhooks.recall.editing._sharing import sharing
from dreamhooks.recall.freshness._freshness import Freshness
from dreamhooks.store._agent_dir import shared_memories
from dreamhooks.store._agent_paths import has_agent_dir
from dreamhooks.store._memories import select_memories
from dreamhooks.store._progress import finished_keys
from dreamhooks.tasks._task import Job, Task, View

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
    offered = finished_keys(view.db, TASK.name)
    shared = {text_key(memory.text) for memory in shared_memories(view.project, newest=0).memories}
    freshness = Freshness(view.project)
    for memory in memories:
        key = digest(memory.id, text_key(memory.text))
        if key in offered or text_key(memory.text) in shared or is_private(memory.text):
            continue
        if not freshness.problem(memory.anchors, memory.text):
            with suppress(DreamhooksError):  # `share` gives the reason to whoever asks for it
                yield Job.decided(key, replace(sharing(view.project, memory), needs_approval=True))


TASK = Task(
    "propose-sharing",
    "Proposes confirmed, shareable memories for .agent/, with no model.",
    order=171,
    schedule=None,
    plan=plan,
)
