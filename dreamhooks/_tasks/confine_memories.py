"""Confines a lesson to a package of a monorepo where its evidence plainly does, and frees it when that ends."""

import os
import re
from collections.abc import Iterator

from dreamhooks._core.change import Change, Edit
from dreamhooks._core.check import PLACE
from dreamhooks._core.git import run_git
from dreamhooks._core.memory import Memory, digest
from dreamhooks._core.paths import is_within
from dreamhooks._core.project import find_project
from dreamhooks._store.transcripts import known_transcripts
from dreamhooks._tasks.memories.maintained import maintained_memories
from dreamhooks._tasks.task import Job, Task, View

_MANIFESTS = (
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
)
_OPENING_PLACE = re.compile(r"[Ii]n `?(?:\./)?([\w@./-]+?)/?`?[,:] ")
_SCOPED_BY_EVIDENCE = "author IN ('model', 'rules') AND trust != 'approved' AND NOT pinned"
_FINDINGS = ("fact", "gotcha")  # the other kinds may be ways of working, wherever they were learned


def plan(view: View) -> Iterator[Job]:
    yield from _widenings(view)
    lessons = maintained_memories(view.db, _SCOPED_BY_EVIDENCE)
    if not lessons or (packages := _packages(view.project.root)) is None:
        return
    started_in = {file.session: file.cwd for file in known_transcripts(view.db).values()}
    for memory in lessons:
        package = _named(memory, packages) or _worked_in(memory, packages, started_in)
        paths = (f"{package}/**",) if package else ()
        if paths != memory.paths:
            reason = (
                f"all its evidence is about {package}"
                if package
                else "its evidence is no longer of one package"
            )
            edits = (Edit(memory, memory.confined_to(paths)),)
            change = Change("confined" if package else "widened", reason=reason, edits=edits)
            yield Job.decided(digest(memory.id, memory.text, len(memory.evidence), paths), change)


def _widenings(view: View) -> Iterator[Job]:
    """Proposes to free a memory that the user confined and has since said again, with no sign of its place.

    The later lesson was merged into it, and would otherwise never reach the rest of the repository.
    """
    confined = maintained_memories(view.db, f"instr(checks, '[\"{PLACE}\"') AND NOT ({_SCOPED_BY_EVIDENCE})")
    started_in = {file.session: file.cwd for file in known_transcripts(view.db).values()} if confined else {}
    for memory in confined:
        since = max([memory.created_at, *(item.at for item in memory.evidence if not item.position)])
        folders = [folder for glob in memory.paths if (folder := re.split(r"/?[*?\[]", glob)[0])]
        for item in memory.evidence:
            start = started_in.get(item.source, "")
            if not (memory.paths and start and item.voice == "user" and item.at > since):
                continue
            root, start = find_project(start).root, os.path.realpath(start)
            if not any(each in item.quote or is_within(start, os.path.join(root, each)) for each in folders):
                reason = f"you said it again, and not for {', '.join(memory.paths)} alone"
                edits = (Edit(memory, memory.confined_to(())),)
                change = Change("widened", reason=reason, edits=edits, needs_approval=True)
                yield Job.decided(digest(memory.id, memory.paths), change)
                break


def _packages(root: str) -> set[str] | None:
    """The folders with a manifest, if there are several. None if git cannot say."""
    listed = run_git(root, "ls-files", "-z", "--", *(f"*/{name}" for name in _MANIFESTS))
    folders = {os.path.dirname(path) for path in (listed or "").split("\0") if path}
    return None if listed is None else folders if len(folders) > 1 else set()


def _named(memory: Memory, packages: set[str]) -> str:
    """The package with which the lesson and each of its quotes begin, as in "In packages/api, use zod"."""
    texts = [memory.text, *(item.quote for item in memory.evidence if item.voice != "code")]
    place, *others = {match[1] if (match := _OPENING_PLACE.match(text)) else "" for text in texts}
    names_another = place and any(each in memory.text.replace(place, "") for each in packages)
    return place if place in packages and not (others or names_another) else ""


def _worked_in(memory: Memory, packages: set[str], started_in: dict[str, str]) -> str:
    """The package that holds all the files of a finding, if each session that found it started there."""
    folders = {started_in.get(item.source, "") for item in memory.evidence if item.voice != "code"}
    if memory.kind not in _FINDINGS or not (memory.anchors and folders and all(folders)):
        return ""
    for package in sorted(packages, key=len, reverse=True):
        if all(anchor.path.startswith(f"{package}/") for anchor in memory.anchors) and all(
            is_within(os.path.realpath(folder), os.path.join(find_project(folder).root, package))
            for folder in folders
        ):
            return package
    return ""


TASK = Task(
    "confine-memories",
    "Confines lessons to the package of a monorepo that their evidence is about, with no model.",
    order=45,
    schedule=None,
    plan=plan,
)
