"""`show`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.json_objects import change_json, guard_json, memory_json
from dreamhooks._cli.listing import awaited, warn_of
from dreamhooks._cli.output import AsJson, show_json, show_prose, show_rows
from dreamhooks._core.clock import utc_date
from dreamhooks._core.errors import spell
from dreamhooks._core.memory import Memory
from dreamhooks._core.plurals import counted
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._guards.guard import approved_guard
from dreamhooks._reports.delivery_reasons import Explanation, explain_delivery
from dreamhooks._search.record_search import Found, open_entry
from dreamhooks._store.ledger import history_of
from dreamhooks._store.memories import resolve_memory
from dreamhooks._store.profile import global_memories, is_global, user_wide_memories
from dreamhooks._store.schema import open_store
from dreamhooks._team.folder import shared_memories
from dreamhooks._team.sharing import as_overruled, own_copy

commands = typer.Typer()
_MOST_DELIVERIES = 3


@commands.command("show")
def show_memory(
    id: Annotated[str, typer.Argument(help="An id, or its start.")], as_json: AsJson = False
) -> None:
    """Show a memory with its evidence, its history, and why it was or was not delivered."""
    project = current_project()
    shared = shared_memories(project)
    with open_store(project) as db:
        if found := open_entry(db, id):
            _show_entry(found, as_json)
            return
        memory = resolve_memory(db, id, lambda: shared.memories + user_wide_memories() + global_memories())
        memory = as_overruled(db, own_copy(db, memory))
        history = history_of(db, memory.id)
    warn_of(shared.problems)
    stale = Freshness(project).problem(memory.anchors, memory.text)
    delivery = explain_delivery(project, memory)
    for prospect in delivery["channels"]:
        prospect["why"] = spell(prospect["why"])
    if as_json:
        guard = approved_guard(memory)
        more = {
            "waits_until": awaited(memory) or None,
            "guard": guard and guard_json(memory.id, memory.text, guard),
            "delivery": delivery,
            "history": [change_json(entry) for entry in history],
        }
        show_json(memory_json(memory, stale) | more)
        return
    show_prose(f"{memory.text}\n")
    rows = [*_memory_rows(memory, stale), *_delivery_rows(delivery)]
    rows += [(f"run {e.run}", f"{e.change.deed}{e.change.reason and ': '}{e.change.reason}") for e in history]
    show_rows(row for row in rows if row[1])


def _show_entry(found: Found, as_json: bool) -> None:
    if as_json:
        show_json(found.as_json())
    else:
        show_prose(f"{found.entry.key}  {found.entry.label}\n\n{found.excerpt}")


def _memory_rows(memory: Memory, stale: str) -> Iterator[tuple[str, str]]:
    yield "id", memory.id
    yield "kind", memory.kind + (f" ({memory.topic})" if memory.topic else "")
    yield "status", memory.status + (f", see {memory.replaced_by}" if memory.replaced_by else "")
    yield "trust", memory.trust + (", pinned" if memory.pinned else "")
    yield "suspended", counted(len(memory.suspended_checks), "check") * bool(memory.suspended_checks)
    yield "waiting until", awaited(memory)
    yield "stale", stale and spell(f"{stale}; `dreamhooks run verify` checks it")
    yield "holds in", "every repository" if is_global(memory) else ", ".join(memory.paths)
    yield "written in", "" if is_global(memory) else memory.home
    yield from (("anchor", " ".join(anchor)) for anchor in memory.anchors)
    for item in memory.evidence:
        place = f"{item.source} line {item.position}" if item.position else item.source
        yield "evidence", f"“{item.quote}”"
        yield "", f"{item.voice}, {utc_date(item.at)}, {place}"


def _delivery_rows(delivery: Explanation) -> Iterator[tuple[str, str]]:
    for each in delivery["channels"]:
        yield f"by {each['channel']}", f"{'yes' if each['delivered'] else 'no'}: {each['why']}"
    yield (
        "delivered",
        ", ".join(f"{count:,} by {name}" for name, count in delivery["counts"].items()) or "never",
    )
    for past in delivery["latest"][:_MOST_DELIVERIES]:
        why = f": {past['why']}" if past["why"] else ""
        yield "", f"{past['at'][:10]}, session {past['session'][:8]}, by {past['channel']}{why}"
