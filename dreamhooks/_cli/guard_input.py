"""Turns what was typed after `guard add` into a rule and its guard."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import replace

from dreamhooks._cli.invocation import current_project, deadline, is_person
from dreamhooks._cli.output import warn
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Memory, bare_id
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._guards.guard import (
    Guard,
    enforcing,
    guard_from,
    guard_of,
    is_suspended,
    make_guard,
    with_guard,
    with_mode,
)
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memory, same_text
from dreamhooks._store.profile import global_memories
from dreamhooks._store.schema import open_store
from dreamhooks._team.paths import MEMORIES

_ACTIONS = ("add", "list", "test", "pause", "resume", "remove")
_EXAMPLES = """Type its flags after `dreamhooks guard add RULE`, as in one of these:
  --run "git push --force"
  --run "git commit" --branch main
  --run "git commit" --has Co-Authored-By
  --run "git commit" --after "edit src/" --needs "run make test"
  --run "gh pr create" --along "edit CHANGELOG.md"
  --edit "*.ts" --has console.log
  --finish --needs "run make test\""""


def named_rule(db: Database, typed: str) -> Memory | None:
    """The memory that an id, a FILE:LINE or a shared rule's words name. None means a new rule."""
    return _memory_with_id(db, typed) or _written_at(db, typed) or _shared_as(db, typed)


def from_root(project: Project, glob: str) -> str:
    """The glob as guards spell it. A path that was pasted whole would match no file."""
    root = project.root.replace(os.sep, "/").rstrip("/")
    return glob.removeprefix(root) if glob.startswith(f"{root}/") else glob


def _memory_with_id(db: Database, typed: str) -> Memory | None:
    """The private or shared memory with that whole id. Anything else is a rule in words."""
    from dreamhooks._team.folder import shared_guards, shared_memories
    from dreamhooks._team.sharing import own_copy

    if not typed.isascii() or len(typed.split()) != 1:
        return None
    for own in (get_memory(db, bare_id(typed)), *global_memories()):
        if own and own.id == bare_id(typed):
            return own
    shared = shared_memories(current_project()).memories
    found = next((each for each in shared if each.id.lower() == bare_id(typed)), None)
    if not found:
        _refuse_unknown_id(db, typed, shared)
        return None
    if (own := own_copy(db, found)) is not found:
        return own
    guards = (guard_from(checks) for each, checks in shared_guards(current_project()) if each.id == found.id)
    return with_guard(found, next(guards, None))


def _refuse_unknown_id(db: Database, typed: str, shared: list[Memory]) -> None:
    """A mistyped or shortened id would otherwise become the rule that the agent is told."""
    word = bare_id(typed)
    if not re.fullmatch(r"[0-9a-z]{4,12}", word):
        return
    ids = [*(row[0] for row in db.execute("SELECT id FROM memories")), *(each.id for each in shared)]
    close = [each for each in ids if each.startswith(word)] or difflib.get_close_matches(word, ids, 1, 0.75)
    if close or (len(word) >= 7 and re.search(r"\d.*\D|\D.*\d", word)):
        remedy = f"Did you mean {close[0]}?" if close else "`dreamhooks list` shows the ids."
        raise UsageError(f"No memory has the id {word!r}.", f"{remedy} A new rule takes a few words.")


def doubts(project: Project, guard: Guard) -> Iterator[str]:
    """Why a guard that is valid may still never fire here."""
    from dreamhooks._core.git import run_git
    from dreamhooks._guards.matching import fits_any

    for part in guard.parts:
        for text in part.has + part.lacks:
            if re.search(r"\w\|\w|\w\.?\*|\\[.bsw(]", text):
                yield f"`{text}` is matched letter for letter. For alternatives, repeat the flag."
        refs = ("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        if part.branch and (names := (run_git(project.root, *refs) or "").split()):
            wanted = "|".join(part.branch)
            if "*" not in wanted and not any(fits_any(wanted, name) for name in names):
                yield f"This repository has no branch `{wanted}` now, so check the name."


def chosen_guard(
    rule: str, memory: Memory | None, on: list[str], conditions: dict[str, list[str]], mode: str
) -> Guard:
    if on:
        typed = make_guard(on, mode, **conditions)
        return replace(typed, direct=enforcing(rule, typed.patterns).direct)
    if conditions:
        raise UsageError(
            f"--{next(iter(conditions))} needs a moment.", "Add --run, --edit, --tool or --finish."
        )
    found = (None if memory and is_suspended(memory) else guard_of(memory)) or _understood(rule)
    return replace(with_mode(found, mode), paused=False)


def _understood(rule: str) -> Guard:
    from dreamhooks._actions.editing import storable
    from dreamhooks._guards.compiled import Readings

    if not rule:
        raise UsageError("There is no rule to guard.", _EXAMPLES)
    if close := difflib.get_close_matches(
        rule.lower()[:20], _ACTIONS, n=1, cutoff=0.7 if " " in rule else 0.6
    ):
        raise UsageError(f"{rule[:20]!r} is no rule.", f"Did you mean `dreamhooks guard {close[0]}`?")
    rule = storable(rule)
    why = compile_rules([rule], "guard") if is_person() else "An agent's shell calls no model for it."
    with open_store(current_project()) as db:
        found = Readings(db).guard(rule)
    if found and why:
        warn(f"The guard is read from a few English words, so check it. {why}")
    if found:
        return found
    if why:
        raise UsageError(
            f"{rule[:80]!r} is no plain ban of a command or file, so it takes a model. {why}", _EXAMPLES
        )
    raise UsageError(f"The model found no check that fits {rule[:80]!r} and passes its examples.", _EXAMPLES)


def compile_rules(rules: list[str], command: str) -> str:
    """Asks the model about those that need it, and returns why it could not, or ""."""
    from dreamhooks._guards.compiled import Readings

    project = current_project()
    with open_store(project) as db:
        readings = Readings(db)
    if all(map(readings.is_settled, rules)):
        return ""
    from dreamhooks._dreamer.context import RunRequest
    from dreamhooks._dreamer.on_demand import compile_now

    settings = load_settings(project)
    return compile_now(project, settings, rules, RunRequest(command, deadline=deadline(settings)))


def _shared_as(db: Database, rule: str) -> Memory | None:
    """The user's memory with those words, if it has a file that its guard belongs in."""
    own = (each for each in same_text(db, rule) if each.status == "active" and each.author != "repository")
    return next((each for each in own if each.home.startswith(MEMORIES)), None)


def _written_at(db: Database, place: str) -> Memory | None:
    """The rule at a place that `audit` names, as its memory if it has one."""
    from dreamhooks._guards.compiled import written_rules
    from dreamhooks._guards.editing import memory_for
    from dreamhooks._sources.written.written import written_entries

    if not re.fullmatch(r"\S+:\d+|.*\.md:\d+|auto memory: .*", place):
        return None
    project = current_project()
    for rule, entry in written_rules(written_entries(project, load_settings(project))):
        if place in (entry.place, *(f"{entry.name}:{n}" for n in range(entry.line, entry.last_line + 1))):
            return memory_for(db, rule, entry)
    raise UsageError(f"There is no rule at {place[:80]}.", "`dreamhooks audit` lists them.")
