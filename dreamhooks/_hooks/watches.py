"""Whose guards a tool call is under: the session's project, and that of each file or folder that it acts on."""

import os

from dreamhooks._core.project import Project, find_project
from dreamhooks._guards.checking import Watch
from dreamhooks._hooks.event import Event
from dreamhooks._store.location import store_signature

_MOST_PLACES = 20
_SEPARATORS = str.maketrans(dict.fromkeys(";&|()<>=\"'`", " "))
_FOLDER_FLAGS = ("-C", "--cwd", "--dir", "--prefix", "--directory")
_SIGNS_OF_EDITS = ("echo", "printf", "<<", "sed")


def watches_over(event: Event, arguments: dict[str, object], cwd: str) -> list[Watch]:
    project, session, agent = event.project(), event.text("session_id"), event.text("agent_id")
    command, file = arguments.get("command"), file_of(arguments)
    if isinstance(command, str):
        places = _places_named(command, cwd)
    else:
        places = [os.path.join(cwd, file)] if file and event.text("tool_name") != "Read" else []
    owners = {owner.root: owner for path in places if (owner := _other_owner(project, path))}
    return [Watch(project, session, agent), *(Watch(o, session, agent, guest=True) for o in owners.values())]


def file_of(arguments: dict[str, object]) -> str:
    file = arguments.get("file_path") or arguments.get("notebook_path")
    return file if isinstance(file, str) else ""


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
