"""Checks a tool call against the guards. It runs before every command and edit, so it reads one small cache."""

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.project import Project
from dreamhooks._store.location import backups_of, store_path, store_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    # Telltales, patterns, whether it is direct, mode, reason and the memory's id.
    InForce = list[tuple[list[str], tuple[str, ...], bool, str, str, str]]

_GUARDED_ROWS = "SELECT id, text, checks, kind, status, trust, author, confirmed_at FROM memories WHERE "
_PATIENCE_SECONDS = 0.05  # the last program to close a store locks it for a moment
_SESSIONS_TOLD = 20  # that may be open side by side


def check_guards(
    project: Project,
    tool: str,
    tool_input: "Mapping[str, object]",
    cwd: str,
    problems: list[str] | None = None,
) -> tuple[str, str, str] | None:
    """The decision ("deny" or "ask"), the reason and the memory's id. A guard that denies comes first."""
    guards, command = guards_in_force(project, problems), tool_input.get("command")
    if isinstance(command, str):
        guards = [guard for guard in guards if any(name in command for name in guard[0])]
    if not guards:
        return None
    from dreamhooks._guards.matching import ToolCall

    call = ToolCall(tool, tool_input, cwd, project.root)
    for _, patterns, direct, mode, reason, memory in guards:
        if call.match(patterns, direct=direct):
            return mode, f"A dreamhooks guard caught this call. {reason}", memory
    return None


def guards_in_force(project: Project, problems: list[str] | None = None) -> "InForce":
    """The guards that are on. If the store cannot be read, `problems` gets the reason."""
    signature = store_signature(project)
    if not signature and not backups_of(store_path(project)):
        return []
    path = project.state_path("cache", "checks")
    guards: InForce
    seen, rows, guards = load_cache(path, "in force") or (None, [], [])
    if seen == signature:
        return guards
    from dreamhooks._core.errors import StoreBusy, StoreError
    from dreamhooks._store.deliverable import GUARDED
    from dreamhooks._store.hook_connection import peek

    # Most changes of the store leave the guards alone, and wording them anew takes slow imports.
    rows_now = peek(project, lambda db: db.execute(_GUARDED_ROWS + GUARDED).fetchall())
    try:
        guards = guards if rows_now is not None and rows_now == rows else _read_guards(project)
    except StoreError as error:
        # A lock passes. While other trouble lasts nobody could pause a guard, so none may block.
        guards = guards if isinstance(error, StoreBusy) else []
        if problems is not None:
            effect = "Only the guards that were read earlier are checked" if guards else "No guard is checked"
            problems.append(f"{effect}: {error}")
        return guards
    save_cache(path, "in force", (signature, rows_now, guards))
    return guards


def guard_warning(project: Project, session: str, problems: list[str]) -> dict[str, object]:
    """A hook's output that tells the user of `problems`, once in a session. Empty if there is nothing to tell."""
    if not problems:
        return {}
    from dreamhooks._core.errors import spell
    from dreamhooks._core.files import read_small, replace_file

    path, occasion = project.state_path("said", "guards"), f"{session!a} {problems[0]!a}"
    said = read_small(path).splitlines()
    if occasion in said:
        return {}
    try:
        replace_file(path, "\n".join([*said[-_SESSIONS_TOLD:], occasion]).encode(), durable=False)
    except OSError:
        pass  # then it is said at every call, which is better than never
    return {"systemMessage": f"dreamhooks: {spell(problems[0], '/dream')}"}


def _read_guards(project: Project) -> "InForce":
    from dreamhooks._guards.listing import list_guards, reason_for
    from dreamhooks._guards.matching import telltales
    from dreamhooks._store.schema import open_store

    with open_store(project, patience=_PATIENCE_SECONDS) as db:
        guards = sorted(list_guards(db), key=lambda pair: pair[1].mode != "deny")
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
