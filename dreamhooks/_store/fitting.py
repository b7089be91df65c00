"""Whether a change still fits the memories and files that it was made for. Nothing here writes."""

import json
import os
from contextlib import nullcontext
from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit, content_hash
from dreamhooks._core.memory import Memory
from dreamhooks._core.text_files import read_bytes
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memory
from dreamhooks._store.profile import is_user_wide, open_user_wide


class Outdated(DreamhooksError):
    """What a change was made for is no longer there. Nothing of it was applied."""

    def __init__(self, problem: str, remedy: str = "", *, subject: str = "") -> None:
        super().__init__(problem, remedy)
        self.subject = subject  # the id of the memory, or the path of the file


def check_change(
    db: Database, change: Change, user_wide: Database | None = None
) -> tuple[Change, list[bytes | None]]:
    """The change fitted to the memories as they are now, and its files' contents. Raises Outdated."""
    edits = tuple(_fit(edit, as_stored(db, edit.memory, user_wide)) for edit in change.edits)
    return replace(change, edits=edits), [_expected_content(db, file) for file in change.files]


def as_stored(db: Database, memory: Memory, user_wide: Database | None = None) -> Memory | None:
    """The memory as its own store has it now."""
    if not is_user_wide(memory):
        return get_memory(db, memory.id)
    with nullcontext(user_wide) if user_wide else open_user_wide() as store:
        return get_memory(store, memory.id)


def unwritten_files(db: Database) -> list[tuple[int, FileEdit]]:
    """The edits that are recorded but not yet on disk, oldest first."""
    rows = db.execute("SELECT id, body FROM unwritten_files ORDER BY id")
    return [(number, FileEdit.from_dict(json.loads(body))) for number, body in rows]


def _fit(edit: Edit, current: Memory | None) -> Edit:
    if (fitted := edit.rebased(current)) is None:
        raise Outdated(f"Memory {edit.memory.id} has changed meanwhile.", subject=edit.memory.id)
    return fitted


def _expected_content(db: Database, file: FileEdit) -> bytes | None:
    content = read_bytes(file.path)
    for _, earlier in unwritten_files(db):
        if (earlier.path, earlier.expected) == (file.path, content_hash(content)):
            content = earlier.apply_to(content)
    if content_hash(content) != file.expected:
        raise Outdated(f"{file.path} has changed meanwhile.", subject=file.path)
    folder = os.path.dirname(os.path.realpath(file.path))
    if any(os.path.exists(path) and not os.access(path, os.W_OK) for path in (file.path, folder)):
        raise DreamhooksError(f"{file.path} cannot be written.", "Check its permissions and its folder's.")
    return content
