"""Brings the new part of each of this project's transcripts into the store, and cuts it into windows."""

import hashlib
import os
import stat
import time
from collections import Counter
from dataclasses import replace

from dreamhooks._core.paths import is_within
from dreamhooks._core.plurals import counted
from dreamhooks._core.switch import disabling_file
from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._core.turn import Turn
from dreamhooks._dreamer.context import RunContext
from dreamhooks._dreamer.keeping_out import Doorkeeper, keep_out_if_changed_since
from dreamhooks._dreamer.transcript_owner import is_excluded, ownership
from dreamhooks._sources.transcripts.lines import Position, session_of
from dreamhooks._sources.transcripts.sweep import Places, client_transcripts
from dreamhooks._sources.transcripts.transcript import Reading, first_cwd, read_transcript
from dreamhooks._sources.transcripts.windows import cut_windows, render_turns
from dreamhooks._store.conversations import (
    add_turns,
    add_window,
    end_sessions,
    flag_sessions,
    list_sessions,
    reopen_unread_turns,
)
from dreamhooks._store.database import transaction
from dreamhooks._store.inbox import Inbox, kept_out_sessions
from dreamhooks._store.outlines import StoredOutline, get_outline, put_outline
from dreamhooks._store.record import withdraw_session
from dreamhooks._store.transcripts import (
    TranscriptFile,
    drop_transcript,
    known_transcripts,
    put_transcript,
)

INTAKE = "read"  # its name in the ledger, among the tasks
_SAMPLE_BYTES = 16_384


class Intake:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._db = context.db
        self._include_headless = (
            context.request.include_headless or context.settings["transcripts.include_headless"]
        )
        self._places = Places(context.project, context.settings["transcripts.exclude"])
        self._doorkeeper = Doorkeeper(context.project)
        self._known = known_transcripts(context.db)
        self._stored = {session.id for session in list_sessions(context.db)}
        self._counts: Counter[str] = Counter()

    def sweep(self, inbox: Inbox) -> bool:
        """Reads what the hooks queued and what the client's folders hold. False if time ran out first."""
        for path in inbox.transcripts():
            file = self._known.get(path, TranscriptFile(path))
            if not file.claim:
                self._save(replace(file, claim="hook", state="ours" if file.state == "ours" else "new"))
        is_complete = self._read_all(sorted({*self._known, *client_transcripts(self._context.settings)}))
        flag_sessions(self._db, inbox.sessions_with_friction())
        end_sessions(self._db, inbox.ended_sessions())
        return is_complete

    def take(self, paths: list[str]) -> frozenset[str]:
        """Reads those files as this project's, and returns their sessions."""
        with transaction(self._db):
            for path in paths:
                if self._known.get(path, TranscriptFile(path)).claim != "user":
                    self._save(TranscriptFile(path, claim="user"))
        self._read_all(paths)
        return frozenset(self._known[path].session for path in paths if path in self._known)

    def _read_all(self, paths: list[str]) -> bool:
        with transaction(self._db):
            changed = [file for path in paths if (file := self._if_changed(path))]
        # Oldest first, so that records belong to the session that made them and not to its fork.
        # Those that are kept out go before all, so that their forks are known.
        kept_out = kept_out_sessions()
        changed.sort(key=lambda file: (session_of(file.path) not in kept_out, file.modified, file.path))
        for number, file in enumerate(changed):
            if time.monotonic() > self._context.request.deadline or self._context.project.is_off:
                self._counts["unread"] = len(changed) - number
                break
            self._context.progress(INTAKE, number, len(changed))
            try:
                self._read(file)
            except OSError as error:
                self._unreadable(file.path, error)
        self._report_counts()
        return not self._counts["unread"]

    def _if_changed(self, path: str) -> TranscriptFile | None:
        """The file with its new size and time, if it is ours and there may be more to read."""
        file = self._known.get(path) or TranscriptFile(path)
        try:
            found = os.stat(path)
            if not stat.S_ISREG(found.st_mode):
                return None
            file = file if file.cwd else replace(file, cwd=first_cwd(path))
        except (OSError, ValueError) as error:
            self._unreadable(path, error)
            return None
        state = ownership(self._places, file, self._context.settings)
        if state == "ours" and file.state != "kept out" and self._doorkeeper.is_disabled(file.cwd):
            keep_out_if_changed_since(path, disabling_file(file.cwd))
            state = "excluded"
        if state != "ours":
            self._counts[state] += 1
            if state == "excluded" and file.state == "ours":
                withdraw_session(self._db, file.session)  # the plugin was disabled in its folder
            self._save(file if file.state == state else replace(file, state=state))
            return None
        is_unchanged = (file.size, file.modified) == (found.st_size, found.st_mtime_ns)
        if is_unchanged and file.state == "kept out":
            self._counts["kept out"] += 1
            return None
        is_skipped = file.state == "headless" and not self._include_headless
        if is_unchanged and (file.state == "ours" or is_skipped) and not self._context.options.force:
            self._counts["headless" if is_skipped else "unchanged"] += 1
            return None
        return replace(file, size=found.st_size, modified=found.st_mtime_ns)

    def _read(self, file: TranscriptFile) -> None:
        resumes = file.state == "ours" and file.offset and not self._context.options.force
        resumes = resumes and _fingerprint(file.path, file.offset) == file.fingerprint
        start = Position(file.offset, file.line) if resumes else Position()
        reading = read_transcript(file.path, start)
        session = file.session if resumes else reading.session
        if self._doorkeeper.refuses(file.path, replace(reading, session=session, cwd=file.cwd), start):
            self._counts["kept out"] += 1
            self._save(replace(file, state="kept out", session=session))
            return
        if reading.headless and not resumes and not self._include_headless:
            self._counts["headless"] += 1
            self._save(replace(file, state="headless"))
            return
        offset, line = reading.resume.offset, reading.resume.line
        file = replace(file, state="ours", session=session, offset=offset, line=line)
        with transaction(self._db):
            turns = [turn for turn in reading.turns if self._is_ours(turn, file)]
            if add_turns(self._db, session, turns):
                for window in cut_windows(reopen_unread_turns(self._db, session)):
                    add_window(self._db, session, window, estimate_tokens(render_turns(window)))
            self._save_outline(file, reading)
            self._save(replace(file, fingerprint=_fingerprint(file.path, offset)))
        self._counts["read"] += 1
        self._report_damage(file.path, reading)

    def _save_outline(self, file: TranscriptFile, reading: Reading) -> None:
        old, new = get_outline(self._db, file.session), reading.outline
        tasks = new.tasks if new.has_whole_list else old.tasks | new.tasks
        visits = (replace(turn, cwd=folder) for folder in new.folders for turn in reading.turns)
        if not all(self._is_ours(turn, file) for turn in visits):
            tasks = {}
        outline = StoredOutline(
            new.branch or old.branch, reading.title or old.title, tasks, new.is_interrupted
        )
        put_outline(self._db, file.session, outline, reading.turns)

    def _is_ours(self, turn: Turn, file: TranscriptFile) -> bool:
        """Whether a turn belongs to this project.

        A session stays its project's wherever the agent goes, except in folders that are excluded or off.
        """
        cwd = turn.cwd or file.cwd
        place = self._places.of(cwd)
        if cwd != file.cwd and self._doorkeeper.was_closed(turn):
            return False
        if file.claim == "user" or place == "ours":
            return True
        # A session that started in a plain folder above also teaches each repository what was said inside it.
        if self._places.of(file.cwd) == "above":
            return place != "excluded" and is_within(cwd, self._context.project.root)
        return place != "excluded"

    def _unreadable(self, path: str, error: Exception) -> None:
        file = self._known.get(path, TranscriptFile(path))
        if not isinstance(error, FileNotFoundError):
            if file.claim or file.state == "ours":
                self._remark("skipped", f"{path} cannot be read ({error}). Check its permissions.")
        elif file.session in self._stored:  # only its row says in which folder the session was held
            self._save(replace(file, state="vanished"))
        elif file.state == "new" and file.claim:
            self._counts["vanished"] += 1
            self._save(replace(file, state="vanished"))
        else:
            self._known.pop(path, None)
            drop_transcript(self._db, path)

    def _save(self, file: TranscriptFile) -> None:
        if self._known.get(file.path) != file:
            self._known[file.path] = file
            put_transcript(self._db, file)

    def _remark(self, verb: str, remark: str) -> None:
        self._context.remark(INTAKE, verb, remark)

    def _report_damage(self, path: str, reading: Reading) -> None:
        lines = reading.malformed_lines
        self._counts["unknown"] += reading.unknown_objects
        if lines:
            listed = ", ".join(map(str, lines[:5])) + (", …" if lines[5:] else "")
            self._remark(
                "skipped",
                f"{os.path.basename(path)}: skipped {counted(len(lines), 'damaged line')} ({listed}).",
            )

    def _report_counts(self) -> None:
        counts = self._counts
        if self._context.request.scheduled and not counts["vanished"]:
            return
        self._remark(
            "read", f"{counted(counts['read'], 'transcript')} read, {counts['unchanged']:,} unchanged."
        )
        remarks = {
            "headless": (
                "headless session",
                "skipped; `dreamhooks dream --include-headless` mines such sessions.",
            ),
            "kept out": ("session", "kept out: private, or held while dreamhooks was off or disabled."),
            "unknown": ("record", "of an unknown kind skipped."),
            "unread": ("transcript", "not read in time; `dreamhooks dream` goes on."),
            "vanished": (
                "queued transcript",
                "had vanished. Claude Code deletes old ones: dream more often, or raise its cleanupPeriodDays.",
            ),
        }
        for name, (noun, remark) in remarks.items():
            if counts[name]:
                self._remark("skipped", f"{counted(counts[name], noun)} {remark}")


def withdraw_excluded(context: RunContext) -> None:
    """Before any task runs, since not every run sweeps and any task could send a stored turn."""
    places, db = Places(context.project, context.settings["transcripts.exclude"]), context.db
    stored = {session.id for session in list_sessions(db)}
    for file in known_transcripts(db).values():
        if file.session in stored and is_excluded(places, file, context.settings):
            with transaction(db):
                withdraw_session(db, file.session)
                put_transcript(db, replace(file, state="excluded"))


def _fingerprint(path: str, offset: int) -> str:
    """The two ends of what was read: enough to tell a file that grew from one that was replaced."""
    with open(path, "rb") as file:
        head = file.read(min(offset, _SAMPLE_BYTES))
        file.seek(max(0, offset - _SAMPLE_BYTES))
        return hashlib.sha256(head + file.read(min(offset, _SAMPLE_BYTES))).hexdigest()[:24]
