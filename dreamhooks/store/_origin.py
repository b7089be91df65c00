"""Where a store's repository was and how to recognise it, so that it can be found again after a move."""

import glob
import os
from typing import NamedTuple

from dreamhooks.core._files import read_small, replace_file
from dreamhooks.core._git import run_git
from dreamhooks.core._paths import data_dir
from dreamhooks.core._project import Project


class Origin(NamedTuple):
    folder: str  # the private one
    root: str
    first_commit: str


def note_origin(project: Project) -> None:
    path = project.state_path("origin")
    noted = read_small(path)
    if not noted or (noted.startswith("\n") and project.git_dir):
        replace_file(path, os.fsencode(f"{first_commit(project)}\n{project.main_root}"), durable=False)


def first_commit(project: Project) -> str:
    roots = run_git(project.root, "rev-list", "--max-parents=0", "HEAD", "--") if project.git_dir else ""
    return min((roots or "").split(), default="")


def stranded_stores() -> list[Origin]:
    """Those whose repository is no longer where it was."""
    found = []
    for path in sorted(glob.glob(os.path.join(glob.escape(data_dir()), "projects", "*", "origin"))):
        commit, _, root = read_small(path).partition("\n")
        if root and not os.path.isdir(root):
            found.append(Origin(os.path.dirname(path), root, commit))
    return found
