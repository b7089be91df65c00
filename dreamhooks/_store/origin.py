"""Where a store's repository was and how to recognise it, so that it can be found again after a move."""

import glob
import os
from typing import NamedTuple

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.switch import first_commit
from dreamhooks._store.deliverable import DELIVERABLE
from dreamhooks._store.hook_connection import peek
from dreamhooks._store.location import StoredProject

WAITING = (
    "imported-waiting."  # starts the key of a store that came from another machine before its repository
)
_ANY_MEMORY = f"SELECT 1 FROM memories WHERE {DELIVERABLE}"


class Origin(NamedTuple):
    folder: str  # the private one
    root: str
    first_commit: str

    @property
    def project(self) -> Project:
        return StoredProject(os.path.basename(self.folder))

    @property
    def is_waiting(self) -> bool:
        return self.project.key.startswith(WAITING)


def save_origin(project: Project) -> None:
    noted = read_small(project.state_path("origin"))
    if not noted or (noted.startswith("\n") and project.git_dir):
        write_origin(project, first_commit(project), project.main_root)


def write_origin(project: Project, commit: str, root: str) -> None:
    replace_file(project.state_path("origin"), os.fsencode(f"{commit}\n{root}"), durable=False)


def all_origins() -> list[Origin]:
    found = []
    for path in sorted(glob.glob(os.path.join(glob.escape(data_dir()), "projects", "*", "origin"))):
        commit, _, root = read_small(path).partition("\n")
        if root:
            found.append(Origin(os.path.dirname(path), root, commit))
    return found


def stranded_stores() -> list[Origin]:
    """The stores whose repository is no longer where it was."""
    return [each for each in all_origins() if not (each.is_waiting or os.path.isdir(each.root))]


def other_clones(project: Project) -> list[Origin]:
    """The other stores of this repository that are on and have memories. Without git, only an imported namesake."""
    others = [each for each in all_origins() if each.project.key != project.key and not each.project.is_off]
    others = [each for each in others if each.is_waiting or os.path.isdir(each.root)]  # the rest have moved
    commit = first_commit(project) if others else ""
    return [
        each
        for each in others
        if each.first_commit == commit
        and (commit or (each.is_waiting and os.path.basename(each.root) == project.name))
        and (each.is_waiting or peek(each.project, lambda db: db.execute(_ANY_MEMORY).fetchone()))
    ]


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
    """A line about an earlier store or another clone, for a project that has no memories."""
    if earlier := earlier_stores(project):
        remedy = "`dreamhooks doctor` says how to get its memories back."
        return f"This project had a store as {earlier[0].root}. {remedy}"
    if clones := other_clones(project):
        return f"There are memories from {clones[0].root}. `dreamhooks import --clone` copies them here."
    return ""
