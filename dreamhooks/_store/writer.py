"""The one writer: every change to a memory or to a user's file goes through `apply_change`.

A file is written after the transaction that records its edit, so that an edit can always be undone.
If the process dies in between, the next writer completes it.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit, content_hash
from dreamhooks._core.files import mode_of, remove_file, replace_users_file, sync_folder
from dreamhooks._core.text_files import read_bytes
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.ledger import Entry, record_change, start_run
from dreamhooks._store.memories import delete_memory, get_memory, put_memory
from dreamhooks._store.profile import is_profile
from dreamhooks._store.profile_writer import (
    current_profile_entry,
    lock_profile,
    profile_transaction,
    write_profile_edit,
)
from dreamhooks._store.proposals import carry_proposals_over


class Outdated(DreamhooksError):
    """What a change was made for is no longer there. Nothing of it was applied."""


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """The transaction for `apply_change`."""
    is_outermost = not db.in_transaction
    if is_outermost:
        with suppress(DreamhooksError):  # what a crash left; if the obstacle remains, it is named below
            _write_files(db)
    with transaction(db), profile_transaction():
        yield
    if is_outermost:
        _write_files(db)


def apply_change(db: Database, run: int, task: str, change: Change) -> Change:
    """Returns the change as it was applied."""
    assert db.in_transaction
    if any(is_profile(edit.memory) for edit in change.edits):
        lock_profile(db)
    change, contents = check_change(db, change)
    for edit in change.edits:
        if is_profile(edit.memory):
            write_profile_edit(edit)
        elif edit.after:
            put_memory(db, edit.after)
        else:
            delete_memory(db, edit.memory.id)
    reversals = []
    for file, before in zip(change.files, contents, strict=True):
        after = file.apply_to(before)
        db.execute("INSERT INTO unwritten_files (body) VALUES (?)", (json.dumps(file.as_dict()),))
        carry_proposals_over(db, file, content_hash(after))
        mode = mode_of(file.path) if file.deletes else None
        reversals.append(replace(file.reversal(before), mode=mode))
    change = replace(change, reversals=tuple(reversals))
    record_change(db, Entry(run, task, "applied", "", change))
    return change


def apply_as_run(db: Database, command: str, changes: Sequence[Change]) -> None:
    """For what a command or a tool does directly: one run, which can be undone. No changes leave no run."""
    if changes:
        with writing(db):
            run = start_run(db, command, "done")
            for change in changes:
                apply_change(db, run, command, change)


def apply_edits_as_run(db: Database, command: str, verb: str, edits: Iterable[Edit]) -> None:
    """One change for each memory that an edit really alters."""
    by_id = {edit.memory.id: edit for edit in edits if edit.before != edit.after}
    apply_as_run(db, command, [Change(verb, edits=(edit,)) for edit in by_id.values()])


def check_change(db: Database, change: Change) -> tuple[Change, list[bytes | None]]:
    """The change fitted to the memories as they are now, and its files' contents. Raises Outdated."""
    edits = tuple(_fit(db, edit) for edit in change.edits)
    return replace(change, edits=edits), [_expected_content(db, file) for file in change.files]


def _fit(db: Database, edit: Edit) -> Edit:
    memory = edit.memory
    fitted = edit.rebased(
        current_profile_entry(memory.id) if is_profile(memory) else get_memory(db, memory.id)
    )
    if fitted is None:
        raise Outdated(f"Memory {edit.memory.id} has changed meanwhile.")
    return fitted


def _expected_content(db: Database, file: FileEdit) -> bytes | None:
    content = read_bytes(file.path)
    for _, earlier in _unwritten(db):
        if (earlier.path, earlier.expected) == (file.path, content_hash(content)):
            content = earlier.apply_to(content)
    if content_hash(content) != file.expected:
        raise Outdated(f"{file.path} has changed meanwhile.")
    folder = os.path.dirname(os.path.realpath(file.path))
    if any(os.path.exists(path) and not os.access(path, os.W_OK) for path in (file.path, folder)):
        raise DreamhooksError(f"{file.path} cannot be written.", "Check its permissions and its folder's.")
    return content


def _unwritten(db: Database) -> list[tuple[int, FileEdit]]:
    rows = db.execute("SELECT id, body FROM unwritten_files ORDER BY id")
    return [(number, FileEdit.from_dict(json.loads(body))) for number, body in rows]


def _write_files(db: Database) -> None:
    while _unwritten(db):
        with transaction(db):
            for number, file in _unwritten(db)[:1]:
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
