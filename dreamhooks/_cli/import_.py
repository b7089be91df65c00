"""`import`."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, cast

import typer

from dreamhooks._cli.invocation import current_project, is_person, require_person
from dreamhooks._cli.output import AsJson, say, show, show_json, show_rows
from dreamhooks._cli.submitted import conclude, shown_as_proposed
from dreamhooks._core.errors import UsageError, spell
from dreamhooks._core.plurals import counted
from dreamhooks._guards.guard import approved_guard
from dreamhooks._store.schema import open_store
from dreamhooks._text.prompting import one_line, shorten

if TYPE_CHECKING:
    from dreamhooks._exchange.importing import Plan
    from dreamhooks._exchange.moving import Arrival

commands = typer.Typer()

_MOST_SHOWN = 20
_REASONS = {
    "known": "already known",
    "forgotten": "that you had forgotten",
    "retired": "superseded, archived or expired",
    "other_projects": "of other projects",
    "unassigned": "whose project cannot be told; --unassigned takes them",
    "over_limit": "over the limit for one import; repeat the command for them",
}


@commands.command("import")
def import_(
    path: Annotated[str, typer.Argument(help="A file or folder, which is only read.")] = "",
    clone: Annotated[
        bool, typer.Option("--clone", help="Instead, take what another clone of this repository knows.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be imported.")] = False,
    unassigned: Annotated[
        bool, typer.Option("--unassigned", help="Also take entries whose project cannot be told.")
    ] = False,
    project: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also take the entries filed under this name.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take in notes, an export, or what dreamd, auto memory, nanika, Magic Context, claude-mem or hookify holds."""
    from dreamhooks._exchange.importing import Request, apply_import, plan_import
    from dreamhooks._exchange.moving import holds_everything, import_everything, import_from_clones

    here, run, file = current_project(), None, os.path.expanduser(path)
    if clone == bool(path):
        raise UsageError("Name one thing to import.", "Give a file or folder, or --clone.")
    if clone or holds_everything(file):
        require_person("import", path or "--clone")
        arriving = (
            import_from_clones(here, dry_run=dry_run)
            if clone
            else import_everything(here, file, dry_run=dry_run)
        )
        _show_arrivals(arriving, dry_run, as_json)
        return
    with open_store(here) as db:
        plan = plan_import(db, here, Request(path, is_person(), unassigned, project or ()))
    if not dry_run and (plan.edits or plan.rejections or plan.proposals):
        submitted = apply_import(here, plan, by_user=is_person())
        run = submitted.run
        conclude(submitted)
        if not plan.proposals and shown_as_proposed(
            submitted, as_json, **_plan_json(plan) | {"imported": 0, "dry_run": False, "run": run}
        ):
            return
    if as_json:
        show_json(_plan_json(plan) | {"dry_run": dry_run, "run": run})
        return
    _show_plan(plan, dry_run)
    if plan.unapproved:
        line = spell(f"`dreamhooks import {path}`", "/dream")
        show(f"Only the user restores approvals, pins, guards and rejections. Ask them to type {line}.")
    if run:
        say(f"`dreamhooks undo {run}` takes it back.")


def _show_arrivals(arriving: Iterable["Arrival"], dry_run: bool, as_json: bool) -> None:
    stores = []
    for source, target, plan, run, sessions in arriving:
        stores.append(
            _plan_json(plan) | {"from": source or None, "to": target, "run": run, "sessions": sessions}
        )
        if as_json or not (sessions or plan.edits or plan.rejections or plan.problems):
            continue
        where = (
            f"into {target}"
            if target
            else "to wait for its repository, where `dreamhooks import --clone` takes them"
        )
        what = f"from {source} {where}" if source else "for every repository"
        undo = (
            f" `dreamhooks undo {run}` {'there' if source else 'here'} takes the memories back."
            if run and target
            else ""
        )
        taken = counted(len(plan.edits), "memory") + f" and {counted(sessions, 'session')}" * bool(sessions)
        say(f"{'Would import' if dry_run else 'Imported'} {taken} {what}.{undo}")
        for problem in plan.problems[:_MOST_SHOWN]:
            show(problem)
    imported = sum(cast(int, each["imported"]) for each in stores)
    if as_json:
        show_json({"imported": imported, "dry_run": dry_run, "stores": stores})
    elif not imported:
        show("There were no new memories.")


def _show_plan(plan: "Plan", dry_run: bool) -> None:
    rejections = f" and {counted(len(plan.rejections), 'rejected proposal')}" if plan.rejections else ""
    verb = "Would import" if dry_run else "Imported"
    if plan.proposals:
        guards = f"{counted(len(plan.proposals), 'guard')} ({plan.source})"
        say(f"Would propose {guards}." if dry_run else f"Proposed {guards}. `dreamhooks review` shows them.")
    else:
        show(f"{verb} {counted(len(plan.edits), 'memory')}{rejections} ({plan.source}).")
    newest = [edit.memory for edit in plan.edits if edit.memory.status == "active"][::-1]
    show_rows(((m.id, m.kind, shorten(one_line(m.text), 100)) for m in newest[:_MOST_SHOWN]), "  ")
    if len(newest) > _MOST_SHOWN:
        show(f"  and {len(newest) - _MOST_SHOWN:,} more{', which --json lists' if dry_run else ''}")
    if plan.replaced:
        show(f"They replace {counted(len(plan.replaced), 'memory')} imported earlier without these headings.")
    for edit in plan.edits:
        if guard := approved_guard(edit.after):
            show(f"The guard of {edit.memory.id} {guard.meaning}{' (paused)' * guard.paused}.")
    for reason, words in _REASONS.items():
        if plan.left[reason]:
            show(f"Left out: {plan.left[reason]:,} {words}.")
    if plan.other_projects:
        names = ", ".join(f"{shorten(name, 100)} ({n:,})" for name, n in plan.other_projects.most_common(5))
        show(f"Other projects include {names}. If one is this project, add --project NAME.")
    for problem in plan.problems[:_MOST_SHOWN]:
        show(problem)
    if len(plan.problems) > _MOST_SHOWN:
        show(f"--json lists all {len(plan.problems):,} problems.")


def _plan_json(plan: "Plan") -> dict[str, object]:
    fields = ("id", "text", "kind", "trust", "status")
    return {
        "source": plan.source,
        "imported": len(plan.edits),
        "memories": [{name: getattr(edit.memory, name) for name in fields} for edit in plan.edits],
        "replaced": [edit.memory.id for edit in plan.replaced],
        "proposed": [change.reason for change in plan.proposals],
        "rejections": len(plan.rejections),
        "left_out": {reason: plan.left[reason] for reason in _REASONS},
        "other_projects": dict(plan.other_projects),
        "unapproved": plan.unapproved,
        "problems": plan.problems,
    }
