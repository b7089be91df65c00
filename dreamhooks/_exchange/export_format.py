"""Exports: Markdown for people, or JSONL with a header, then each memory and each rejected proposal."""

import json
import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import get_args

from dreamhooks._core.change import Change
from dreamhooks._core.clock import now, rfc3339
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.memory import Kind, Memory, text_key
from dreamhooks._store.database import Database
from dreamhooks._store.memories import follow_merges, select_memories
from dreamhooks._store.profile import PROFILE_TASK, is_profile
from dreamhooks._team.paths import MEMORIES

FORMAT = "dreamhooks-export"
MARKDOWN_START = f"<!-- {FORMAT}:"
WAITS = "\nWaits until: "  # in Markdown, between a note and its condition
VERSION = 1

# Valid in JSON, but a terminal obeys some and many readers end a line at others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_MARK = f"{MARKDOWN_START} the active memories, for reading. Only JSONL restores them. -->"


@dataclass(frozen=True)
class Rejection:
    """Enough of a proposal to keep it from being made again."""

    key: str
    task: str
    verb: str
    subject: str


def export_lines(db: Database, project_name: str) -> list[str]:
    memories = select_memories(db, "ORDER BY number")
    gone = {text_key(each.text) for each in memories if follow_merges(db, each).status == "forgotten"}
    kept = [as_marker(m) if m.status != "active" and text_key(m.text) in gone else m for m in memories]
    records = [{"record": "memory", **memory.as_dict()} for memory in kept]
    records += [{"record": "rejection", **asdict(rejection)} for rejection in _rejections(db, gone)]
    header = {"format": FORMAT, "version": VERSION, "project": project_name, "exported_at": rfc3339(now())}
    lines = (json.dumps(each, ensure_ascii=False) for each in (header | {"records": len(records)}, *records))
    return [_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) for line in lines]


def as_marker(memory: Memory) -> Memory:
    """A forgotten memory without its words: a hash of them, and the places where they were said."""
    places = tuple(replace(item, quote="") for item in memory.evidence if item.position)
    text = f"[forgotten {text_key(memory.text)}]"
    marker = Memory(memory.id, text, memory.kind, memory.author, memory.created_at, evidence=places)
    if memory.replaced_by and memory.home.startswith(MEMORIES):
        # A pointer to a shared file hides that file only if it was forgotten itself.
        return replace(marker, status=memory.status, replaced_by=memory.replaced_by, home=MEMORIES)
    return replace(marker, status="forgotten")


def add_rejection(db: Database, run: int, rejection: Rejection) -> None:
    body = json.dumps(Change(rejection.verb, subject=rejection.subject).as_dict())
    db.execute(
        "INSERT INTO proposals (key, task, run, state, body, decided_in) VALUES (?, ?, ?, 'rejected', ?, ?)",
        (rejection.key, rejection.task, run, body, run),
    )


def _rejections(db: Database, gone: set[str]) -> Iterator[Rejection]:
    for key, task, body in db.execute("SELECT key, task, body FROM proposals WHERE state = 'rejected'"):
        change = Change.from_dict(json.loads(body))
        memories = [memory for edit in change.edits for memory in (edit.before, edit.after) if memory]
        if task != PROFILE_TASK and not any(map(is_profile, memories)):
            is_gone = text_key(change.subject) in gone or any(
                text_key(each.text) in gone for each in memories
            )
            yield Rejection(key, task, change.verb, "" if is_gone else change.subject)


def as_markdown(memories: list[Memory], project_name: str) -> list[str]:
    lines = [_MARK, f"# Memories of {project_name}"]
    for kind in get_args(Kind):
        for trust in ("approved", "confirmed", "observed"):
            if listed := [memory for memory in memories if (memory.kind, memory.trust) == (kind, trust)]:
                lines += ["", f"## {kind.capitalize()}s, {trust}", ""]
                lines += map(_bullet, sorted(listed, key=lambda memory: not memory.pinned))
    return lines


def save_export(typed: str, text: str, *, force: bool) -> str:
    """Returns the path. Only an earlier export of the same format is replaced unasked."""
    path = os.path.realpath(os.path.expanduser(typed))
    if not os.path.isdir(os.path.dirname(path)) or (os.path.exists(path) and not os.path.isfile(path)):
        raise DreamhooksError(f"{typed} cannot be a file.", "Name a file in a folder that exists.")
    opening = text[: text.index(FORMAT) + len(FORMAT)]
    if os.path.exists(path) and os.path.getsize(path) and not (force or read_small(path).startswith(opening)):
        raise DreamhooksError(
            f"{typed} exists and is not such an export.", "Name another file, or add --force to replace it."
        )
    try:
        replace_file(path, text.encode("utf-8", "replace"))
    except OSError as error:
        raise DreamhooksError(
            f"{typed} cannot be written: {error.strerror}.", "Name another file."
        ) from error
    return path


def _bullet(memory: Memory) -> str:
    waits = memory.kind == "note" and memory.condition
    text = f"{memory.text}{WAITS}{memory.condition}" if waits else memory.text
    indented = textwrap.indent(text, "  ")
    return f"- \n{indented}" if text.startswith(("```", "~~~")) else f"- {indented.lstrip()}"
