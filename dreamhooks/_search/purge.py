"""Removes what search and the hooks have cached of a project's memories."""

import os
from contextlib import suppress

from dreamhooks._core.files import remove_file
from dreamhooks._core.project import Project

_PREFIXES = ("search", "mirror", "key-of-mirror", "vectors.db")


def purge_search_caches(project: Project) -> None:
    """Deletes the mirrors of `.agent/`, the vectors and the indexes of earlier versions, of every worktree.

    Call it after the store and the files have changed. Whoever needs a cache next makes it again.
    """
    _remove(project, _PREFIXES)


def remove_old_indexes(project: Project) -> None:
    """Deletes the indexes of earlier versions, which would hold the words of forgotten memories for ever."""
    with suppress(OSError):
        _remove(project, ("search",))


def _remove(project: Project, prefixes: tuple[str, ...]) -> None:
    folder = project.state_path("cache")
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith(prefixes):
            remove_file(os.path.join(folder, name))
