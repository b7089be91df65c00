"""Path scopes as a person types them, and as they are stored: globs counted from the checkout's root."""

import glob
import os
from collections.abc import Iterable

from dreamhooks._core.errors import UsageError
from dreamhooks._core.paths import is_within
from dreamhooks._core.project import Project

_MOST_PATHS = 20


def scope_of(project: Project, folder: str, typed: Iterable[str]) -> tuple[str, ...]:
    """The globs for paths that were typed in `folder`. Raises for one that no file could match."""
    globs = tuple(dict.fromkeys(_glob(project, folder, each) for each in typed))
    if len(globs) > _MOST_PATHS:
        raise UsageError(f"A memory takes {_MOST_PATHS} paths at most.", "Name their folder, or use `*`.")
    return globs


def _glob(project: Project, folder: str, typed: str) -> str:
    if typed.startswith("*") and "/" not in typed and typed.strip("*") and "{" not in typed:
        return typed  # a kind of file, in any folder
    for start in (folder, project.root) if typed.isprintable() else ():
        full = os.path.normpath(os.path.join(start, os.path.expanduser(typed)))
        path = os.path.relpath(full, project.root).replace(os.sep, "/")
        pattern = "*".join(map(glob.escape, path.split("*")))
        is_part = is_within(full, project.root) and path.strip("*./")
        if is_part and next(glob.iglob(pattern, root_dir=project.root, recursive=True), ""):
            return f"{path}/**" if os.path.isdir(full) else path
    raise UsageError(
        f"{typed[:200]!r} names no part of this checkout.",
        "Give a folder, a file or a glob with `*`, such as `packages/api`. Repeat --path for several.",
    )
