"""Erases a session or an entry of the record from every file that we wrote, in every project."""

import glob
import mmap
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dreamhooks._core.errors import StoreError
from dreamhooks._core.files import read_small, remove_file
from dreamhooks._core.memory import Memory
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project
from dreamhooks._dreamer.erasure_watch import erasing
from dreamhooks._dreamer.report import make_report, report_path
from dreamhooks._dreamer.report_markdown import save_report
from dreamhooks._erasure.profile import stored_projects
from dreamhooks._erasure.scrubbing import Scrubbed, Scrubber, has_traces, scrub_profile
from dreamhooks._erasure.targets import session_target, transcript_turns
from dreamhooks._store.backups import back_up, copies_of, purge_copies
from dreamhooks._store.conversations import sessions_holding
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.deliveries import erase_deliveries, erase_reasons
from dreamhooks._store.erased import is_erased, mark_erased, turn_name
from dreamhooks._store.event_log import erase_marks
from dreamhooks._store.ledger import list_runs
from dreamhooks._store.location import USER_WIDE, store_path, user_store_path
from dreamhooks._store.profile import changing_profile, open_user_wide
from dreamhooks._store.schema import open_store
from dreamhooks._store.traces import Target, Wording, strings_in
from dreamhooks._store.user import open_user_store

_MOST_SEARCHED_BYTES = 20_000_000  # of one file


@dataclass
class Erased:
    target: Target
    stores: list[Scrubbed] = field(default_factory=list)  # one for each project that had a trace
    profile_entries: int = 0
    relatives: list[str] = field(default_factory=list)  # sessions that hold some of the same turns
    files: set[str] = field(default_factory=set)  # the user's own, which still hold the words
    problems: list[str] = field(default_factory=list)

    def took(self, memory: Memory) -> bool:
        return any(memory.id == each.id for store in self.stores for each in store.erased)


def forget_session(project: Project, session: str) -> Erased:
    return forget_target(project, session_target(session))


def forget_target(project: Project, target: Target) -> Erased:
    """Erases the target, and returns what went.

    Its hash is noted first, so that nothing reads it again even if the rest fails. It can be repeated.
    """
    with erasing() as stop_runs:
        # Tasks read commits and decision records from the checkout, so the store need not show those.
        is_due_here = target.kind != "session" or is_erased(target.name)
        mark_erased(target.name)
        erasure = _Erasure(target, stop_runs)
        erasure.keep_out_of(project)
        for each in (project, *(other for other in stored_projects() if other.key != project.key)):
            try:
                erasure.scrub(each, is_due=is_due_here and each is project)
            except StoreError as error:
                if each is project or _holds(store_path(each), target.source):
                    erasure.result.problems.append(str(error))
        erasure.scrub_user_files()
    return erasure.result


class _Erasure:
    def __init__(self, target: Target, stop_runs: Callable[[], None]) -> None:
        self._target, self._stop_runs = target, stop_runs
        self._texts = list(target.texts)
        self.result = Erased(target)

    def keep_out_of(self, project: Project) -> None:
        """Keeps the target out of a store for good, and finds the sessions that share turns with it."""
        target = self._target
        with open_store(project) as db:
            turns = transcript_turns(db, project, target)
            mark_erased(*map(turn_name, turns))
            query = "SELECT id FROM sessions WHERE ?2 AND id = (SELECT lineage FROM sessions WHERE id = ?1)"
            origin = [name for (name,) in db.execute(query, (target.source, target.kind == "session"))]
            self.result.relatives = sorted({*origin, *sessions_holding(db, turns)} - {target.source})
        self._texts += (turn.text for turn in turns)

    def scrub(self, project: Project, *, is_due: bool) -> None:
        target, store = self._target, store_path(project)
        if target.kind == "session":
            erase_deliveries(project, target.source)
            erase_marks(project, target.source)
        with open_store(project) as db:
            if not (is_due or has_traces(db, target) or self._is_copied(store)):
                return
        self._stop_runs()
        with open_store(project, write=True) as db:
            scrubber = Scrubber(db, target, self._texts)
            with transaction(db):
                scrubber.scrub()
                # Before the commit, since nothing could recognise these files after it.
                reports = _remove_reports(db, project, scrubber)
                _remove_other_files(project, scrubber)
            self._texts = list(dict.fromkeys(scrubber.texts))
            self.result.stores.append(scrubber.result)
            self.result.files.update(_users_files(project, scrubber))
            self._purge(db, store)
            for run in reports:
                save_report(project, make_report(db, project, run), durable=True)

    def scrub_user_files(self) -> None:
        """Scrubs the profile, the logs and the copies that killed dry runs left."""
        from platformdirs import user_cache_dir

        with open_user_wide() as user:
            is_cited = has_traces(user, self._target)
        if any(_holds(path, self._target.source) for path in copies_of(user_store_path())):
            with open_user_store(write=True) as user:  # where 0.1.0 kept the profile
                self._purge(user, user_store_path())
        if is_cited or self._is_copied(store_path(USER_WIDE)):
            self._stop_runs()
            with changing_profile() as user:
                self.result.profile_entries = len(scrub_profile(user, self._target, self._texts))
                Scrubber(user, self._target, self._texts).scrub()
            with open_store(USER_WIDE, write=True) as user:
                self._purge(user, store_path(USER_WIDE))
            for project in stored_projects():  # their briefs show the profile
                shutil.rmtree(project.state_path("cache"), ignore_errors=True)
        if self.result.stores:
            wording = Wording()
            wording.add(self._texts)
            for log in (*_files_in(data_dir(), "*.log*"), *_files_in(data_dir(), "timer", "*.log")):
                if wording.shares_word(read_small(log, _MOST_SEARCHED_BYTES)):
                    remove_file(log)
            for copy in _files_in(user_cache_dir("dreamhooks", appauthor=False), "dry-run-*", "*"):
                remove_file(copy)

    def _is_copied(self, store: str) -> bool:
        """Whether a copy of the store holds the target.

        A repair can leave it in a copy of a store that no longer has it.
        """
        source = self._target.source
        return self._target.kind != "decision" and any(_holds(path, source) for path in copies_of(store))

    def _purge(self, db: Database, store: str) -> None:
        if not purge_copies(db, store):
            self.result.problems.append(
                f"{store}-wal keeps the words until the program that is reading it ends."
            )
        back_up(db, store)


def _remove_reports(db: Database, project: Project, scrubber: Scrubber) -> list[int]:
    """Returns the runs whose reports are to be written again. One that the store no longer knows just goes."""
    runs = {report_path(project, run.id): run.id for run in list_runs(db)}
    outdated = [
        path
        for path in _files_in(project.state_path("reports"), "*")
        if path not in runs
        or runs[path] in scrubber.result.runs
        or scrubber.wording.shares_word(read_small(path, _MOST_SEARCHED_BYTES))
    ]
    for path in outdated:
        remove_file(path)
    return [runs[path] for path in outdated if path in runs]


def _remove_other_files(project: Project, scrubber: Scrubber) -> None:
    """Removes whatever else in the private folder repeats the words, so that a new kind of file needs no code here."""
    erase_reasons(project, scrubber.wording.shares_word)
    for path in _files_in(project.state_path(), "**", "*"):
        top = os.path.relpath(path, project.state_path()).split(os.sep)[0]
        if (
            top.startswith("store.db")
            or top in ("cache", "origin", "inbox", "deliveries")
            or top.endswith(".lock")
        ):
            continue
        is_prose = top in ("notices", "notes")
        repeats = scrubber.wording.shares_word if is_prose else scrubber.wording.shares_phrase
        if os.path.basename(path).endswith(".tmp") or repeats(read_small(path, _MOST_SEARCHED_BYTES)):
            remove_file(path)


def _users_files(project: Project, scrubber: Scrubber) -> Iterator[str]:
    """The user's files that we wrote the words into.

    They may be committed or edited, so they are the user's to mend.
    """
    wording = scrubber.wording
    for path in scrubber.result.files:
        if wording.shares_word(read_small(path, _MOST_SEARCHED_BYTES)):
            yield path
    for path in _files_in(project.root, ".agent", "**", "*") if os.path.isabs(project.root) else ():
        text = read_small(path, _MOST_SEARCHED_BYTES)
        pieces = (piece for line in text.split("\n") for piece in strings_in(line))
        if any(map(wording.shares_phrase, pieces)):
            yield path


def _files_in(folder: str, *pattern: str) -> list[str]:
    found = glob.glob(os.path.join(glob.escape(folder), *pattern), recursive=True, include_hidden=True)
    return sorted(filter(os.path.isfile, found))


def _holds(path: str, name: str) -> bool:
    with (
        suppress(OSError, ValueError),  # an empty file cannot be mapped
        open(path, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(name.encode("utf-8", "replace")) >= 0
    return False
