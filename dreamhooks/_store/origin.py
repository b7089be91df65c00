"""Where a store's repository was and how to recognise it, so that it can be found again after a move."""

import glob
import os
from typing import NamedTuple

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.switch import first_commit


class Origin(NamedTuple):
    folder: str  # the private one
    root: str
    first_commit: str


def save_origin(project: Project) -> None:
    path = project.state_path("origin")
    noted = read_small(path)
    if not noted or (noted.startswith("\n") and project.git_dir):
        replace_file(path, os.fsencode(f"{first_commit(project)}\n{project.main_root}"), durable=False)


def stranded_stores() -> list[Origin]:
    """The stores whose repository is no longer where it was."""
    found = []
    for path in sorted(glob.glob(os.path.join(glob.escape(data_dir()), "projects", "*", "origin"))):
        commit, _, root = read_small(path).partition("\n")
        if root and not os.path.isdir(root):
            found.append(Origin(os.path.dirname(path), root, commit))
    return found


def earlier_stores(project: Project) -> list[Origin]:
    """The stores that this project may have had elsewhere: by the first commit, or without git by the folder's
    name.
    """
    stranded = stranded_stores()
    commit = first_commit(project) if stranded else ""
    return _before_git(project, project.main_root) + [
        origin
        for origin in stranded
        if origin.first_commit == commit and (commit or os.path.basename(origin.root) == project.name)
    ]


def earlier_store(project: Project, root: str) -> Origin:
    wanted = os.path.realpath(os.path.expanduser(root))
    stranded = _before_git(project, wanted) + stranded_stores()
    for origin in stranded:
        if origin.root == wanted:
            return origin
    known = ", ".join(origin.root for origin in stranded)
    raise DreamhooksError(
        f"No store is left over from {wanted}.", f"These are: {known}." if known else "No project has moved."
    )


def _before_git(project: Project, folder: str) -> list[Origin]:
    """The store that the folder had before it had git.

    `git init`, there or above, gives a folder another key, and so an empty store.
    """
    plain = Project(folder)
    is_left = plain.key != project.key == find_project(folder).key and read_small(plain.state_path("origin"))
    return [Origin(plain.state_path(), plain.root, "")] if is_left else []


def word_of_move(project: Project) -> str:
    """A line about an earlier store, for a project that has no memories and may look as if it had lost them."""
    earlier = earlier_stores(project)
    if not earlier:
        return ""
    return f"This project had a store as {earlier[0].root}. `dreamhooks doctor` says how to get its memories back."
