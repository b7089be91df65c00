"""Removes the search indexes of earlier versions."""

import os
from contextlib import suppress

from dreamhooks._core.files import remove_file
from dreamhooks._core.project import Project


def remove_old_indexes(project: Project) -> None:
    """They would hold the words of forgotten memories for ever."""
    folder = project.state_path("cache")
    with suppress(OSError):
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if name.startswith("search"):
                remove_file(os.path.join(folder, name))
