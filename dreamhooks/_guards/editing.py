"""What the user does to guards. Each action is one run, which can be undone."""

from collections.abc import Sequence
from dataclasses import replace

from dreamhooks._actions.editing import actor_for, one_change_each
from dreamhooks._actions.submit import Submitted, submit
from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Evidence, Memory
from dreamhooks._core.project import Project
from dreamhooks._guards.compiled import as_memory
from dreamhooks._guards.guard import Guard, guard_of, is_suspended, with_guard
from dreamhooks._sources.written.written import WrittenEntry
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memory, same_text, unused_id
from dreamhooks._store.profile import as_global, is_global
from dreamhooks._store.proposals import Proposal
from dreamhooks._store.schema import open_store
from dreamhooks._team.sharing import guard_in_file
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

_COMMAND = "guard"


def add_guard(
    project: Project,
    text: str,
    guard: Guard,
    memory: Memory | None,
    *,
    by_user: bool,
    everywhere: bool = False,
) -> Submitted:
    """On `memory`, else on the rule with this text. A shared one becomes the user's own, as guards are."""
    if memory and memory.kind in ("note", "primer"):
        raise DreamhooksError(
            f"Memory {memory.id} is a {memory.kind}, not a rule.", "Give the rule as text instead of its id."
        )
    if memory and is_global(memory):
        edit = revise(memory, status="active", replaced_by="")
    elif memory and memory.author != "repository" and not everywhere:
        edit = revise(memory, status="active", trust="approved", replaced_by="")
        with open_store(project) as db:  # a written rule is not stored yet
            edit = edit if get_memory(db, memory.id) else Edit(None, edit.after)
    else:
        said = Evidence(_COMMAND, 0, text[:MAX_QUOTE_CHARS], now())
        with open_store(project) as db:
            new = Memory(unused_id(db, text), text, "rule", "user", said.at, trust="approved", quality=1.0)
        edit = Edit(None, replace(as_global(new) if everywhere else new, evidence=(said,)))
    guarded = with_guard(edit.memory, guard)
    change = Change("guarded", edits=(Edit(edit.before, guarded),), files=guard_in_file(project, guarded))
    return submit(project, [change], actor_for(_COMMAND, by_user))


def memory_for(db: Database, rule: str, entry: WrittenEntry) -> Memory:
    """A written rule's memory, or a new one that can carry its guard."""
    own = (each for each in same_text(db, rule) if each.author != "repository")
    return next(own, None) or replace(as_memory(rule, entry, now()), id=unused_id(db, rule))


def switch_guards(project: Project, action: str, rules: Sequence[Memory], *, by_user: bool) -> Submitted:
    """`action` is pause, resume or remove, which keeps the rule. Resuming also ends a suspension."""
    edits = (
        Edit(rule, with_guard(rule, None if action == "remove" else replace(guard, paused=action == "pause")))
        for rule in rules
        if (guard := guard_of(rule)) and not (action == "pause" and is_suspended(rule))
    )
    changes = one_change_each("unguarded" if action == "remove" else f"{action}d", edits)
    if action != "pause":  # a pause is the user's own affair
        changes = [replace(each, files=guard_in_file(project, each.edits[0].memory)) for each in changes]
    return submit(project, changes, actor_for(_COMMAND, by_user))


def proposed_guard(proposal: Proposal) -> Guard | None:
    """The guard, if the proposal does nothing but put it on a rule."""
    edits = proposal.change.edits
    if len(edits) != 1 or proposal.change.files or proposal.change.verb != "guarded":
        return None
    return guard_of(edits[0].after)
