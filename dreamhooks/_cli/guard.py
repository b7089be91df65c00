"""`guard`: adding, listing, testing, pausing and removing guards."""

import os
import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from dreamhooks._cli.free_text import FreeText
from dreamhooks._cli.guard_input import chosen_guard, doubts, from_root, named_rule
from dreamhooks._cli.invocation import current_project, is_person
from dreamhooks._cli.json_objects import guard_json, replay_json
from dreamhooks._cli.output import FREE_TEXT, AsJson, say, show, show_json, show_rows, warn
from dreamhooks._cli.submitted import conclude
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import Memory
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._guards.guard import (
    CONDITIONS,
    FINISH,
    Guard,
    is_suspended,
)
from dreamhooks._guards.listing import clauses_of, list_guards
from dreamhooks._store.database import Database
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.profile import is_global
from dreamhooks._store.schema import open_store

if TYPE_CHECKING:
    from dreamhooks._guards.evaluator import Finding
    from dreamhooks._guards.replay import Replay

Ids = Annotated[
    list[str] | None,
    typer.Argument(metavar="ID...", help="Ids, their starts, or `all`. Needless with one guard."),
]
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
        "edit": [from_root(project, each) for each in edit or ()],
        "tool": tool,
        "prompt": prompt,
    }
    on = [f"{kind} {each}" for kind, values in moments.items() for each in values or ()] + [FINISH] * finish
    typed = zip(CONDITIONS, (has, lacks, branch, after, needs, along), strict=True)
    conditions = {name: values for name, values in typed if values}
    with open_store(project) as db:
        memory = named_rule(db, rule)
    new = chosen_guard(memory.text if memory else rule, memory, on, conditions, mode)
    require_that_it_can_fire(new)
    for doubt in doubts(project, new):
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
