"""`guard`: adding, listing, testing, pausing and removing guards."""

import difflib
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from dreamhooks._cli.free_text import FreeText
from dreamhooks._cli.invocation import current_project, deadline, is_person
from dreamhooks._cli.output import FREE_TEXT, AsJson, say, show, show_json, show_rows, warn
from dreamhooks._cli.submitted import conclude
from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import Memory, bare_id
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._guards.guard import (
    CONDITIONS,
    FINISH,
    Guard,
    enforcing,
    guard_from,
    guard_of,
    is_suspended,
    make_guard,
    with_guard,
    with_mode,
)
from dreamhooks._guards.listing import clauses_of, list_guards
from dreamhooks._store.database import Database
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.memories import get_memory, same_text
from dreamhooks._store.profile import global_memories, is_global
from dreamhooks._store.schema import open_store
from dreamhooks._team.paths import MEMORIES

if TYPE_CHECKING:
    from dreamhooks._guards.evaluator import Finding
    from dreamhooks._guards.replay import Replay

Ids = Annotated[
    list[str] | None,
    typer.Argument(metavar="ID...", help="Ids, their starts, or `all`. Needless with one guard."),
]
_ACTIONS = ("add", "list", "test", "pause", "resume", "remove")
_EXAMPLES = """Type its flags after `dreamhooks guard add RULE`, as in one of these:
  --run "git push --force"
  --run "git commit" --branch main
  --run "git commit" --has Co-Authored-By
  --run "git commit" --after "edit src/" --needs "run make test"
  --run "gh pr create" --along "edit CHANGELOG.md"
  --edit "*.ts" --has console.log
  --finish --needs "run make test\""""
Texts = list[str] | None


class _AddsByDefault(TyperGroup):
    """A group whose default command is `add`: `guard pnpm, not npm` means `guard add pnpm, not npm`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_rule = args and args[0] not in (*self.commands, "--json", *ctx.help_option_names)
        return super().parse_args(ctx, ["add", *args] if is_rule else args)


commands = typer.Typer()
_guard = typer.Typer(cls=_AddsByDefault)
commands.add_typer(_guard, name="guard")


@_guard.callback(invoke_without_command=True)
def guard(context: typer.Context, as_json: AsJson = False) -> None:
    """Stop the tool calls that break a rule. A guard is a reminder, not a security boundary."""
    if not context.invoked_subcommand:
        list_all(as_json)


@_guard.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the guards, and how often each has fired."""
    with open_store(current_project()) as db:
        show_guards(current_project(), list_guards(db), as_json)


@_guard.command(cls=FreeText)
def add(
    text: Annotated[
        Texts, typer.Argument(help='A rule such as "pnpm, not npm", its id, or its FILE:LINE.')
    ] = None,
    run: Annotated[
        Texts, typer.Option(metavar="PATTERN", help='A command to stop: "git push --force|-f".')
    ] = None,
    edit: Annotated[Texts, typer.Option(metavar="GLOB", help="Files that must not be edited.")] = None,
    tool: Annotated[
        Texts, typer.Option(metavar="NAME", help="A tool, and perhaps text in its input.")
    ] = None,
    prompt: Annotated[Texts, typer.Option(metavar="WORDS", help="Words in a prompt of yours.")] = None,
    finish: Annotated[bool, typer.Option("--finish", help="The end of a turn that changed a file.")] = False,
    has: Annotated[Texts, typer.Option(metavar="TEXT", help="Only with this text.")] = None,
    lacks: Annotated[Texts, typer.Option(metavar="TEXT", help="Only without this text.")] = None,
    branch: Annotated[Texts, typer.Option(metavar="NAME", help="Only on this branch.")] = None,
    after: Annotated[Texts, typer.Option(metavar="EVENT", help='Only after this: "edit src/**".')] = None,
    needs: Annotated[
        Texts, typer.Option(metavar="EVENT", help='Unless this came since: "run make test".')
    ] = None,
    along: Annotated[Texts, typer.Option(metavar="EVENT", help="Unless this came too, in any order.")] = None,
    ask: Annotated[bool | None, typer.Option("--ask/--deny", help="Ask you, or deny the call.")] = None,
    remind: Annotated[bool, typer.Option("--remind", help="Only tell the agent the rule.")] = False,
    everywhere: Annotated[bool, typer.Option("--global", help="In every repository.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the replay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a guard, and show what it would have stopped in your past sessions."""
    from dreamhooks._actions.editing import storable
    from dreamhooks._guards.editing import add_guard
    from dreamhooks._guards.proving import require_that_it_can_fire

    if remind and ask is not None:
        raise UsageError("A guard does one thing.", "Choose one of --remind, --ask and --deny.")
    rule, project = " ".join(text or ()), current_project()
    mode = "remind" if remind else "" if ask is None else "ask" if ask else "deny"
    moments = {
        "run": run,
        "edit": [_from_root(project, each) for each in edit or ()],
        "tool": tool,
        "prompt": prompt,
    }
    on = [f"{kind} {each}" for kind, values in moments.items() for each in values or ()] + [FINISH] * finish
    typed = zip(CONDITIONS, (has, lacks, branch, after, needs, along), strict=True)
    conditions = {name: values for name, values in typed if values}
    with open_store(project) as db:
        memory = _memory_with_id(db, rule) or _written_at(db, rule) or _shared_as(db, rule)
    new = _chosen_guard(memory.text if memory else rule, memory, on, conditions, mode)
    require_that_it_can_fire(new)
    for doubt in _doubts(project, new):
        warn(doubt)
    rule = memory.text if memory else storable(rule or f"Avoid {new.subject}.")
    with open_store(project) as db:
        (replay,) = _replays(db, [new])
    if not dry_run:
        submitted = add_guard(project, rule, new, memory, by_user=is_person(), everywhere=everywhere)
        memory = submitted.sole_outcome().memory
        conclude(submitted)
    if as_json:
        show_json(guard_json(memory.id if memory else None, rule, new) | {"replay": replay_json(replay)})
        return
    name = f"Guard {memory.id}" if memory and not dry_run else "This guard, which was not added,"
    show(f"{name} {new.meaning}.\nThe agent is told: {rule}")
    show_replay(replay)
    if not dry_run and project.is_off:
        say("It does nothing until `dreamhooks on`.")
    elif not dry_run:
        say(f"It is on now{', in every repository' * everywhere}. `dreamhooks undo` takes that back.")


@_guard.command(context_settings=FREE_TEXT)
def test(
    text: Annotated[
        Texts, typer.Argument(help="A command or a path. An id, or nothing, replays past sessions.")
    ] = None,
    given: Annotated[
        Texts, typer.Option(metavar="EVENT", help='What happened before it, such as "edit src/cart.py".')
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a guard would stop a command or an edit. Nothing is run."""
    words = text or []
    typed = words[0] if len(words) == 1 else " ".join(shlex.quote(w) if " " in w else w for w in words)
    with open_store(current_project()) as db:
        guards = list_guards(db)
        replayed = [pair for pair in guards if typed in ("", pair[0].id)]
        replays = _replays(db, [each for _, each in replayed]) if replayed else []
    if typed and not replayed:
        _test_call(typed, given or [], guards, as_json)
    elif as_json:
        pairs = zip(replayed, replays, strict=True)
        show_json(
            {"guards": [guard_json(m.id, m.text, g) | {"replay": replay_json(r)} for (m, g), r in pairs]}
        )
    elif not guards:
        show_guards(current_project(), guards, as_json)
    else:
        for (memory, each), replay in zip(replayed, replays, strict=True):
            show(f"Guard {memory.id} {each.meaning}.")
            show_replay(replay)


@_guard.command()
def pause(ids: Ids = None, as_json: AsJson = False) -> None:
    """Let calls through until you resume. The rule stays in the brief."""
    _switch("pause", ids or [], as_json)


@_guard.command()
def resume(ids: Ids = None, as_json: AsJson = False) -> None:
    """Switch paused guards on again."""
    _switch("resume", ids or [], as_json)


@_guard.command()
def remove(ids: Ids = None, as_json: AsJson = False) -> None:
    """Remove guards. Their rules stay until you `forget` them."""
    _switch("remove", ids or [], as_json)


def _from_root(project: Project, glob: str) -> str:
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


def _doubts(project: Project, guard: Guard) -> Iterator[str]:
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


def _chosen_guard(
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


def _replays(db: Database, guards: list[Guard]) -> "list[Replay]":
    from dreamhooks._guards.replay import replay_guards

    return replay_guards(db, current_project(), load_settings(current_project()), guards)


def _test_call(typed: str, given: list[str], guards: list[tuple[Memory, Guard]], as_json: bool) -> None:
    from dreamhooks._guards.evaluator import verdict
    from dreamhooks._guards.proving import rehearse
    from dreamhooks._guards.steps import MAX_COMMAND_CHARS, Checkout

    is_path = len(typed.split()) == 1 or os.path.exists(typed)
    calls = [f"run {typed}", *([f"edit {os.path.abspath(typed)}"] if is_path else [])]

    def findings(paused: bool) -> "list[Finding]":
        clauses = [c for memory, each in guards if each.paused == paused for c in clauses_of(memory, each)]
        return [
            f for call in calls for f in rehearse(clauses, [*given, call], Checkout(current_project().root))
        ]

    live = findings(paused=False)
    decision, reason = verdict(live)
    firing = (each for each in live or findings(paused=True) if each.action and decision in ("", each.action))
    named = next((each.clause["id"] for each in firing), None)
    memory, found = next((pair for pair in guards if pair[0].id == named), (None, None))
    if as_json:
        show_json({"decision": decision or None, "id": named, "reason": reason or None})
    elif memory and found:
        rest = "suspended, since its rule was reworded" if is_suspended(memory) else "paused"
        show(f"Guard {memory.id} {found.meaning}" + (f".\n{reason}" if reason else f", but it is {rest}."))
    elif len(typed) > MAX_COMMAND_CHARS:
        show(f"No guard stops that: commands over {MAX_COMMAND_CHARS:,} characters are not checked.")
    else:
        depends = not given and any(part.after for _, each in guards for part in each.parts)
        show("No guard stops that." + ' To test it after an edit, add --given "edit PATH".' * depends)


def _switch(action: str, ids: list[str], as_json: bool) -> None:
    from dreamhooks._guards.editing import switch_guards

    with open_store(current_project()) as db:
        named = _named(list_guards(db), ids)
    if ids == ["all"] and action != "remove":  # a suspended guard must be named to come back
        named = [pair for pair in named if not is_suspended(pair[0])]
    conclude(switch_guards(current_project(), action, [memory for memory, _ in named], by_user=is_person()))
    chosen = [memory.id for memory, _ in named]
    if as_json:
        show_json({"ids": chosen})
        return
    show("\n".join(f"{action.capitalize()}d guard {memory.id}: {memory.text}" for memory, _ in named))
    if action == "pause":
        say(f"`dreamhooks guard resume {' '.join(chosen)}` ends the pause.")
    elif action == "remove":
        say(f"The agent is still told the rule; `dreamhooks forget {' '.join(chosen)}` ends that too.")


def _named(guards: list[tuple[Memory, Guard]], ids: list[str]) -> list[tuple[Memory, Guard]]:
    if guards and ids == ["all"]:
        return guards
    named = {}
    for typed in ids or [""]:
        found = [pair for pair in guards if pair[0].id.startswith(typed.strip("[]#,").lower())]
        if not found:
            problem = f"No guard has the id {typed[:40]!r}." if guards else "There are no guards."
            raise DreamhooksError(problem, "`dreamhooks guard` lists them.")
        if len(found) > 1:
            raise UsageError(f"That could be {', '.join(m.id for m, _ in found)}.", "Name one, or say `all`.")
        named[found[0][0].id] = found[0]
    return list(named.values())


def show_guards(project: Project, guards: list[tuple[Memory, Guard]], as_json: bool) -> None:
    fired = [each.item for each in list_deliveries(project) if each.channel == "guard"] if guards else []
    if as_json:
        more = {m.id: {"fired": fired.count(m.id), "suspended": is_suspended(m)} for m, _ in guards}
        show_json({"guards": [guard_json(m.id, m.text, g) | more[m.id] for m, g in guards]})
    elif not guards:
        say("There are no guards. Try `dreamhooks guard add pnpm, not npm`.")
    else:
        rows = []
        for memory, guard in guards:
            where = " in every repository" * is_global(memory)
            detail = f"{guard.meaning}{where}; fired {counted(fired.count(memory.id), 'time')}"
            state = "suspended" if is_suspended(memory) else "paused" if guard.paused else "on"
            rows += [(memory.id, state, memory.text), ("", "", detail)]
        show_rows(rows)
        if project.is_off:
            say("They do nothing until `dreamhooks on`.")


def show_replay(replay: "Replay") -> None:
    show(replay.summary)
    for catch in replay.examples:
        show(f"  {catch.label}: {catch.call}")
    if more := len(replay.catches) - len(replay.examples):
        show(f"  … and {more:,} more with --json.")


def guard_json(memory_id: str | None, text: str, guard: Guard) -> dict[str, object]:
    return {
        "id": memory_id,
        "text": text,
        "mode": guard.mode,
        "paused": guard.paused,
        "patterns": guard.patterns,
        "checks": [{"when": part.patterns, **part.conditions, "do": part.mode} for part in guard.parts],
    }


def replay_json(replay: "Replay") -> dict[str, object]:
    stopped = [
        {
            "call": catch.call,
            "session": catch.session,
            "line": catch.line,
            "date": rfc3339(catch.at),
            "reaction": catch.reaction,
            "false_alarm": catch.is_false_alarm,
            "missing": catch.missing,
        }
        for catch in sorted(replay.catches, key=lambda catch: catch.at)
    ]
    counts = ("sessions", "calls", "turns", "occasions", "broken", "ordered")
    return {name: getattr(replay, name) for name in counts} | {"stopped": stopped}
