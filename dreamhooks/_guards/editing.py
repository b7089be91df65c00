"""What the user does to guards. Each action is one run, which can be undone."""

from collections.abc import Sequence
from dataclasses import replace

from dreamhooks._core.change import Edit
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import Evidence, Memory
from dreamhooks._guards.guard import Guard, guard_of, with_guard
from dreamhooks._store.database import Database
from dreamhooks._store.memories import same_text, unused_id
from dreamhooks._store.proposals import Proposal
from dreamhooks._store.writer import apply_edits_as_run, writing
from dreamhooks._text.quotes import MAX_QUOTE_CHARS

_COMMAND = "guard"


def add_guard(db: Database, text: str, guard: Guard, memory: Memory | None = None) -> Memory:
    """On `memory`, else on the rule with this text, else on a new rule. It replaces an earlier guard there."""
    with writing(db):
        twins = (twin for twin in same_text(db, text) if _can_hold_guard(twin))
        before = memory or min(twins, key=lambda twin: twin.status != "active", default=None)
        if before and not _can_hold_guard(before):
            raise DreamhooksError(
                f"Memory {before.id} is not a rule of your own.", "Give the rule as text instead of its id."
            )
        after = replace(
            with_guard(before or _new_rule(db, text), guard),
            status="active",
            trust="approved",
            replaced_by="",
        )
        apply_edits_as_run(db, _COMMAND, "guarded", [Edit(before, after)])
    return after


def set_guards(db: Database, verb: str, guards: Sequence[tuple[Memory, Guard | None]]) -> None:
    """None removes a guard and keeps its rule."""
    apply_edits_as_run(
        db,
        _COMMAND,
        verb,
        [Edit(memory, with_guard(memory, guard)) for memory, guard in guards],
    )


def _can_hold_guard(memory: Memory) -> bool:
    is_shared = memory.author == "repository" or memory.status == "merged"
    return memory.kind not in ("note", "primer") and not is_shared


def _new_rule(db: Database, text: str) -> Memory:
    said = Evidence(_COMMAND, 0, text[:MAX_QUOTE_CHARS], now())
    return Memory(unused_id(db, text), text, "rule", "user", said.at, quality=1.0, evidence=(said,))


def proposed_guard(proposal: Proposal) -> Guard | None:
    """The guard, if the proposal does nothing but put it on a rule."""
    edits = proposal.change.edits
    if len(edits) != 1 or proposal.change.files or proposal.change.verb != "guarded":
        return None
    return guard_of(edits[0].after)
