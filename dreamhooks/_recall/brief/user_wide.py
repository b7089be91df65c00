"""How a section reads the user-wide store, which most users do not have."""

from collections.abc import Callable

from dreamhooks._core.errors import StoreError
from dreamhooks._core.memory import Memory
from dreamhooks._recall.brief.section import Drafting
from dreamhooks._store.database import Database
from dreamhooks._store.location import USER_WIDE, old_profile_stamp, store_path

_RETRY_SECONDS = 60


def read_user_wide(drafting: Drafting, select: Callable[[Database], list[Memory]]) -> list[Memory]:
    """What `select` finds there, or nothing if it cannot be read: the project's own memories must still arrive."""
    store = store_path(USER_WIDE)
    seen = [drafting.watched[drafting.watch(path)] for path in (store, f"{store}-wal", old_profile_stamp())]
    if not any(seen):
        return []
    from dreamhooks._store.profile import open_user_wide

    try:
        with open_user_wide() as db:
            return select(db)
    except StoreError:
        drafting.expire(drafting.now + _RETRY_SECONDS)
        return []
