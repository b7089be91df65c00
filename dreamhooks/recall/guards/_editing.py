"""What the user does to guards. Each action is one run, which can be undone."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace

from dreamhooks.core._change import Change, Edit, revise
from dreamhooks.core._clock import now
from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._guard import Guard, Mode, guard_of
from dreamhooks.core._memory import Evidence, Memory, memory_id, text_key
from dreamhooks.core._quotes import MAX_QUOTE_CHARS
from dreamhooks.store._database import Database
from dreamhooks.store._ledger import start_run
from dreamhooks.store._memories import get_memory, same_text
from dreamhooks.store._proposals import open_proposal
from dreamhooks.store._writer import apply_change, writing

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
            before or _new_rule(db, text),
            status="active",
            trust="approved",
            replaced_by="",
            condition=guard.condition,
        )
        _record(db, "guarded", [Edit(before, after)])
    return after


def set_guards(db: Database, verb: str, guards: Sequence[tuple[Memory, Guard | None]]) -> None:
    """None removes a guard and keeps its rule."""
    _record(
        db, verb, [revise(memory, condition=guard.condition if guard else "") for memory, guard in guards]
    )


def choose_mode(db: Database, proposals: Sequence[int], mode: Mode) -> None:
    """For proposed guards, before they are applied in the same transaction."""
    for number in proposals:
        change = open_proposal(db, number).change
        edits = tuple(
            Edit(edit.before, replace(edit.after, condition=replace(guard, mode=mode).condition))
            if edit.after and (guard := guard_of(edit.after))
            else edit
            for edit in change.edits
        )
        body = json.dumps(replace(change, edits=edits).as_dict())
        db.execute("UPDATE proposals SET body = ? WHERE number = ?", (body, number))


def _can_hold_guard(memory: Memory) -> bool:
    is_shared = memory.author == "repository" or memory.status == "merged"
    return memory.kind not in ("note", "primer") and not is_shared


def _new_rule(db: Database, text: str) -> Memory:
    new_id = memory_id(text_key(text))
    if get_memory(db, new_id):
        new_id = memory_id(new_id, os.urandom(8))
    said = Evidence(_COMMAND, 0, text[:MAX_QUOTE_CHARS], now())
    return Memory(new_id, text, "rule", "user", said.at, quality=1.0, evidence=(said,))


def _record(db: Database, verb: str, edits: Sequence[Edit]) -> None:
    if changed := [edit for edit in edits if edit.before != edit.after]:
        with writing(db):
            run = start_run(db, _COMMAND, "done")
            for edit in changed:
                apply_change(db, run, _COMMAND, Change(verb, edits=(edit,)))
