"""`remember`, `edit`, `pin`, `forget` and `restore`."""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from dreamhooks._cli.free_text import FreeText
from dreamhooks._cli.invocation import current_folder, current_project, is_person
from dreamhooks._cli.json_objects import reach_json
from dreamhooks._cli.output import AsJson, say, show, show_json
from dreamhooks._cli.submitted import conclude, shown_as_proposed
from dreamhooks._core.errors import UsageError
from dreamhooks._core.memory import Memory
from dreamhooks._store.memories import follow_merges
from dreamhooks._store.schema import open_store
from dreamhooks._team.paths import MEMORIES

commands = typer.Typer()

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids, or their starts.")]
Text = Annotated[list[str], typer.Argument(help="In your own words.")]
ChosenKind = Literal["rule", "decision", "gotcha", "pattern", "fact", "preference"]


@commands.command(cls=FreeText)
def remember(
    text: Text,
    kind: Annotated[
        ChosenKind | None, typer.Option(case_sensitive=False, help="Instead of the guess.")
    ] = None,
    everywhere: Annotated[bool, typer.Option("--global", help="For every repository.")] = False,
    path: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only for this part of the repository.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store a fact, or a rule when the text is an instruction."""
    from dreamhooks._actions import editing
    from dreamhooks._actions.scopes import scope_of

    if everywhere and path:
        raise UsageError("A path belongs to one repository.", "Choose one of --global and --path.")
    project = current_project()
    paths = scope_of(project, current_folder(), path or ())
    submitted = editing.remember(
        project, " ".join(text), by_user=is_person(), kind=kind, paths=paths, everywhere=everywhere
    )
    memory = submitted.sole_outcome().memory
    fields = {"id": memory.id, "kind": memory.kind, "trust": memory.trust, "text": memory.text}
    if shown_as_proposed(submitted, as_json, **fields):
        pass
    elif as_json:
        show_json(fields | reach_json(memory))
    else:
        show(f"Remembered as {memory.kind} {memory.id} ({memory.trust}): {memory.text}")
        if everywhere or memory.paths:
            show(f"It holds {'in every repository' if everywhere else 'only in ' + ', '.join(memory.paths)}.")
        if memory.anchors:
            show(f"Checked from now on against {', '.join(dict.fromkeys(a.path for a in memory.anchors))}.")
    conclude(submitted)


@commands.command(cls=FreeText)
def edit(
    id: Annotated[str, typer.Argument(help="An id, or its start.")], text: Text, as_json: AsJson = False
) -> None:
    """Reword a memory. It counts as yours from then on."""
    from dreamhooks._actions import editing

    (before,) = _named([id])
    submitted = editing.reword(current_project(), before, " ".join(text), by_user=is_person())
    change = submitted.sole_outcome().change
    _confirm(
        "Edited", [change.edits[0].memory if change.edits else replace(before, text=change.subject)], as_json
    )
    if _is_shared(before) and not as_json:
        show(
            f"{before.home} is {'changed; review and commit it' if change.files else 'unchanged for the others'}."
        )
    conclude(submitted)


@commands.command()
def pin(
    ids: Ids, off: Annotated[bool, typer.Option("--off", help="Unpin.")] = False, as_json: AsJson = False
) -> None:
    """Move memories up in the brief, and keep every task from changing them."""
    from dreamhooks._actions import editing

    memories = _named(ids)
    conclude(editing.pin(current_project(), memories, not off, by_user=is_person()))
    _confirm("Unpinned" if off else "Pinned", memories, as_json)


@commands.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or their starts.")] = None,
    stale: Annotated[bool, typer.Option("--stale", help="All that `list --stale` shows.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop delivering memories for good, or erase a session ("this session"), a commit or an entry."""
    from dreamhooks._actions import editing
    from dreamhooks._cli.erasure import erase, find_targets, show_erased, show_erased_json
    from dreamhooks._cli.list import NOTHING_STALE, stale_memories

    if bool(ids) == stale:
        raise UsageError("Give either ids or --stale.", "`dreamhooks list` shows the ids.")
    targets, others = find_targets(ids) if ids else ([], [])
    memories = [memory for memory, _ in stale_memories()] if stale else []
    if stale and not (memories or as_json):
        show(NOTHING_STALE)
    if others:
        # An id on the user's screen may have been merged since, and its lesson would live on.
        with open_store(current_project()) as db:
            memories = list({m.id: m for m in (follow_merges(db, each) for each in _named(others))}.values())
    if memories:
        submitted = editing.forget(current_project(), memories, by_user=is_person())
        conclude(submitted)
        if shown_as_proposed(submitted, as_json, ids=[]):
            return
    if targets:
        erasures = erase(targets)
        if as_json:
            show_erased_json(erasures, memories)
            return
        for erased in erasures:
            show_erased(erased)
        memories = [memory for memory in memories if not any(e.took(memory) for e in erasures)]
    _confirm("Forgot", memories, as_json)
    if memories and not as_json:
        for home in sorted({memory.home for memory in memories if _is_shared(memory)}):
            show(f"It is hidden from you alone. The others still read {home}.")
        back = (
            f"restore {' '.join(m.id for m in memories)}"
            if targets or len(memories) < 4
            else f"undo {submitted.run}"
        )
        say(f"`dreamhooks {back}` takes that back.")


@commands.command()
def restore(ids: Ids, as_json: AsJson = False) -> None:
    """Bring back memories that were forgotten, archived, merged or replaced."""
    from dreamhooks._actions import editing

    memories = _named(ids)
    conclude(editing.restore(current_project(), memories, by_user=is_person()))
    _confirm("Restored", memories, as_json)


def _named(ids: list[str]) -> list[Memory]:
    from dreamhooks._team.sharing import find_memory

    with open_store(current_project()) as db:
        return [find_memory(db, current_project(), each) for each in ids]


def _is_shared(memory: Memory) -> bool:
    return memory.author == "repository" or memory.home.startswith(MEMORIES)


def _confirm(verb: str, memories: list[Memory], as_json: bool) -> None:
    if as_json:
        show_json({"ids": [memory.id for memory in memories]})
        return
    for memory in memories:
        show(f"{verb} {memory.id}: {memory.text}")
