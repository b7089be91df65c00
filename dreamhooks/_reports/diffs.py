"""A proposed change as a diff that a person can judge."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from dreamhooks._actions.reviewing import fit_proposal
from dreamhooks._core.change import Change, Edit
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import decode
from dreamhooks._guards.guard import guard_of, is_suspended
from dreamhooks._store.database import Database
from dreamhooks._store.deliverable import GLOBAL_HOME, PROFILE_HOME

_NOUNS = {PROFILE_HOME: "trait of your profile", GLOBAL_HOME: "memory for every repository"}


class Diff(NamedTuple):
    diff: str
    outdated: str  # why it can no longer be applied


def diff_of(db: Database, change: Change) -> Diff:
    lines = [line for edit in change.edits for line in _memory_diff(edit)]
    try:
        _, contents = fit_proposal(db, change)
    except DreamhooksError as error:
        return Diff("\n".join(lines), error.problem)
    for file, content in zip(change.files, contents, strict=True):
        lines += _file_diff(file, content)
    return Diff(redact("\n".join(lines)), "")


def _memory_diff(edit: Edit) -> Iterator[str]:
    if edit.is_visible:
        yield f"@@ {_NOUNS.get(edit.memory.home, 'memory')} {edit.memory.id} @@"
        for sign, memory in (("-", edit.before), ("+", edit.after)):
            if memory and memory.status == "active":
                yield from (sign + line for line in memory.text.splitlines())
                if memory.paths:
                    yield f"{sign}(only in {', '.join(memory.paths)})"
                if guard := guard_of(memory):
                    rest = ", suspended," if is_suspended(memory) else ", paused," * guard.paused
                    yield f"{sign}(its guard{rest} {guard.meaning})"
                elif memory.condition:
                    yield f"{sign}(hidden until: {memory.condition})"


def _file_diff(file: FileEdit, content: bytes | None) -> Iterator[str]:
    versions = (content, file.apply_to(content))
    old, new = (decode(version or b"", file.path).text.splitlines() for version in versions)
    old_name, new_name = ("/dev/null" if version is None else file.path for version in versions)
    return difflib.unified_diff(old, new, old_name, new_name, lineterm="", n=2)
