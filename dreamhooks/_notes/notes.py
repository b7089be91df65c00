"""Notes: open items, and reminders that wait for a condition.

A note waits while it has a `condition`. Becoming ready clears that and adds the reason as evidence.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from dreamhooks._core.errors import UsageError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.git import run_git
from dreamhooks._core.memory import Evidence, Memory
from dreamhooks._core.project import Project
from dreamhooks._notes.refs import all_branches, all_tags
from dreamhooks._notes.trigger import Trigger
from dreamhooks._store.database import Database
from dreamhooks._store.memories import select_memories

NOTES_TASK = "evaluate-smart-notes"
_READY = "condition"  # the source of the evidence that says why a note is ready


@dataclass(frozen=True)
class Note:
    memory: Memory

    @cached_property
    def trigger(self) -> Trigger | None:
        """Its trigger. None unless it waits, and for an imported note that no run has read yet."""
        return Trigger.of(self.memory) if self.memory.condition else None

    @property
    def ready_because(self) -> str:
        return next((item.quote for item in self.memory.evidence if item.source == _READY), "")

    @property
    def understanding(self) -> str:
        """One sentence that tells whoever wrote the note how it was understood."""
        if not self.memory.condition:
            why = f"It is ready: {self.ready_because}." if self.ready_because else "It is an open item."
            return f"{why} It stays in the brief until it is dismissed."
        if not self.trigger:
            return (
                f"It stays hidden until a dream has read its condition, “{self.memory.condition}”:"
                f" `dreamhooks run {NOTES_TASK}` does that now."
            )
        if self.trigger.is_compiled:
            return f"It stays hidden until {self.trigger.describe()}."
        return (
            f"No rule understands “{self.memory.condition}”, so it stays hidden until a model has read it:"
            f" nightly if you gave consent, or now with `dreamhooks run {NOTES_TASK}`."
        )


def by_rules(project: Project, condition: str, trigger: Trigger) -> Trigger:
    """The trigger with the rules' reading of its condition. It is unchanged if no rule understands that."""
    from dreamhooks._notes.rules import compile_by_rules

    compiled = compile_by_rules(condition, project.root, trigger.noted_at, all_branches(project.root))
    return trigger.with_clauses(project.root, *compiled) if compiled else trigger


def recovered_trigger(project: Project, note: Memory) -> Trigger:
    """A new trigger for a note that was imported, or whose trigger is suspended."""
    head = run_git(project.root, "rev-list", "-1", f"--before=@{int(note.created_at)}", "HEAD", "--") or ""
    trigger = Trigger(note.created_at, head.strip(), " ".join(all_tags(project.root)))
    try:
        return by_rules(project, note.condition, trigger)
    except UsageError:
        return trigger


def as_ready(note: Memory, why: str, at: float) -> Memory:
    return replace(note, condition="", evidence=(*note.evidence, Evidence(_READY, 0, why, at, "code")))


def list_notes(db: Database) -> list[Note]:
    """The notes that were not dismissed, newest first."""
    clause = "WHERE status = 'active' AND kind = 'note' ORDER BY created_at DESC, number DESC"
    return [Note(memory) for memory in select_memories(db, clause)]


def sighting(project: Project, note: Memory) -> str:
    """Why a brief showed this waiting note, if one did. Hooks cannot write to the store, so it is a file."""
    return read_small(project.state_path("notes", note.id))


def shown_because(project: Project, note: Note, at: float) -> str:
    """Why the note is ready, as far as can be told without git. Once seen to hold, it holds for good."""
    if not note.memory.condition:
        return note.ready_because
    if seen := sighting(project, note.memory):
        return seen
    proof = note.trigger.proof(project.root, at, without_git=True) if note.trigger else ""
    if proof:
        try:
            replace_file(project.state_path("notes", note.memory.id), proof.encode(), durable=False)
        except OSError:
            pass  # it is shown for as long as the condition holds
    return proof
