"""Checks a tool call against the guards. It runs before every command and edit, so it reads one small cache."""

from dreamhooks.core._cache import load_cache, save_cache
from dreamhooks.core._project import Project
from dreamhooks.store._location import store_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    # Telltales, patterns, whether it is direct, mode, reason and the memory's id.
    InForce = list[tuple[list[str], tuple[str, ...], bool, str, str, str]]

_GUARDED_ROWS = """SELECT id, text, condition, status, trust, author, confirmed_at FROM memories
    WHERE condition != '' AND kind != 'note' ORDER BY number"""


def check_guards(
    project: Project, tool: str, tool_input: "Mapping[str, object]", cwd: str
) -> tuple[str, str, str] | None:
    """The decision ("deny" or "ask"), the reason and the memory's id. A guard that denies comes first."""
    guards, command = guards_in_force(project), tool_input.get("command")
    if isinstance(command, str):
        guards = [guard for guard in guards if any(name in command for name in guard[0])]
    if not guards:
        return None
    from dreamhooks.core._guard_match import ToolCall

    call = ToolCall(tool, tool_input, cwd, project.root)
    for _, patterns, direct, mode, reason, memory in guards:
        if call.match(patterns, direct=direct):
            return mode, f"A dreamhooks guard caught this call. {reason}", memory
    return None


def guards_in_force(project: Project) -> "InForce":
    """A store that is locked or damaged has none."""
    signature = store_signature(project)
    if not signature:
        return []
    path = project.state_path("cache", "guards")
    guards: InForce
    seen, rows, guards = load_cache(path, "in force") or ((), [], [])
    if seen == signature:
        return guards
    from dreamhooks.store._peek import peek

    # Most changes of the store leave the guards alone, and wording them anew takes slow imports.
    rows_now = peek(project, lambda db: db.execute(_GUARDED_ROWS).fetchall())
    fresh = None if rows_now is None else guards if rows_now == rows else _read_guards(project)
    if fresh is not None:
        save_cache(path, "in force", (signature, rows_now, fresh))
    return fresh or []


def _read_guards(project: Project) -> "InForce | None":
    from dreamhooks.core._errors import StoreError
    from dreamhooks.core._guard_match import telltales
    from dreamhooks.recall.guards._listing import list_guards, reason_for
    from dreamhooks.store._schema import open_store

    try:
        with open_store(project, patience=0) as db:
            guards = sorted(list_guards(db), key=lambda pair: pair[1].mode != "deny")
    except StoreError:
        return None
    return [
        (
            [sign for pattern in guard.patterns for sign in telltales(pattern)],
            guard.patterns,
            guard.direct,
            guard.mode,
            reason_for(memory, guard),
            memory.id,
        )
        for memory, guard in guards
        if not guard.paused
    ]
