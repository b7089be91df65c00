"""Where a project's store is, for hooks that must not import SQLite to find out."""

from dreamhooks.core._files import signature
from dreamhooks.core._project import Project


def store_path(project: Project) -> str:
    return project.state_path("store.db")


def store_signature(project: Project) -> tuple[int, ...]:
    """Changes with every commit, and is empty while there is no store."""
    path = store_path(project)
    return signature(path) + signature(f"{path}-wal")
