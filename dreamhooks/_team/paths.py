"""Where things are in `.agent/`. A clone controls that folder, so no link in it is followed."""

import os

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import signature
from dreamhooks._core.paths import is_within
from dreamhooks._core.project import Project

AGENT = ".agent"
LOG = ".agent/episodic/AGENT_LEARNINGS.jsonl"
ANCHORS = ".agent/episodic/ANCHORS.jsonl"
LESSONS = ".agent/semantic/LESSONS.md"
MEMORIES = ".agent/memories"
PREFERENCES = ".agent/personal/PREFERENCES.md"
MAX_MEMORY_FILES = 20_000
CROWD = 500  # so many files are too many for a hook to look at each

_OUR_FOLDERS = {"episodic", "semantic", "memories", "personal", "working", ".dreamd"}


def has_agent_dir(project: Project) -> bool:
    """Whether the checkout has an `.agent/` of ours.

    Other tools keep rules and workflows in a folder of that name, which is no invitation to write.
    """
    try:
        names = os.listdir(os.path.join(project.root, AGENT))
    except OSError:
        return False
    return not names or not _OUR_FOLDERS.isdisjoint(names)


def agent_path(project: Project, relative: str) -> str:
    """The absolute path. `.agent` itself may be a link, to a folder of the checkout."""
    root = os.path.realpath(project.root)
    folder = os.path.realpath(os.path.join(root, AGENT))
    path = os.path.join(folder, *relative.split("/")[1:])
    in_checkout = is_within(folder, root) and ".git" not in folder[len(root) :].lower().split(os.sep)
    if not in_checkout or folder == root or _is_behind_link(path):
        raise DreamhooksError(
            f"{relative} is behind a symbolic link, which dreamhooks does not follow.",
            "Replace the link with a real file or folder.",
        )
    return path


def leads_elsewhere(path: str) -> bool:
    """Whether a path that `agent_path` once gave has come to be behind a link since."""
    return AGENT in path.split(os.sep) and _is_behind_link(path)


def _is_behind_link(path: str) -> bool:
    """Whether the path goes through a link. On Windows, resolving a path also changes its letter case."""
    return os.path.islink(path) or os.path.normcase(os.path.realpath(path)) != os.path.normcase(path)


def memory_files(project: Project) -> list[str]:
    """The memory files, relative to the checkout. A hook may have to look at each, so their number is bounded."""
    try:
        names = os.listdir(agent_path(project, MEMORIES))
    except OSError:
        return []
    paths = sorted(
        f"{MEMORIES}/{name}"
        for name in names
        if name.lower().endswith(".md") and not name.startswith(".") and name.lower() != "readme.md"
    )
    if len(paths) > MAX_MEMORY_FILES:
        raise DreamhooksError(
            f"{MEMORIES} holds more than the limit of {MAX_MEMORY_FILES:,} files, so none is read.",
            "Move some into a subfolder.",
        )
    return paths


def shared_files(project: Project) -> list[str]:
    """The files that `shared_memories` reads, present or not."""
    try:
        return [LOG, ANCHORS, LESSONS, *memory_files(project)]
    except DreamhooksError:
        return [LOG, ANCHORS, LESSONS]


def shared_signature(project: Project) -> tuple[object, ...]:
    """Changes whenever `shared_memories` could. Empty without the folder."""
    if not has_agent_dir(project):
        return ()
    return tuple((path, signature(f"{project.root}/{path}")) for path in shared_files(project))


def quick_signature(project: Project) -> dict[str, tuple[int, ...]]:
    """The signatures of the files, by path. A crowded MEMORIES stands for its files, so an edit in place is missed."""
    if not has_agent_dir(project):
        return {}
    try:
        with os.scandir(f"{project.root}/{MEMORIES}") as entries:
            paths = [f"{MEMORIES}/{entry.name}" for _, entry in zip(range(CROWD), entries, strict=False)]
    except OSError:
        paths = []
    paths = [LOG, ANCHORS, LESSONS, *(paths if len(paths) < CROWD else [MEMORIES])]
    return {path: signature(f"{project.root}/{path}") for path in paths}


def source_of(home: str) -> str:
    """What dreamd calls a memory from that file."""
    return {LOG: "episodic", LESSONS: "semantic"}.get(home, "shared")
