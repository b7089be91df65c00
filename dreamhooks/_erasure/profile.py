"""Erases the profile or a part of it, with the copies in every project's history, reports and cached brief."""

import glob
import json
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from dreamhooks._core.change import Change
from dreamhooks._core.errors import StoreError
from dreamhooks._core.files import remove_file
from dreamhooks._core.memory import Memory
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project
from dreamhooks._dreamer.report import make_report, report_path
from dreamhooks._dreamer.report_markdown import save_report
from dreamhooks._store.backups import discard_backups, purge_copies
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.location import USER_WIDE, StoredProject, store_path, user_store_path
from dreamhooks._store.memories import delete_memory
from dreamhooks._store.profile import (
    OBSERVED,
    PROFILE_HOME,
    PROFILE_TASK,
    changing_profile,
    is_profile,
    mark_erased_entries,
    profile_entries,
)
from dreamhooks._store.schema import open_store


@dataclass
class Erasure:
    entries: list[Memory]
    problems: list[str] = field(default_factory=list)  # where copies may remain


def stored_projects() -> list[Project]:
    folders = filter(os.path.isdir, _in_data_dir("projects", "*"))
    return [StoredProject(key) for key in map(os.path.basename, folders) if key != USER_WIDE.key]


def erase_profile(ids: Collection[str] | None) -> Erasure:
    """Erases those entries and whatever went into them, or with None everything, and returns what went."""
    with changing_profile() as user:
        entries = profile_entries(user)
        erasure = Erasure(entries if ids is None else _with_sources(entries, ids))
        mark_erased_entries(erasure.entries)
        for entry in erasure.entries:
            delete_memory(user, entry.id)
    erased = None if ids is None else {entry.id for entry in erasure.entries}
    copies: list[Memory] = []
    for project in stored_projects():
        remove_file(project.state_path("cache", "brief"))
        discard_backups(project.state_path("store.db"))
        try:
            copies += _scrub(project, erased) if os.path.exists(project.state_path("store.db")) else []
        except StoreError as error:
            erasure.problems.append(error.problem)
    mark_erased_entries(copies if ids is None else ())  # those of undone runs too
    with open_store(USER_WIDE, write=True) as user:
        purge_copies(user, store_path(USER_WIDE))
    discard_backups(user_store_path())
    damaged = [*_in_data_dir("*.damaged-*"), *_in_data_dir("projects", "*", "*.damaged-*")]
    erasure.problems += [f"{path} is a damaged store that only you can delete." for path in damaged]
    return erasure


def _with_sources(entries: list[Memory], ids: Collection[str]) -> list[Memory]:
    chosen = set(ids)
    while more := {entry.id for entry in entries if entry.replaced_by in chosen} - chosen:
        chosen |= more
    return [entry for entry in entries if entry.id in chosen]


def _scrub(project: Project, ids: set[str] | None) -> list[Memory]:
    copies: list[Memory] = []
    with open_store(project, write=True) as db:
        with transaction(db):
            reports = {}
            for number, run, change in list(_rows(db, "changes", ids)):
                db.execute("DELETE FROM revisions WHERE change = ?", (number,))
                db.execute("DELETE FROM changes WHERE id = ?", (number,))
                copies += (edit.memory for edit in change.edits if is_profile(edit.memory))
                reports[run] = report_path(project, run)
            for number, _, _ in list(_rows(db, "proposals", ids)):
                db.execute("DELETE FROM proposals WHERE number = ?", (number,))
            db.execute("DELETE FROM batched_requests WHERE instr(answer, '\"observations\"')")
            for run, path in reports.items():
                if os.path.exists(path):
                    save_report(project, make_report(db, project, run), durable=True)
        _empty_log(db)
    return copies


def _rows(db: Database, table: str, ids: set[str] | None) -> Iterator[tuple[int, int, Change]]:
    """The ledger's rows that concern the profile.

    A refuted change has lost its edits, so it cannot be told whose it was, and always goes.
    """
    query = f"SELECT rowid, run, task, body FROM {table} WHERE task = ? OR instr(body, ?) OR instr(body, ?)"
    for number, run, task, body in db.execute(query, (PROFILE_TASK, PROFILE_HOME, f'"verb": "{OBSERVED}"')):
        change = Change.from_dict(json.loads(body))
        named = {edit.memory.id for edit in change.edits if is_profile(edit.memory)}
        is_remnant = not change.edits and (task == PROFILE_TASK or change.verb == OBSERVED)
        if is_remnant or (named if ids is None else named & ids):
            yield number, run, change


def _empty_log(db: Database) -> None:
    """Empties the write-ahead log.

    Deleted rows are overwritten in the database, but their old pages stay in its write-ahead log.
    """
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _in_data_dir(*pattern: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(data_dir()), *pattern)))
