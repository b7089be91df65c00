"""Copies a memory into `.agent/`, and finds, withholds or rewords one that lives there."""

from dataclasses import replace

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.check import GUARD
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.file_edit import FileEdit
from dreamhooks._core.memory import FORGOTTEN_MARKER, Memory, Status, memory_id, text_key
from dreamhooks._core.project import Project
from dreamhooks._core.secrets.redact import MARK, is_private, redact
from dreamhooks._core.text_files import decode, read_bytes
from dreamhooks._store.database import Database
from dreamhooks._store.memories import get_memory, resolve_memory, select_memories
from dreamhooks._store.profile import global_memories, is_global
from dreamhooks._team.folder import Shared, read_memory_file, shared_memories
from dreamhooks._team.memory_file import memory_path, render_memory
from dreamhooks._team.paths import MEMORIES, agent_path, has_agent_dir
from dreamhooks._team.portable_paths import with_portable_paths, without_user_folders
from dreamhooks._text.markdown import front_matter


def find_memory(db: Database, project: Project, typed: str) -> Memory:
    """A private memory, else a shared or a global one, by its id or a unique start of it."""
    return own_copy(
        db, resolve_memory(db, typed, lambda: shared_memories(project).memories + global_memories())
    )


def own_copy(db: Database, memory: Memory) -> Memory:
    """The user's own active or forgotten memory with the text of that shared file, or else the memory itself."""
    if memory.author != "repository" or not memory.home.startswith(MEMORIES):
        return memory
    return next((own for own in _own_twins(db, memory) if not FORGOTTEN_MARKER.fullmatch(own.text)), memory)


def withholding(db: Database, shared: Memory) -> list[Memory]:
    """The markers that hide a shared memory from this user, with those that an export left without words."""
    blank = [own for own in _own_twins(db, shared) if FORGOTTEN_MARKER.fullmatch(own.text)]
    return [*filter(None, [marker_of(db, shared)]), *blank]


def _own_twins(db: Database, shared: Memory) -> list[Memory]:
    clause = """WHERE text_key = ? AND +status IN ('active', 'forgotten') AND kind NOT IN ('note', 'primer')
                AND author != 'repository' ORDER BY +status"""
    return select_memories(db, clause, (text_key(shared.text),))


def overruling(db: Database, shared: Memory, status: Status) -> Edit:
    """A private marker that withholds a shared memory from this user. The team's file stays as it is."""
    marker = get_memory(db, _marker_id(shared))
    return Edit(marker, replace(shared, id=_marker_id(shared), status=status))


def marker_of(db: Database, shared: Memory) -> Memory | None:
    marker = get_memory(db, _marker_id(shared))
    return marker if marker and marker.author == "repository" else None


def as_overruled(db: Database, memory: Memory) -> Memory:
    """A shared memory with the status that this user has given it."""
    marker = marker_of(db, memory) if memory.author == "repository" else None
    return replace(memory, status=marker.status) if marker else memory


def sharing(project: Project, memory: Memory) -> Change:
    """Gives a private memory a file of its own. It stays the user's, in the file's words, on every branch."""
    if is_global(memory):
        raise DreamhooksError(
            f"Memory {memory.id} is yours for every repository.",
            "Add `--to rules`, or `remember` its text here and share that.",
        )
    if not has_agent_dir(project):
        raise DreamhooksError("This project has no .agent/ folder.", "`dreamhooks init` creates it.")
    is_shared = memory.author == "repository" or _has_file(project, memory)
    if is_shared or memory.status != "active" or memory.kind in ("note", "primer"):
        state = "shared" if is_shared else f"a {memory.kind}" if memory.status == "active" else memory.status
        raise DreamhooksError(
            f"Memory {memory.id} is {state}, so it stays as it is.",
            "`dreamhooks list` shows the ones that can be shared.",
        )
    public = public_copy(project, memory)
    path = memory_path(public)
    full = agent_path(project, path)
    before = read_bytes(full)
    if before and not _has_file(project, replace(public, home=path)):
        raise DreamhooksError(
            f"Memory {memory.id} was shared as {path}, which has other words now.",
            "Edit that file, or delete it and share again.",
        )
    files = () if before else (FileEdit.between(full, before, render_memory(public).encode()),)
    edit = Edit(memory, _as_shared(memory, public.text, path))
    return Change("shared", reason=f"to {path}", edits=(edit,), files=files, subject=public.text)


def renewed_sharing(db: Database, change: Change) -> Change:
    """A proposal to share, for the memory as it is now: a later pin or guard stays. Others are unchanged."""
    if change.verb != "shared" or len(change.edits) != 1 or not (proposed := change.edits[0].before):
        return change
    now = get_memory(db, proposed.id)
    if not now or (now.text, now.status) != (proposed.text, "active"):
        return change
    return replace(change, edits=(Edit(now, _as_shared(now, change.subject, change.edits[0].memory.home)),))


def key_in_format_1(change: Change) -> str:
    """The key under which 0.1.0, where sharing retired the memory, stored the rejection of that proposal."""
    return replace(change, edits=tuple(Edit(edit.before, None) for edit in change.edits)).key


def own_rewording(project: Project, memory: Memory, reworded: Memory) -> Change:
    """The edit of a private memory. If it is shared, its file follows."""
    if memory.status != "active" or not _has_file(project, memory):
        return Change("edited", edits=(Edit(memory, reworded),))
    edit = Edit(memory, replace(reworded, text=public_copy(project, reworded).text))
    return Change("edited", edits=(edit,), files=(rewording(project, memory, reworded),))


def with_old_copies_withheld(db: Database, change: Change) -> Change:
    """The change with a marker for each shared memory of the user's that it rewords or retires.

    Its file, here or on another branch, would otherwise hand the old words back as the team's.
    """
    markers = {}
    for old, new in ((edit.before, edit.after) for edit in change.edits):
        if not (old and new and old.status == "active" and old.home.startswith(MEMORIES)):
            continue
        if new.status not in ("active", "forgotten") or text_key(new.text) != text_key(old.text):
            copy = Memory(old.id, old.text, old.kind, "repository", old.created_at, home=old.home)
            markers[_marker_id(copy)] = overruling(db, copy, "archived")
    return replace(change, edits=(*change.edits, *markers.values()))


def guard_in_file(project: Project, memory: Memory) -> tuple[FileEdit, ...]:
    """The edit that gives the file of a memory that the user shared its present guard, if it needs one."""
    if not _has_file(project, memory):
        return ()
    edit = rewording(project, memory, memory, ("guard:",))
    return (edit,) if edit.splices else ()


def rewording(
    project: Project, memory: Memory, reworded: Memory, fields: tuple[str, ...] = ("anchors:", "guard:")
) -> FileEdit:
    """The edit that gives a shared memory's file another text with those fields, and keeps the rest of the front
    matter.
    """
    path = agent_path(project, memory.home)
    before = read_bytes(path) or b""
    saved = decode(before, path)
    public = public_copy(project, reworded)
    head = saved.text.split("\n")[: front_matter(saved.text)[1]]
    head = [line for line in head if not line.lower().startswith(fields)] or [
        "---",
        f"kind: {memory.kind}",
        "---",
    ]
    head[-1:-1] = [
        line for line in render_memory(public.with_same_meaning("")).split("\n") if line.startswith(fields)
    ]
    after = "\n".join([*head, public.text, ""]).replace("\n", saved.newline)
    return FileEdit.between(path, before, after.encode())


def _as_shared(memory: Memory, public_text: str, path: str) -> Memory:
    return replace(memory.with_same_meaning(public_text), trust="approved", home=path)


def _has_file(project: Project, memory: Memory) -> bool:
    """Whether this checkout has the file that the memory was shared as, with the same words."""
    if not memory.home.startswith(MEMORIES):
        return False
    shared = Shared()
    with shared.noting_problems():
        read_memory_file(shared, project, memory.home)
    return any(text_key(each.text) == text_key(memory.text) for each in shared.memories)


def _marker_id(shared: Memory) -> str:
    return memory_id("overruled", text_key(shared.text))


def public_copy(project: Project, memory: Memory) -> Memory:
    text = without_user_folders(with_portable_paths(project, redact(memory.text)))
    patterns = (each for check in memory.checks_at(GUARD) for _, values in check.test for each in values)
    if is_private(text.replace(MARK, "")) or any(map(is_private, patterns)):
        raise DreamhooksError(
            f"Memory {memory.id} holds an e-mail address, a personal path or a secret.",
            f"Reword it first: `dreamhooks edit {memory.id} TEXT`.",
        )
    return replace(
        memory.with_same_meaning(text),
        topic="" if is_private(memory.topic) else memory.topic,
        anchors=tuple(anchor for anchor in memory.anchors if not is_private(" ".join(anchor))),
    )
