"""PreToolUse: the guards, then the file's gotchas. The only tools that it ever allows are our read-only ones."""

import os

from dreamhooks._core.project import Project, find_project
from dreamhooks._guards.checking import check_guards, guard_warning
from dreamhooks._hooks.event import Event, added_context, tool_decision
from dreamhooks._store.location import store_signature

# The client asks before any MCP tool, even one that only reads.
READ_ONLY_TOOLS = ("search_nodes", "open_memory", "get_mural")
_OUR_TOOLS = "mcp__plugin_dreamhooks_memory__"
_MOST_PLACES = 20
_SEPARATORS = str.maketrans(dict.fromkeys(";&|()<>=\"'`", " "))
_FOLDER_FLAGS = ("-C", "--cwd", "--dir", "--prefix", "--directory")
_SIGNS_OF_EDITS = ("echo", "printf", "<<", "sed")

Call = tuple[Project, str, dict[str, object], str]  # whose guards apply; the tool, its arguments, the folder


def handle(event: Event) -> dict[str, object] | None:
    tool, arguments = event.text("tool_name"), event.fields.get("tool_input")
    if tool.startswith("mcp__"):
        return _decide_on_ours(event, tool.removeprefix(_OUR_TOOLS)) if tool.startswith(_OUR_TOOLS) else None
    if not isinstance(arguments, dict):
        return None
    project = event.project()
    call = (project, tool, arguments, event.text("cwd") or project.root)
    problems: list[str] = []
    output = _guard(event, [call, *_calls_elsewhere(*call)], problems) or _gotchas(event, call)
    return output | guard_warning(project, event.text("session_id"), problems)


def _decide_on_ours(event: Event, tool: str) -> dict[str, object] | None:
    """The decision on a call of one of our own tools.

    The server does not know which session calls it, so a private one's writes are stopped here.
    """
    if tool in READ_ONLY_TOOLS:
        return tool_decision("allow", "It only reads the project's memory.")
    from dreamhooks._store.kept_out import is_kept_out

    is_private = is_kept_out(event.text("session_id"))
    return tool_decision("deny", "The user keeps this session out of the memory.") if is_private else None


def _guard(event: Event, calls: list[Call], problems: list[str]) -> dict[str, object]:
    caught = [(call[0], *verdict) for call in calls if (verdict := check_guards(*call, problems))]
    if not caught:
        return {}
    from dreamhooks._store.deliveries import log_delivery

    owner, decision, reason, memory = min(caught, key=lambda each: each[1] != "deny")
    session, why = event.text("session_id"), f"{decision} {event.text('tool_name')}"
    try:
        log_delivery(owner, session, "guard", memory, len(reason), why, event.text("agent_id"))
    except OSError:
        pass  # the guard matters more
    return tool_decision(decision, reason)


def _gotchas(event: Event, call: Call) -> dict[str, object]:
    project, _, arguments, cwd = call
    session, file = event.text("session_id"), _file(arguments)
    if not (session and file):
        return {}
    from dreamhooks._recall.session.at_file import recall_for_file

    text = recall_for_file(project, session, event.text("agent_id"), os.path.join(cwd, file))
    return added_context("PreToolUse", text)


def _file(arguments: dict[str, object]) -> str:
    file = arguments.get("file_path") or arguments.get("notebook_path")
    return file if isinstance(file, str) else ""


def _calls_elsewhere(project: Project, tool: str, arguments: dict[str, object], cwd: str) -> list[Call]:
    """A file, and the folder that a command runs in, are also under the guards of their own repository."""
    command = arguments.get("command")
    if not isinstance(command, str):
        parts = [(os.path.join(cwd, _file(arguments)), tool, arguments)] if tool != "Read" else []
    elif any(_other_owner(project, path) for path in _places_named(command, cwd)):
        from dreamhooks._shell.edits import edited_files
        from dreamhooks._shell.folders import scripts_by_folder

        scripts = scripts_by_folder(command, cwd, _FOLDER_FLAGS)
        parts = [(folder, tool, {"command": script}) for folder, script in scripts.items()]
        parts += [(path, "Edit", {"file_path": path}) for path in edited_files(command, cwd)]
    else:
        return []
    return [
        (owner, name, fields, path if "command" in fields else cwd)
        for path, name, fields in parts[:_MOST_PLACES]
        if (owner := _other_owner(project, path))
    ]


def _other_owner(project: Project, path: str) -> Project | None:
    """The checkout that holds the path, if it is not the session's and may have guards in force."""
    if path == project.root or "\0" in path or len(path) > 4_096:
        return None
    owner = find_project(path)
    return owner if owner.root != project.root and store_signature(owner) and not owner.is_off else None


def _places_named(command: str, cwd: str) -> list[str]:
    """A rough look at where the command may act, which spares most commands the shell parser."""
    if len(command) > 20_000 or "\0" in command:  # no guard reads such a command
        return []
    may_edit = any(sign in command for sign in _SIGNS_OF_EDITS)
    paths, folder, previous = [cwd], cwd, ""
    for word in command.translate(_SEPARATORS).split():
        if previous in ("cd", "pushd", *_FOLDER_FLAGS) or (may_edit and "/" in word):
            paths.append(os.path.join(folder, os.path.expanduser(word)))
            folder = paths[-1] if previous in ("cd", "pushd") else folder
        previous = word
    if paths[1:]:
        paths += [
            os.path.join(cwd, text) for mark in "\"'" for text in command.split(mark)[1::2] if " " in text
        ]
    return list(dict.fromkeys(paths))[:_MOST_PLACES]
