"""`guard`: adding, listing, testing, pausing and removing guards."""

import difflib
import os
import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from dreamhooks._cli.free_text import FreeText
from dreamhooks._cli.invocation import current_project, is_person
from dreamhooks._cli.output import FREE_TEXT, AsJson, say, show, show_json, show_rows
from dreamhooks._cli.submitted import conclude
from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import Memory, bare_id
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._guards.guard import (
    MAX_PATTERNS,
    Guard,
    command_pattern,
    enforcing,
    guard_of,
    is_suspended,
    path_pattern,
)
from dreamhooks._guards.listing import list_guards, reason_for
from dreamhooks._guards.matching import MAX_COMMAND_CHARS, ToolCall
from dreamhooks._store.database import Database
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.memories import get_memory
from dreamhooks._store.schema import open_store

if TYPE_CHECKING:
    from dreamhooks._guards.replay import Replay

Ids = Annotated[
    list[str] | None,
    typer.Argument(metavar="ID...", help="Ids, their starts, or `all`. Needless with one guard."),
]
_ACTIONS = ("add", "list", "test", "pause", "resume", "remove")
_EXAMPLES = (
    'Say it like "pnpm, not npm" or "never edit generated/", or name the pattern: '
    '`dreamhooks guard add RULE --run "git push --force"` or `--edit "*.lock"`.'
)

if TYPE_CHECKING:
    from dreamhooks._guards.replay import Replay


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
        list[str] | None, typer.Argument(help='A rule such as "pnpm, not npm", or its id.')
    ] = None,
    run: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help='A command to stop: "git push --force|-f".')
    ] = None,
    edit: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Files that must not be edited.")
    ] = None,
    ask: Annotated[bool | None, typer.Option("--ask/--deny", help="Ask you, or deny the call.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the replay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a guard, and show what it would have stopped in your past sessions."""
    from dreamhooks._actions.editing import storable
    from dreamhooks._guards.editing import add_guard

    rule, project = " ".join(text or ()), current_project()
    patterns = (*map(command_pattern, run or ()), *map(path_pattern, edit or ()))
    with open_store(project) as db:
        memory = _memory_with_id(db, rule)
        new = _chosen_guard(rule, memory, patterns, ask)
        rule = memory.text if memory else storable(rule or f"Avoid {new.subject}.")
        (replay,) = _replays(db, [new])
    if not dry_run:
        submitted = add_guard(project, rule, new, memory, by_user=is_person())
        memory = submitted.sole_outcome().memory
        conclude(submitted)
    if as_json:
        show_json(guard_json(memory.id if memory else None, rule, new) | {"replay": replay_json(replay)})
        return
    name = f"Guard {memory.id}" if memory and not dry_run else "This guard, which was not added,"
    show(f"{name} {new.meaning}.\nThe agent is told: {rule}")
    show_replay(replay)
    if not dry_run:
        say("It is on now. `dreamhooks undo` takes that back.")


@_guard.command(context_settings=FREE_TEXT)
def test(
    text: Annotated[
        list[str] | None,
        typer.Argument(help="A command or a path. An id, or nothing, replays past sessions."),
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
        _test_call(typed, guards, as_json)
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


def _memory_with_id(db: Database, typed: str) -> Memory | None:
    """The private or shared memory with that whole id. Anything else is a rule in words."""
    from dreamhooks._team.folder import shared_memories
    from dreamhooks._team.sharing import own_copy

    if not typed.isascii() or len(typed.split()) != 1:
        return None
    if private := get_memory(db, bare_id(typed)):
        return private
    shared = shared_memories(current_project()).memories
    return next((own_copy(db, each) for each in shared if each.id.lower() == bare_id(typed)), None)


def _chosen_guard(rule: str, memory: Memory | None, patterns: tuple[str, ...], ask: bool | None) -> Guard:
    from dreamhooks._guards.from_wording import guard_for

    if len(patterns) > MAX_PATTERNS:
        raise UsageError(f"A guard holds {MAX_PATTERNS} patterns.", "Split it into several.")
    rule = memory.text if memory else rule
    kept = None if memory and is_suspended(memory) else guard_of(memory)
    found = enforcing(rule, patterns) if patterns else kept or guard_for(rule)
    if found is None:
        if close := difflib.get_close_matches(rule.lower()[:20], _ACTIONS, n=1):
            raise UsageError(f"{rule[:20]!r} is no rule.", f"Did you mean `dreamhooks guard {close[0]}`?")
        problem = f"{rule[:80]!r} names no command or file that a guard could stop."
        raise UsageError(problem if rule else "There is no rule to guard.", _EXAMPLES)
    return replace(found, mode=found.mode if ask is None else "ask" if ask else "deny", paused=False)


def _replays(db: Database, guards: list[Guard]) -> "list[Replay]":
    from dreamhooks._guards.replay import replay_guards

    return replay_guards(db, current_project(), load_settings(current_project()), guards)


def _test_call(typed: str, guards: list[tuple[Memory, Guard]], as_json: bool) -> None:
    root = current_project().root
    calls = [ToolCall("Bash", {"command": typed}, root, root)]
    if len(typed.split()) == 1 or os.path.exists(typed):
        calls.append(ToolCall("Edit", {"file_path": typed}, os.getcwd(), root))
    matching = [
        pair for pair in guards if any(call.match(pair[1].patterns, direct=pair[1].direct) for call in calls)
    ]
    memory, found = min(matching, key=lambda p: (p[1].paused, p[1].mode != "deny"), default=(None, None))
    reason = reason_for(memory, found) if memory and found and not found.paused else None
    if as_json:
        decision = found.mode if found and reason else None
        show_json({"decision": decision, "id": memory.id if memory else None, "reason": reason})
    elif memory and found:
        rest = "suspended, since its rule was reworded" if is_suspended(memory) else "paused"
        show(f"Guard {memory.id} {found.meaning}" + (f".\n{reason}" if reason else f", but it is {rest}."))
    elif len(typed) > MAX_COMMAND_CHARS:
        show(f"No guard stops that: commands over {MAX_COMMAND_CHARS:,} characters are not checked.")
    else:
        show("No guard stops that.")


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
            detail = f"{guard.meaning}; fired {counted(fired.count(memory.id), 'time')}"
            state = "suspended" if is_suspended(memory) else "paused" if guard.paused else "on"
            rows += [(memory.id, state, memory.text), ("", "", detail)]
        show_rows(rows)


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
        }
        for catch in sorted(replay.catches, key=lambda catch: catch.at)
    ]
    return {"sessions": replay.sessions, "calls": replay.calls, "stopped": stopped}
