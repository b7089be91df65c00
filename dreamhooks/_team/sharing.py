"""Moves a memory into `.agent/`, and finds, withholds or rewords one that lives there."""

from dataclasses import replace

from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.check import GUARD
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.memory import Memory, Status, memory_id, text_key
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import MARK, is_private, redact
from dreamhooks._core.text_files import decode, read_bytes
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memory, resolve_memory
from dreamhooks._team.folder import shared_memories
from dreamhooks._team.memory_file import memory_path, render_memory, shared_id
from dreamhooks._team.paths import agent_path, has_agent_dir
from dreamhooks._team.portable_paths import with_portable_paths, without_homes
from dreamhooks._text.markdown import front_matter


def find_memory(db: Database, project: Project, typed: str) -> Memory:
    """A private memory, else a shared one, by its id or a unique start of it."""
    return resolve_memory(db, typed, lambda: shared_memories(project).memories)


def overruling(db: Database, shared: Memory, status: Status) -> Edit:
    """A private marker that withholds a shared memory from this user. The team's file stays as it is."""
    marker = get_memory(db, _marker_id(shared))
    return Edit(marker, replace(shared, id=_marker_id(shared), status=status))


def marker_of(db: Database, shared: Memory) -> Memory | None:
    return get_memory(db, _marker_id(shared))


def as_overruled(db: Database, memory: Memory) -> Memory:
    """A shared memory with the status that this user has given it."""
    marker = marker_of(db, memory) if memory.author == "repository" else None
    return replace(memory, status=marker.status) if marker else memory


def sharing(project: Project, memory: Memory) -> Change:
    """The move of a private memory into a file of its own."""
    if not has_agent_dir(project):
        raise DreamhooksError("This project has no .agent/ folder.", "`dreamhooks init` creates it.")
    if memory.author == "repository" or memory.status != "active" or memory.kind in ("note", "primer"):
        state = "shared" if memory.home.startswith(".agent/") else memory.status
        raise DreamhooksError(
            f"Memory {memory.id} is {f'a {memory.kind}' if state == 'active' else state}, so it stays as it is.",
            "`dreamhooks list` shows the ones that can be shared.",
        )
    if memory.checks_at(GUARD):
        raise DreamhooksError(
            f"Memory {memory.id} has a guard, which sharing would end.",
            f"`dreamhooks guard remove {memory.id}` removes it first.",
        )
    public = _public(project, memory)
    path = memory_path(public)
    full = agent_path(project, path)
    files = (
        ()
        if read_bytes(full)
        else (FileEdit.between(full, read_bytes(full), render_memory(public).encode()),)
    )
    moved = revise(memory, status="merged", replaced_by=shared_id(path), home=path)
    return Change("shared", reason=f"to {path}", edits=(moved,), files=files, subject=public.text)


def rewording(project: Project, memory: Memory, reworded: Memory) -> FileEdit:
    """Gives a shared memory's file another text and its anchors, and keeps the rest of the front matter."""
    path = agent_path(project, memory.home)
    before = read_bytes(path) or b""
    saved = decode(before, path)
    public = _public(project, reworded)
    head = saved.text.split("\n")[: front_matter(saved.text)[1]]
    head = [line for line in head if not line.lower().startswith("anchors:")] or [
        "---",
        f"kind: {memory.kind}",
        "---",
    ]
    head[-1:-1] = [
        line for line in render_memory(replace(public, text="")).split("\n") if line.startswith("anchors:")
    ]
    after = "\n".join([*head, public.text, ""]).replace("\n", saved.newline)
    return FileEdit.between(path, before, after.encode())


def _marker_id(shared: Memory) -> str:
    return memory_id("overruled", text_key(shared.text))


def _public(project: Project, memory: Memory) -> Memory:
    text = without_homes(with_portable_paths(project, redact(memory.text)))
    if is_private(text.replace(MARK, "")):
        raise DreamhooksError(
            f"Memory {memory.id} holds an e-mail address, a personal path or a secret.",
            f"Reword it first: `dreamhooks edit {memory.id} TEXT`.",
        )
    return replace(
        memory,
        text=text,
        topic="" if is_private(memory.topic) else memory.topic,
        anchors=tuple(anchor for anchor in memory.anchors if not is_private(" ".join(anchor))),
    )
