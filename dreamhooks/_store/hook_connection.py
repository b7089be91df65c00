"""A hook's way into the store: read-only, never waiting, and without the Python half of sqlite3."""

import sys

from dreamhooks._core.project import Project
from dreamhooks._store.location import store_path
from dreamhooks._store.redaction_mark import redact_what_is_read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection
    from typing import Any, TypeVar

    Found = TypeVar("Found")

FORMAT = 2  # a test keeps this equal to the number of migrations
_FIRST_UNKNOWN_PYTHON = (3, 15)


def _load_sqlite() -> "Any":
    """The C module imports functools for lru_cache alone, at a third of an interpreter's start. This lends it one.

    The loan rests on CPython's insides and cannot be taken back, so it is tried out first, on known versions only.
    """
    if "functools" not in sys.modules and sys.version_info < _FIRST_UNKNOWN_PYTHON:
        try:
            cached = __import__("_functools")._lru_cache_wrapper
            lent: Any = type(sys)("functools")
            lent.lru_cache = lambda size: lambda function: cached(function, size, False, tuple)
            lent.lru_cache(1)(len)("")
            sys.modules["functools"] = lent
            return __import__("_sqlite3")
        except (ImportError, AttributeError, TypeError):
            pass
        finally:
            sys.modules.pop("functools", None)
    return __import__("_sqlite3")


def peek(project: Project, look: "Callable[[Connection], Found]") -> "Found | None":
    """What `look` finds, or None if the store is missing, locked, damaged or of another format.

    A session's start reports those.
    """

    def redacted_look(db: "Connection") -> "Found":
        redact_what_is_read(db)
        return look(db)

    return peek_at(store_path(project), redacted_look)


def peek_at(path: str, look: "Callable[[Connection], Found]") -> "Found | None":
    path = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    sqlite = _load_sqlite()
    try:
        db = sqlite.connect(f"file:{path}?mode=ro", timeout=0, isolation_level=None, uri=True)
        try:
            db.execute("BEGIN")
            return look(db) if db.execute("PRAGMA user_version").fetchone()[0] == FORMAT else None
        finally:
            db.close()
    except sqlite.Error:
        return None
