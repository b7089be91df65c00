"""Keeps the guards on in sessions that still run 0.1.0, and asks for their restart.

Those hooks let every call through once the store has a newer format. They do believe their own cache while it
bears the store's signature, so for a while after the migration each change of the store renews that cache.
"""

import marshal
import os
import time
from contextlib import suppress
from sqlite3 import Connection

from dreamhooks._core.check import GUARD
from dreamhooks._core.clock import DAY
from dreamhooks._core.files import remove_file, replace_file, signature
from dreamhooks._store.deliverable import GUARDED, parse_checks
from dreamhooks._store.hook_connection import peek_at

_LONGEST_SESSION = 30 * DAY
_NOTICE = "The plugin was updated. Restart every session that was open before: it is given no memories."
_RESTART = (
    "dreamhooks was updated, and this session still runs the old version, which can no longer read the "
    "memories. The user should restart Claude Code."
)
_IN_FORCE = f"""SELECT id, text, checks, text_key FROM memories
    WHERE {GUARDED} AND +status = 'active' AND trust = 'approved' AND author != 'repository' AND kind != 'note'"""


def mark_upgrade(store: str) -> None:
    """Leaves the mark that `renew_old_cache` looks for, and a line for the next session start."""
    if os.path.basename(store) == "store.db":
        with suppress(OSError):
            replace_file(_beside(store, "upgraded"), b"1", durable=False)
            replace_file(_beside(store, "notices", "upgraded"), _NOTICE.encode(), durable=False)


def renew_old_cache(store: str) -> None:
    if os.path.basename(store) != "store.db" or not (mark := signature(_beside(store, "upgraded"))):
        return
    with suppress(OSError):
        if time.time() - mark[1] / 1e9 > _LONGEST_SESSION:
            remove_file(_beside(store, "upgraded"))
            remove_file(_beside(store, "cache", "guards"))
            return
        seen = signature(store) + signature(f"{store}-wal")
        if (guards := peek_at(store, _old_entries)) is not None:
            content = marshal.dumps(("0.1.0", "in force", (seen, [], guards)))
            replace_file(_beside(store, "cache", "guards"), content, durable=False)


def _old_entries(db: Connection) -> list[tuple[object, ...]]:
    """The guards as 0.1.0 cached them: telltales, patterns, whether it is direct, mode, reason and id.

    Denials first.
    """
    entries: list[tuple[object, ...]] = [
        ([""], test["on"], "direct" in test, then, f"The user's rule [{memory}]: {text}\n{_RESTART}", memory)
        for memory, text, checks, text_key in db.execute(_IN_FORCE)
        for test, then in parse_checks(checks, text_key, GUARD)
        if then in ("deny", "ask") and set(test) - {"direct"} == {"on"}
    ]
    return sorted(entries, key=lambda entry: entry[3] != "deny")


def _beside(store: str, *names: str) -> str:
    return os.path.join(os.path.dirname(store), *names)
