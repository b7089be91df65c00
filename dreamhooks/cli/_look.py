"""`brief`, `list` and `search`."""

from contextlib import closing
from typing import Annotated

import typer

from dreamhooks.cli._invocation import current_project
from dreamhooks.cli._output import FREE_TEXT, AsJson, say, show, show_json, show_prose, show_rows, warn
from dreamhooks.cli._shapes import memory_json
from dreamhooks.core._errors import UsageError
from dreamhooks.core._memory import Kind, Memory, Status
from dreamhooks.core._settings import load_settings
from dreamhooks.core._wording import counted
from dreamhooks.recall._brief import Brief
from dreamhooks.recall._draft import load_draft
from dreamhooks.recall._freshness import Freshness
from dreamhooks.recall._searcher import Searcher
from dreamhooks.store._agent_dir import not_overruled, shared_memories
from dreamhooks.store._agent_paths import AGENT
from dreamhooks.store._memories import select_memories
from dreamhooks.store._schema import open_store

commands = typer.Typer()
_MOST = 10**9
_MOST_OF_RECORD = 3  # on a screen
_MOST_WARNINGS = 5
_SETUP_SECONDS = 480  # the first search by meaning downloads its packages and its model


@commands.command()
def brief(
    max_bytes: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="0 means the client's cap.")
    ] = None,
    sections: Annotated[str, typer.Option(metavar="A,B", help="Only these sections.")] = "",
    as_json: AsJson = False,
) -> None:
    """Print what the next session will be told."""
    project = current_project()
    settings = load_settings(project)
    draft = load_draft(project, settings)
    known = [section[0] for section in draft["sections"]]
    wanted = [name.strip().lower() for name in sections.split(",") if name.strip()]
    if unknown := [name for name in wanted if name not in known]:
        raise UsageError(f"The brief has no section {unknown[0]!r}.", f"It has {', '.join(known)}.")
    made = Brief(project, settings["brief.max_bytes"] if max_bytes is None else max_bytes).fill(draft, wanted)
    if as_json:
        sizes = {
            "bytes": len(made.text.encode()),
            "max_bytes": made.max_bytes,
            "sections": made.section_bytes,
        }
        show_json({"text": made.text, **sizes, "memories": made.shown, "withheld": made.withheld})
    elif made.text:
        show(made.text)
    elif not made.withheld and any(section[-1] for section in draft["sections"]):
        warn(f"No entry of those sections fits into {made.max_bytes:,} bytes.")
    elif not made.withheld:
        warn("The brief is empty. `dreamhooks dream` learns from your sessions.")
    if made.withheld and not as_json:
        warn(f"Withheld as stale: {', '.join(made.withheld)}. `dreamhooks run verify` checks them.")


@commands.command("list")
def list_memories(
    everything: Annotated[bool, typer.Option("--all", help="Every status, not only active.")] = False,
    status: Annotated[Status | None, typer.Option(case_sensitive=False, help="Only this status.")] = None,
    kind: Annotated[Kind | None, typer.Option(case_sensitive=False, help="Only this kind.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=_MOST, metavar="N", help="Only the newest N.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the memories, newest first."""
    project = current_project()
    shared = shared_memories(project)
    with open_store(project) as db:
        memories = select_memories(
            db,
            """WHERE (?1 IS NULL OR status = ?1) AND (?2 IS NULL OR kind = ?2)
               ORDER BY confirmed_at DESC, number DESC LIMIT ?3""",
            (status or (None if everything else "active"), kind, limit or -1),
        )
        if status in (None, "active"):
            memories += [m for m in not_overruled(db, shared.memories[::-1]) if kind in (None, m.kind)]
    memories = sorted(memories, key=lambda memory: -memory.confirmed_at)[:limit]
    _warn_of(shared.problems)
    checked = list(zip(memories, _staleness(memories), strict=True))
    _show_memories(checked, as_json, "No memories here. `dreamhooks dream` learns from your sessions.")


@commands.command(context_settings=FREE_TEXT)
def search(
    query: Annotated[list[str], typer.Argument(help="Any text.")],
    limit: Annotated[int, typer.Option(min=1, max=_MOST, metavar="N", help="The most results.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find memories, then past conversations, commits and decisions, best match first."""
    from dreamhooks.recall._record_search import search_record

    with closing(Searcher(current_project(), patience=_SETUP_SECONDS)) as searcher:
        hits = searcher.search(" ".join(query), limit)
        _warn_of(searcher.problems)
    checked = [(hit.memory, hit.stale) for hit in hits]
    record = search_record(
        current_project(), " ".join(query), limit if as_json else min(limit, _MOST_OF_RECORD)
    )
    if as_json:
        show_json(
            {"memories": [_as_json(*pair) for pair in checked], "record": [f.as_json() for f in record]}
        )
        return
    if checked or not record:
        _show_memories(checked, as_json, "Nothing matches. `dreamhooks list` shows everything.")
    for entry, excerpt in record:
        show(f"\n{entry.key}  {entry.label}")
        for line in excerpt.split("\n"):
            show_prose(f"  {line}")


def _show_memories(checked: list[tuple[Memory, str]], as_json: bool, when_empty: str) -> None:
    """Each memory comes with why it is stale."""
    if as_json:
        show_json({"memories": [_as_json(*pair) for pair in checked]})
    elif not checked:
        say(when_empty)
    else:
        show_rows(_as_row(*pair) for pair in checked)


def _as_json(memory: Memory, stale: str) -> dict[str, object]:
    return memory_json(memory, stale) | {"waits_until": _awaited(memory) or None}


def _awaited(memory: Memory) -> str:
    """A rule's condition is its guard."""
    return memory.condition if memory.kind == "note" else ""


def _as_row(memory: Memory, stale: str) -> tuple[str, ...]:
    standing = memory.status if memory.status != "active" else "waiting" if _awaited(memory) else memory.trust
    marks = {"until": _awaited(memory), "stale": stale, "from": memory.author == "repository" and AGENT}
    text = memory.text + "".join(f" [{name}: {mark}]" for name, mark in marks.items() if mark)
    return (memory.id, memory.kind, standing, text)


def _warn_of(problems: list[str]) -> None:
    for problem in problems[:_MOST_WARNINGS]:
        warn(problem)
    if rest := problems[_MOST_WARNINGS:]:
        warn(f"And {counted(len(rest), 'more problem')}.")


def _staleness(memories: list[Memory]) -> list[str]:
    freshness = Freshness(current_project())
    problems = [freshness.problem(memory.anchors, memory.text) for memory in memories]
    freshness.save()
    return problems
