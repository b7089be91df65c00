"""Moves every store to another machine, and a repository's memories to another clone of it.

An export of everything is a row of ordinary exports, each behind a line that says whose it is, and followed by
the lines of `moving_sessions`.
"""

import json
import os
import shutil
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.memory import Memory, digest
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.switch import first_commit, off_repositories, switch_off
from dreamhooks._core.text_files import read_bytes
from dreamhooks._exchange import moving_sessions
from dreamhooks._exchange.export_format import FORMAT, export_lines
from dreamhooks._exchange.importers.importer import Source
from dreamhooks._exchange.importers.own_export import read_export
from dreamhooks._exchange.importing import Plan, apply_import, plan_restoring
from dreamhooks._exchange.moving_sessions import Carried
from dreamhooks._store.database import Database
from dreamhooks._store.deliverable import GLOBAL_HOME
from dreamhooks._store.location import USER_WIDE, StoredProject
from dreamhooks._store.memories import count_by_status
from dreamhooks._store.origin import WAITING, Origin, all_origins, other_clones, write_origin
from dreamhooks._store.profile import is_profile, open_user_wide
from dreamhooks._store.schema import open_store
from dreamhooks._store.user import known_projects

# Version 2, so that 0.1.0 refuses the file instead of pouring all projects into one.
_OPENING = json.dumps({"format": FORMAT, "version": 2})[:-1] + ', "root":'
_MOST_BYTES = 1_000_000_000
_MOST_FOLDERS, _DEEPEST = 20_000, 4
_NOT_SEARCHED = ("node_modules", "Library", "AppData")


class Part(NamedTuple):
    root: str  # on the other machine; "" for the user's own store
    first_commit: str
    is_off: bool
    text: str
    carried: list[Carried]


class Arrival(NamedTuple):
    source: str  # the folder that it came from; "" for the user's own store
    target: str | None  # None while it waits for its repository
    plan: Plan
    run: int | None
    sessions: int


def export_everything() -> tuple[list[str], int, int]:
    """The lines, and how many memories and sessions they hold."""
    lines, count, sessions = [], 0, 0
    for origin in (None, *_known_origins()):
        with open_store(origin.project) if origin else open_user_wide() as db:
            db.execute("BEGIN")  # one snapshot, whatever a dream commits meanwhile
            root, commit = (origin.root, origin.first_commit) if origin else ("", "")
            whose = {"first_commit": commit, "off": bool(origin and origin.project.is_off)}
            lines += [
                f"{_OPENING} {json.dumps(root)}, {json.dumps(whose)[1:]}",
                *export_lines(db, Project(root).name),
            ]
            count += sum(count_by_status(db).values())
            carried = _carried(db, origin) if origin else [moving_sessions.marks()]
            lines += map(moving_sessions.as_line, carried)
            sessions += len(carried) - 1
    return lines, count, sessions


def _known_origins() -> list[Origin]:
    """Those of the stores, and of the repositories that were switched off before they had one."""
    stored = all_origins()
    off = [Origin(name, root or name, commit) for name, root, commit in off_repositories()]
    markers = {each.project.off_marker for each in stored}
    return stored + [each for each in off if each.project.off_marker not in markers]


def _carried(db: Database, origin: Origin) -> list[Carried]:
    """The store's routes, then its sessions."""
    there = find_project(origin.root) if os.path.isdir(origin.root) else origin.project
    project = there if there.key == origin.project.key else origin.project
    return [moving_sessions.routes_of(db, project), *moving_sessions.sessions_of(db, project)]


def holds_everything(path: str) -> bool:
    return os.path.isfile(path) and _OPENING in read_small(path, len(_OPENING) + 3)


def import_everything(here: Project, path: str, *, dry_run: bool) -> Iterator[Arrival]:
    """Each store's arrival. It is a run of its own, and that of the user's store is recorded `here`."""
    parts = _parts(path)
    found = _repositories(here)
    sources = Counter(part.first_commit for part in parts)
    for part in parts:
        is_alone = sources[part.first_commit] == 1
        known = _repository_of(part, found.get(part.first_commit, []), is_alone) if part.root else here
        project = known or StoredProject(WAITING + digest(part.root, part.first_commit))
        plan = _plan(project if part.root else USER_WIDE, path, part)
        if not (dry_run or known) and (plan.edits or part.carried[1:]):
            write_origin(project, part.first_commit, part.root)
        if part.is_off and not dry_run:
            _keep_off(known, project, part)
        yield _arrival(project, part, plan, known.root if known else None, dry_run)


def import_from_clones(here: Project, *, dry_run: bool) -> Iterator[Arrival]:
    if not (clones := other_clones(here)):
        raise DreamhooksError(
            "No other clone of this repository has memories here.",
            "`export` them where they are, and `import` the file.",
        )
    for origin in clones:
        with open_store(origin.project) as db:
            text = "\n".join(export_lines(db, Project(origin.root).name))
            # A clone that is still in use keeps its sessions.
            carried: list[Carried] = (
                _carried(db, origin) if origin.is_waiting else [moving_sessions.routes_of(db, origin.project)]
            )
        part = Part(origin.root, origin.first_commit, False, text, carried)
        yield _arrival(here, part, _plan(here, origin.root, part), here.root, dry_run)
        if origin.is_waiting and not dry_run:
            shutil.rmtree(origin.folder)


def _parts(path: str) -> list[Part]:
    parts = []
    text, lines_before = (read_bytes(path, _MOST_BYTES) or b"").decode("utf-8-sig", "replace"), 0
    for piece in f"\n{text}".split(f"\n{_OPENING}")[1:]:
        heading, _, body = piece.partition("\n")
        body, *rest = body.split(f"\n{moving_sessions.OPENING}")
        number, carried = lines_before + 1, []
        try:
            whose = json.loads(_OPENING + heading)
            root, commit = whose["root"], whose["first_commit"]
            if not (root + commit).isprintable():
                raise ValueError
            number += body.count("\n") + 1
            for line in rest:
                number += 1
                carried.append(moving_sessions.from_line(moving_sessions.OPENING + line))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise DreamhooksError(
                f"Line {number} of {path} is damaged, so nothing was imported.", "Export it again."
            ) from None
        parts.append(Part(root, commit, whose.get("off") is True, "\n" * (lines_before + 1) + body, carried))
        lines_before += piece.count("\n") + 1
    return parts


def _plan(project: Project, path: str, part: Part) -> Plan:
    source = Source(path, Project(part.root), part.text)
    items = list(read_export(source, user_wide=not part.root))
    if not part.root:  # a forgotten memory's marker has no home
        items = [
            replace(m, home=GLOBAL_HOME) if isinstance(m, Memory) and not is_profile(m) else m for m in items
        ]
    with open_store(project) as db:
        return replace(
            plan_restoring(db, project, items), source=part.root or "an export", problems=source.problems
        )


def _arrival(project: Project, part: Part, plan: Plan, target: str | None, dry_run: bool) -> Arrival:
    with open_store(project) as db:
        sessions = moving_sessions.new_sessions(db, part.carried)
    if (plan.edits or sessions) and (left := moving_sessions.settings_left(project, part.carried)):
        plan.problems.append(f"Settings do not move. Before a dream, set these again: {', '.join(left)}.")
    run = None
    if not dry_run:
        if plan.edits or sessions or not part.root:
            moving_sessions.take_limits(project, part.carried)
        if plan.edits or plan.rejections:
            run = apply_import(project, plan, by_user=True).run
        if sessions:
            moving_sessions.take_sessions(project, sessions)
    return Arrival(part.root, target, plan, run, len(sessions))


def _keep_off(known: Project | None, waiting: Project, part: Part) -> None:
    if known:
        switch_off(known)
    else:  # as after a move, the first clone with that commit takes the marker over
        replace_file(waiting.off_marker, f"{part.first_commit}\n".encode())


def _repository_of(part: Part, clones: list[Project], is_alone: bool) -> Project | None:
    """The one that is surely meant: at the same path, else the only clone of that name, else the only clone."""
    if os.path.isdir(part.root):
        there = find_project(part.root)
        if there.main_root == part.root and first_commit(there) == part.first_commit:
            return there
    namesakes = [each for each in clones if each.name == os.path.basename(part.root.replace("\\", "/"))]
    meant = namesakes or clones * is_alone
    return meant[0] if len(meant) == 1 and part.first_commit else None


def _repositories(here: Project) -> dict[str, list[Project]]:
    """By first commit: the known projects, and the repositories around this one and in the home folder."""
    found = {each.key: each for each in (*known_projects(), here)}
    for start in (os.path.dirname(here.main_root) if here.git_dir else here.root, os.path.expanduser("~")):
        for folder in islice(_folders_below(start), _MOST_FOLDERS):
            if os.path.lexists(os.path.join(folder, ".git")):
                found.setdefault((project := find_project(folder)).key, project)
    by_commit: dict[str, list[Project]] = {}
    for project in found.values():
        by_commit.setdefault(first_commit(project), []).append(project)
    return by_commit


def _folders_below(start: str) -> Iterator[str]:
    """The nearest first, without hidden folders and links."""
    waiting = deque([(start, 0)])
    while waiting:
        folder, depth = waiting.popleft()
        yield folder
        with suppress(OSError):
            inside = os.scandir(folder) if depth < _DEEPEST else ()
            named = (each for each in inside if each.name[0] != "." and each.name not in _NOT_SEARCHED)
            waiting.extend((each.path, depth + 1) for each in named if each.is_dir(follow_symlinks=False))
