"""The writer's side of the profile: a transaction on the user store, inside the one on the project's.

It commits first. A crash between the two leaves the job waiting, and repeating it adds nothing twice.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from dreamhooks._core.change import Edit
from dreamhooks._core.memory import Memory
from dreamhooks._core.paths import data_dir, is_within
from dreamhooks._store.database import Database
from dreamhooks._store.profile import (
    changing_profile,
    delete_profile_entry,
    get_profile_entry,
    put_profile_entry,
)
from dreamhooks._store.user import open_user_store


@dataclass
class _Pending:
    stack: ExitStack
    user: Database | None = None  # opened by the first edit of the profile, so most writes never lock it


_PENDING: ContextVar[_Pending | None] = ContextVar("profile", default=None)


@contextmanager
def profile_transaction() -> Iterator[None]:
    with ExitStack() as stack:
        token = _PENDING.set(_PENDING.get() or _Pending(stack))
        try:
            yield
        finally:
            _PENDING.reset(token)


def current_profile_entry(entry_id: str) -> Memory | None:
    pending = _PENDING.get()
    if pending and pending.user:
        return get_profile_entry(pending.user, entry_id)
    with open_user_store() as user:
        return get_profile_entry(user, entry_id)


def lock_profile(db: Database) -> None:
    """Before an edit is fitted, so that no other project's run or erasure slips in after the check."""
    pending = _PENDING.get()
    assert pending is not None
    if pending.user is None and not _is_a_copy(db):
        pending.user = pending.stack.enter_context(changing_profile())


def write_profile_edit(edit: Edit) -> None:
    pending = _PENDING.get()
    if pending is None or pending.user is None:
        return  # a dry run
    if edit.after:
        put_profile_entry(pending.user, edit.after)
    else:
        delete_profile_entry(pending.user, edit.memory.id)


def _is_a_copy(db: Database) -> bool:
    path = db.execute("PRAGMA database_list").fetchone()["file"]
    return not is_within(os.path.realpath(path), os.path.realpath(os.path.join(data_dir(), "projects")))
