"""Stores a new note, with its condition compiled as far as the rules can."""

from dataclasses import replace

from dreamhooks._actions.editing import actor_for, evidence_of_command, storable
from dreamhooks._actions.submit import Submitted, submit
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Memory, memory_id, text_key
from dreamhooks._core.project import Project
from dreamhooks._notes.notes import as_ready, by_rules
from dreamhooks._notes.trigger import Trigger
from dreamhooks._store.memories import get_memory
from dreamhooks._store.schema import open_store

MAX_CONDITION_CHARS = 500


def add_note(project: Project, text: str, condition: str, *, by_user: bool) -> Submitted:
    """A repeated note gives the first. `Note(memory).understanding` says what happens next."""
    if not text.strip():
        raise UsageError(
            "The note has no text.", 'Try `dreamhooks note Drop the shim --when "v2 is tagged"`.'
        )
    if len(condition) > MAX_CONDITION_CHARS:
        raise UsageError(f"A condition holds {MAX_CONDITION_CHARS} characters at most.", "Shorten it.")
    text, condition = storable(text), " ".join(storable(condition).split()) if condition.strip() else ""
    said = evidence_of_command("note", text, by_user=by_user)
    note = Memory(
        memory_id("note", text_key(text), condition),
        text,
        "note",
        "user" if by_user else "agent",
        said.at,
        trust="approved" if by_user else "observed",
        condition=condition,
        mapped=True,
        evidence=(said,),
    )
    trigger = by_rules(project, condition, Trigger.starting(project.root, said.at)) if condition else None
    note = trigger.on(note) if trigger else note
    if trigger and (proof := trigger.proof(project.root, said.at)):
        note = as_ready(note, proof, said.at)
    with open_store(project) as db:
        while get_memory(db, note.id):
            note = replace(note, id=memory_id(note.id))
    return submit(project, [Change("noted", edits=(Edit(None, note),))], actor_for("note", by_user))
