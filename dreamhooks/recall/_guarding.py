"""Checks a tool call against the guards. It runs before every command and edit, so it reads one small cache."""

from dreamhooks.core._cache import load_cache, save_cache
from dreamhooks.core._project import Project
from dreamhooks.store._location import store_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    InForce = list[tuple[tuple[str, ...], str, str, str]]  # patterns, mode, reason, memory id

_PATIENCE_SECONDS = 0.05


def check_guards(
    project: Project, tool: str, tool_input: "Mapping[str, object]", cwd: str
) -> tuple[str, str, str] | None:
    """The decision ("deny" or "ask"), the reason and the memory's id. A guard that denies comes first."""
    guards = guards_in_force(project)
    if not guards:
        return None
    from dreamhooks.core._guard_match import ToolCall

    call = ToolCall(tool, tool_input, cwd, project.root)
    for patterns, mode, reason, memory in guards:
        if call.match(patterns):
            return mode, f"A dreamhooks guard caught this call. {reason}", memory
    return None


def guards_in_force(project: Project) -> "InForce":
    key = store_signature(project)
    if not key:
        return []
    path = project.state_path("cache", "guards")
    guards: InForce | None = load_cache(path, key)
    if guards is None:
        guards = _read_guards(project)
        if guards is not None:
            save_cache(path, key, guards)
    return guards or []


def _read_guards(project: Project) -> "InForce | None":
    """None while the store is locked. A damaged one has no guards."""
    from dreamhooks.core._errors import StoreBusy, StoreError
    from dreamhooks.store._schema import open_store

    try:
        with open_store(project, patience=_PATIENCE_SECONDS) as db:
            if not db.execute("SELECT 1 FROM memories WHERE condition != '' AND kind != 'note'").fetchone():
                return []
            from dreamhooks.recall._guards import list_guards, reason_for

            guards = sorted(list_guards(db), key=lambda pair: pair[1].mode != "deny")
    except StoreBusy:
        return None
    except StoreError:
        return []
    return [(g.patterns, g.mode, reason_for(memory, g), memory.id) for memory, g in guards if not g.paused]
