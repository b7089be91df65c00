"""A hook's way into the store: read-only, never waiting, and without the Python half of sqlite3."""

from _sqlite3 import Error, connect

from dreamhooks.core._project import Project
from dreamhooks.store._location import store_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection
    from typing import TypeVar

    Found = TypeVar("Found")

FORMAT = 1  # a test keeps this equal to the number of migrations


def peek(project: Project, look: "Callable[[Connection], Found]") -> "Found | None":
    """None if the store is missing, locked, damaged or of another format. A session's start reports those."""
    path = store_path(project).replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    try:
        db = connect(f"file:{path}?mode=ro", timeout=0, isolation_level=None, uri=True)
        try:
            db.execute("BEGIN")
            return look(db) if db.execute("PRAGMA user_version").fetchone()[0] == FORMAT else None
        finally:
            db.close()
    except Error:
        return None
