"""Removes what search and the hooks have cached of a project's memories."""

import os

from dreamhooks.core._files import remove_file
from dreamhooks.core._project import Project

_PREFIXES = ("search", "mirror", "key-of-mirror", "vectors.db")


def purge_search_caches(project: Project) -> None:
    """Deletes the mirrors of `.agent/`, the vectors and the indexes of earlier versions, of every worktree.

    Call it after the store and the files have changed. Whoever needs a cache next makes it again.
    """
    folder = project.state_path("cache")
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith(_PREFIXES):
            remove_file(os.path.join(folder, name))
