"""Proposes confirmed, shareable memories for `.agent/`, a few at a time and each once."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dreamhooks.core._change import Change
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._memory import digest, text_key
from dreamhooks.core._redact import is_private
from dreamhooks.models._protocol import Model
from dreamhooks.recall.editing._sharing import sharing
from dreamhooks.recall.freshness._freshness import Freshness
from dreamhooks.store._agent_dir import shared_memories
from dreamhooks.store._agent_paths import has_agent_dir
from dreamhooks.store._memories import select_memories
from dreamhooks.store._progress import finished_keys
from dreamhooks.store._proposals import list_proposals
from dreamhooks.tasks._task import Job, Task, View

_NAME = "propose-sharing"
_MOST_OPEN = 5
_CANDIDATES = """WHERE status = 'active' AND shareable AND trust != 'observed' AND home = ''
    AND kind NOT IN ('note', 'primer', 'preference') ORDER BY importance DESC, confirmed_at DESC, id"""


def plan(view: View) -> Iterator[Job]:
    if has_agent_dir(view.project):
        waiting = sum(proposal.task == _NAME for proposal in list_proposals(view.db))
        yield from islice(_candidates(view), max(_MOST_OPEN - waiting, 0))


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    for job in jobs:
        yield replace(job.item, jobs=(job.key,), needs_approval=True)


def _candidates(view: View) -> Iterator[Job]:
    memories = select_memories(view.db, _CANDIDATES)
    if not memories:
        return
    offered = finished_keys(view.db, _NAME)
    shared = {text_key(memory.text) for memory in shared_memories(view.project, newest=0).memories}
    freshness = Freshness(view.project)
    for memory in memories:
        key = digest(memory.id, text_key(memory.text))
        if key in offered or text_key(memory.text) in shared or is_private(memory.text):
            continue
        if not freshness.problem(memory.anchors, memory.text):
            with suppress(DreamhooksError):  # `share` gives the reason to whoever asks for it
                yield Job(key, sharing(view.project, memory), needs_model=False)


TASK = Task(
    _NAME,
    "Proposes confirmed, shareable memories for .agent/, with no model.",
    order=171,
    schedule=None,
    plan=plan,
    work=work,
)
