"""The one writer: every change to a memory or to a user's file goes through `apply_change`.
Only `submit` and `undo` call it.

A file is written after the transaction that records its edit, so that an edit can always be undone.
If the process dies in between, the next writer completes it.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from dreamhooks._core.change import Change
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit, content_hash
from dreamhooks._core.files import mode_of, remove_file, replace_users_file, sync_folder
from dreamhooks._core.text_files import read_bytes
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.fitting import check_change, unwritten_files
from dreamhooks._store.ledger import LedgerEntry, log_change
from dreamhooks._store.memories import delete_memory, put_memory
from dreamhooks._store.profile import is_user_wide
from dreamhooks._store.proposals import carry_proposals_over


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """The transaction for `apply_change`."""
    is_outermost = not db.in_transaction
    if is_outermost:
        with suppress(DreamhooksError):  # what a crash left; if the obstacle remains, it is named below
            _write_files(db)
    with transaction(db):
        yield
    if is_outermost:
        _write_files(db)


def apply_change(
    db: Database, run: int, task: str, change: Change, user_wide: Database | None = None
) -> Change:
    """Returns the change as it was applied. User-wide memories go to `user_wide`, which a dry run lacks."""
    assert db.in_transaction
    change, contents = check_change(db, change, user_wide)
    for edit in change.edits:
        if store := user_wide if is_user_wide(edit.memory) else db:
            put_memory(store, edit.after) if edit.after else delete_memory(store, edit.memory.id)
    reversals = []
    for file, before in zip(change.files, contents, strict=True):
        after = file.apply_to(before)
        db.execute("INSERT INTO unwritten_files (body) VALUES (?)", (json.dumps(file.as_dict()),))
        carry_proposals_over(db, file, content_hash(after))
        mode = mode_of(file.path) if file.deletes else None
        reversals.append(replace(file.reversal(before), mode=mode))
    change = replace(change, reversals=tuple(reversals))
    log_change(db, LedgerEntry(run, task, "applied", "", change))
    return change


def _write_files(db: Database) -> None:
    while unwritten_files(db):
        with transaction(db):
            for number, file in unwritten_files(db)[:1]:
                _write_file(file)
                db.execute("DELETE FROM unwritten_files WHERE id = ?", (number,))


def _write_file(file: FileEdit) -> None:
    before = read_bytes(file.path)
    target = os.path.realpath(file.path)  # CLAUDE.md is often a link to AGENTS.md
    folder = os.path.dirname(target)
    aside = os.path.join(folder, f".{content_hash(repr(file).encode())[:12]}.tmp")
    try:
        if os.path.lexists(aside):
            remove_file(aside)
        if content_hash(before) == file.expected:  # else written before a crash, or edited by its owner since
            after = file.apply_to(before)
            if after is None:
                remove_file(target)
            else:
                replace_users_file(target, after, aside, file.mode)
        if os.path.isdir(folder):
            sync_folder(folder)
    except OSError as error:
        raise DreamhooksError(
            f"{file.path} cannot be written: {error.strerror}.",
            "Mend that; the next change completes the edit.",
        ) from error
