"""What a person should know about a change that goes through: contradictions, suspended checks, staleness."""

import sqlite3
from collections.abc import Iterator

from dreamhooks._actions.actor import Actor
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.check import GUARD
from dreamhooks._core.memory import Memory, text_key
from dreamhooks._core.project import Project
from dreamhooks._store.database import Database
from dreamhooks._store.location import may_have_agent_dir
from dreamhooks._store.memories import select_memories
from dreamhooks._team.folder import not_overruled
from dreamhooks._team.mirror import Mirror
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.negation import are_opposed
from dreamhooks._text.prompting import one_line, shorten
from dreamhooks._text.terms import key_terms

_RULE_KINDS = ("rule", "preference", "decision")
_MOST_TERMS, _MOST_NAMED = 30, 3
_NEAREST_RULES = f"""JOIN memory_index ON memory_index.rowid = number
    WHERE memory_index MATCH ? AND +status = 'active' AND kind IN {_RULE_KINDS} ORDER BY rank LIMIT 30"""


def cautions_about(db: Database, project: Project, change: Change, by: Actor) -> Iterator[str]:
    """Whole sentences. Call it before the change is applied."""
    edited = {text_key(edit.before.text) for edit in change.edits if edit.before}
    for edit in change.edits:
        if edit.after and edit.after.status == "active":
            yield from _suspensions(edit)
            # A model has compared its lesson with the neighbours, and knows better than matching words.
            is_judged = by.role == "task" and edit.after.author == "model"
            if _is_new_rule(edit) and not is_judged:
                yield from _contradictions(db, project, edit.after, edited)
    if change.verb == "shared" and change.edits:
        yield from _staleness(project, change.edits[0].memory)


def _is_new_rule(edit: Edit) -> bool:
    before, after = edit.before, edit.memory
    is_new = not before or before.status != "active" or text_key(before.text) != text_key(after.text)
    return is_new and (after.kind in _RULE_KINDS or (after.kind == "fact" and is_instruction(after.text)))


def _contradictions(db: Database, project: Project, rule: Memory, edited: set[str]) -> Iterator[str]:
    if not (query := " OR ".join(f'"{term}"' for term in key_terms(rule.text)[:_MOST_TERMS])):
        return

    def nearest_in(store: Database) -> list[Memory]:
        store.row_factory = sqlite3.Row
        return [m for m in select_memories(store, _NEAREST_RULES, (query,)) if text_key(m.text) not in edited]

    shared = Mirror(project).peek(nearest_in) if project.is_checkout and may_have_agent_dir(project) else None
    nearest = nearest_in(db) + not_overruled(db, shared or [])
    nearest = [m for m in nearest if not (m.paths and rule.paths) or {*m.paths} & {*rule.paths}]
    for old in [each for each in nearest if are_opposed(rule.text, each.text)][:_MOST_NAMED]:
        yield (
            f"“{shorten(one_line(rule.text), 60)}” seems to contradict {old.kind} {old.id}: "
            f"“{shorten(one_line(old.text), 200)}”. `dreamhooks forget {old.id}` retires that one."
        )


def _suspensions(edit: Edit) -> Iterator[str]:
    memory = edit.memory
    already = edit.before.suspended_checks if edit.before else memory.checks
    moments = {check.when for check in memory.suspended_checks if check not in already}
    if GUARD in moments:
        yield (
            f"Its guard is suspended, because it was made for the old wording. `dreamhooks guard add {memory.id}` "
            f"makes a new one, and `dreamhooks guard resume {memory.id}` keeps the old one."
        )
    if moments - {GUARD}:
        yield "What a dream had worked out about when to deliver it is suspended with the old wording."


def _staleness(project: Project, memory: Memory) -> Iterator[str]:
    from dreamhooks._freshness.freshness import Freshness

    if problem := Freshness(project).problem(memory.anchors, memory.text):
        yield f"Memory {memory.id} may be stale: {problem}. Check it before you commit its file."
