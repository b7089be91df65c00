"""`remember`, `edit`, `pin`, `forget` and `restore`."""

from typing import Annotated, Literal

import typer

from dreamhooks._cli.invocation import current_project, is_person, require_person
from dreamhooks._cli.output import FREE_TEXT, AsJson, say, show, show_json
from dreamhooks._core.memory import Memory
from dreamhooks._recall.changing import changing_store
from dreamhooks._store.database import Database

commands = typer.Typer()

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids, or their starts.")]
Text = Annotated[list[str], typer.Argument(help="In your own words.")]
ChosenKind = Literal["rule", "decision", "gotcha", "pattern", "fact", "preference"]


@commands.command(context_settings=FREE_TEXT)
def remember(
    text: Text,
    kind: Annotated[
        ChosenKind | None, typer.Option(case_sensitive=False, help="Instead of the guess.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store a fact, or a rule when the text is an instruction."""
    from dreamhooks._actions import editing

    with changing_store(current_project()) as db:
        memory = editing.remember(db, current_project(), " ".join(text), by_user=is_person(), kind=kind)
    if as_json:
        show_json({"id": memory.id, "kind": memory.kind, "trust": memory.trust, "text": memory.text})
        return
    show(f"Remembered as {memory.kind} {memory.id} ({memory.trust}): {memory.text}")
    if memory.anchors:
        show(f"Checked from now on against {', '.join(dict.fromkeys(a.path for a in memory.anchors))}.")


@commands.command(context_settings=FREE_TEXT)
def edit(
    id: Annotated[str, typer.Argument(help="An id, or its start.")], text: Text, as_json: AsJson = False
) -> None:
    """Reword a memory. It counts as yours from then on."""
    from dreamhooks._actions import editing

    require_person("edit", id, *text)
    with changing_store(current_project()) as db:
        (before,) = _named(db, [id])
        memory = editing.reword(db, current_project(), before, " ".join(text))
    _confirm("Edited", [memory], as_json)
    if before.author == "repository" and not as_json:
        is_rewritten = memory.id == before.id
        show(
            f"{before.home} is {'changed; review and commit it' if is_rewritten else 'unchanged for the others'}."
        )


@commands.command()
def pin(
    ids: Ids, off: Annotated[bool, typer.Option("--off", help="Unpin.")] = False, as_json: AsJson = False
) -> None:
    """Put memories first in the brief, and keep every task from changing them."""
    from dreamhooks._actions import editing

    require_person("pin", *ids, *["--off"][:off])
    with changing_store(current_project()) as db:
        memories = _named(db, ids)
        editing.pin(db, memories, not off)
    _confirm("Unpinned" if off else "Pinned", memories, as_json)


@commands.command()
def forget(ids: Ids, as_json: AsJson = False) -> None:
    """Stop delivering memories for good, or erase a session ("this session"), a commit or an entry."""
    from dreamhooks._actions import editing
    from dreamhooks._cli.erasure import erase, find_targets, show_erased, show_erased_json

    targets, others = find_targets(ids)
    memories: list[Memory] = []
    if others:
        with changing_store(current_project()) as db:
            memories = list({memory.id: memory for memory in _named(db, others)}.values())
            if any(memory.is_protected for memory in memories):
                require_person("forget", *ids)
            editing.forget(db, memories)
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
        for home in sorted({memory.home for memory in memories if memory.author == "repository"}):
            show(f"It is hidden from you alone. The others still read {home}.")
        say(f"`dreamhooks restore {' '.join(memory.id for memory in memories)}` takes that back.")


@commands.command()
def restore(ids: Ids, as_json: AsJson = False) -> None:
    """Bring back memories that were forgotten, archived, merged or replaced."""
    from dreamhooks._actions import editing

    require_person("restore", *ids)
    with changing_store(current_project()) as db:
        memories = _named(db, ids)
        editing.restore(db, memories)
    _confirm("Restored", memories, as_json)


def _named(db: Database, ids: list[str]) -> list[Memory]:
    from dreamhooks._team.sharing import find_memory

    return [find_memory(db, current_project(), each) for each in ids]


def _confirm(verb: str, memories: list[Memory], as_json: bool) -> None:
    if as_json:
        show_json({"ids": [memory.id for memory in memories]})
        return
    for memory in memories:
        show(f"{verb} {memory.id}: {memory.text}")
