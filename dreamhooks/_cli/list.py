"""`list`."""

from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.listing import MOST_ROWS, show_memories, warn_of
from dreamhooks._cli.output import AsJson, warn
from dreamhooks._core.memory import Kind, Memory, Status
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._store.memories import select_memories
from dreamhooks._store.origin import word_of_move
from dreamhooks._store.profile import global_memories
from dreamhooks._store.schema import open_store
from dreamhooks._team.folder import not_overruled, shared_memories

commands = typer.Typer()
NOTHING_STALE = "The code contradicts no memory."


@commands.command("list")
def list_memories(
    everything: Annotated[bool, typer.Option("--all", help="Every status, not only active.")] = False,
    status: Annotated[Status | None, typer.Option(case_sensitive=False, help="Only this status.")] = None,
    kind: Annotated[Kind | None, typer.Option(case_sensitive=False, help="Only this kind.")] = None,
    stale: Annotated[bool, typer.Option("--stale", help="Only what the code contradicts.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, max=MOST_ROWS, metavar="N", help="Only the newest N.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the memories, newest first."""
    wanted = status or (None if everything else "active")
    if stale:
        show_memories(stale_memories(wanted, kind)[:limit], as_json, NOTHING_STALE)
    else:
        when_empty = "No memories here. `dreamhooks dream` learns from your sessions."
        show_memories(_checked(wanted, kind, limit), as_json, when_empty)


def stale_memories(wanted: Status | None = "active", kind: Kind | None = None) -> list[tuple[Memory, str]]:
    return [(memory, problem) for memory, problem in _checked(wanted, kind, None) if problem]


def _checked(wanted: Status | None, kind: Kind | None, limit: int | None) -> list[tuple[Memory, str]]:
    """The memories, newest first, each with why it is stale."""
    project = current_project()
    shared = shared_memories(project)
    with open_store(project) as db:
        memories = select_memories(
            db,
            """WHERE (?1 IS NULL OR status = ?1) AND (?2 IS NULL OR kind = ?2)
               ORDER BY confirmed_at DESC, number DESC LIMIT ?3""",
            (wanted, kind, limit or -1),
        )
        if wanted in (None, "active"):
            memories += [m for m in not_overruled(db, shared.memories[::-1]) if kind in (None, m.kind)]
    warn_of(shared.problems)
    if not memories and (move := word_of_move(project)):
        warn(move)
    memories += [m for m in global_memories() if wanted in (None, m.status) and kind in (None, m.kind)]
    memories = sorted(memories, key=lambda memory: -memory.confirmed_at)[:limit]
    freshness = Freshness(project)
    checked = [(memory, freshness.problem(memory.anchors, memory.text)) for memory in memories]
    freshness.save()
    return checked
