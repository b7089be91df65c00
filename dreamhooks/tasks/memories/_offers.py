"""Offers this project what the user's other projects learned that reaches beyond them."""

import os
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks.core._change import Change, Edit
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._memory import Memory, memory_id, text_key
from dreamhooks.core._project import Project
from dreamhooks.core._switch import why_off
from dreamhooks.core.secrets._redact import is_private
from dreamhooks.store._memories import same_text
from dreamhooks.store._progress import finished_keys
from dreamhooks.store._schema import open_store
from dreamhooks.store._user import known_projects
from dreamhooks.tasks._task import Job, View
from dreamhooks.tasks.memories._tended import tended_memories

MOST_OPEN_OFFERS = 3
_ECOSYSTEMS = {
    "python": ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile"),
    "javascript": ("package.json", "deno.json"),
    "rust": ("Cargo.toml",),
    "go": ("go.mod",),
    "jvm": ("pom.xml", "build.gradle", "build.gradle.kts"),
    "ruby": ("Gemfile",),
    "php": ("composer.json",),
}


def offers(view: View, task: str) -> list[Job]:
    """The most important first, and no more until the user has decided on those."""
    room = MOST_OPEN_OFFERS - view.open_proposals(task)
    found = list(_wider_memories(view.project)) if room > 0 else []
    done = finished_keys(view.db, task)
    jobs: dict[str, Job] = {}
    for other, memory in sorted(found, key=lambda pair: -pair[1].importance):
        key = f"offer {text_key(memory.text)}"
        if len(jobs) < room and key not in done and not same_text(view.db, memory.text):
            reason = f"it was learned in {other.name}, and may hold here too"
            edits = (Edit(None, _copy(memory, view.now)),)
            offer = Change("learned", reason=reason, edits=edits, needs_approval=True)
            jobs.setdefault(key, Job.decided(key, offer))
    return list(jobs.values())


def _wider_memories(project: Project) -> Iterator[tuple[Project, Memory]]:
    ours = _ecosystems(project)
    for other in known_projects():
        if other.key == project.key or why_off(other):
            continue
        try:
            with open_store(other, patience=1) as db:
                memories = tended_memories(db, "scope != 'project'")
        except (DreamhooksError, OSError, ValueError, TypeError):
            continue  # its own runs report a broken store
        theirs = _ecosystems(other)
        is_foreign = bool(ours and theirs) and ours.isdisjoint(theirs)
        for memory in memories:
            if not is_private(memory.text) and not (is_foreign and memory.scope == "ecosystem"):
                yield other, memory


def _ecosystems(project: Project) -> set[str]:
    return {
        name
        for name, manifests in _ECOSYSTEMS.items()
        if any(os.path.exists(os.path.join(project.root, manifest)) for manifest in manifests)
    }


def _copy(memory: Memory, now: float) -> Memory:
    """Without what ties it to the other project's files."""
    return replace(
        memory,
        id=memory_id("offer", text_key(memory.text)),
        author="import",
        created_at=now,
        trust="observed",
        pinned=False,
        home="",
        mapped=True,
        anchors=(),
        evidence=tuple(e for e in memory.evidence if e.voice != "code" and not is_private(e.quote)),
    )
