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


@commands.command("list")
def list_memories(
    everything: Annotated[bool, typer.Option("--all", help="Every status, not only active.")] = False,
    status: Annotated[Status | None, typer.Option(case_sensitive=False, help="Only this status.")] = None,
    kind: Annotated[Kind | None, typer.Option(case_sensitive=False, help="Only this kind.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=MOST_ROWS, metavar="N", help="Only the newest N.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the memories, newest first."""
    project = current_project()
    shared, wanted = shared_memories(project), status or (None if everything else "active")
    with open_store(project) as db:
        memories = select_memories(
            db,
            """WHERE (?1 IS NULL OR status = ?1) AND (?2 IS NULL OR kind = ?2)
               ORDER BY confirmed_at DESC, number DESC LIMIT ?3""",
            (wanted, kind, limit or -1),
        )
        if status in (None, "active"):
            memories += [m for m in not_overruled(db, shared.memories[::-1]) if kind in (None, m.kind)]
    warn_of(shared.problems)
    if not memories and (move := word_of_move(project)):
        warn(move)
    memories += [m for m in global_memories() if wanted in (None, m.status) and kind in (None, m.kind)]
    memories = sorted(memories, key=lambda memory: -memory.confirmed_at)[:limit]
    checked = list(zip(memories, _staleness(memories), strict=True))
    show_memories(checked, as_json, "No memories here. `dreamhooks dream` learns from your sessions.")


def _staleness(memories: list[Memory]) -> list[str]:
    freshness = Freshness(current_project())
    problems = [freshness.problem(memory.anchors, memory.text) for memory in memories]
    freshness.save()
    return problems
