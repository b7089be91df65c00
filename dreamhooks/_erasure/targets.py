"""Finds the session or the entry of the record that the user named, whether or not a dream has read it."""

import re
from contextlib import suppress

from dreamhooks._core.clock import utc_date
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.memory import bare_id
from dreamhooks._core.project import Project
from dreamhooks._core.turn import Turn
from dreamhooks._search.record_entries import read_entries
from dreamhooks._sources.code.commits import read_commits
from dreamhooks._sources.transcripts.lines import session_of
from dreamhooks._sources.transcripts.sweep import client_transcripts
from dreamhooks._sources.transcripts.transcript import read_transcript
from dreamhooks._store.database import Database
from dreamhooks._store.inbox import Inbox
from dreamhooks._store.record import KEY_PREFIX
from dreamhooks._store.traces import Target
from dreamhooks._store.transcripts import known_transcripts

_LEAST_SESSION_CHARS = 8
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")


def find_target(db: Database, project: Project, typed: str) -> Target | None:
    """The session or entry that was named, or None if that may be a memory's id."""
    name = bare_id(typed)
    if db.execute("SELECT 1 FROM memories WHERE id = ?", (name,)).fetchone():
        return None
    if session := _session_named(db, project, typed.strip()):
        return session_target(session)
    if target := _entry_named(db, name) or _commit_named(project, name):
        return target
    if name.startswith(KEY_PREFIX):
        raise DreamhooksError(
            f"The record has no entry {typed[:40]!r}.", "`dreamhooks search` shows the ids."
        )
    return None


def session_target(session: str) -> Target:
    return Target(session, "session", session, f"session {session}")


def transcript_turns(db: Database, project: Project, target: Target) -> list[Turn]:
    """The target's turns as its transcript has them now, those that no dream has read included."""
    turns: list[Turn] = []
    for path, session in _transcripts(db, project).items():
        with suppress(OSError):
            turns += read_transcript(path).turns if session == target.source else []
    return [t for t in turns if target.kind == "session" or target.lines[0] <= t.line <= target.lines[1]]


def _transcripts(db: Database, project: Project) -> dict[str, str]:
    """Each file's session."""
    paths = (*client_transcripts(), *Inbox(project).transcripts())
    known = {path: file.session for path, file in known_transcripts(db).items() if file.session}
    return {path: session_of(path) for path in paths} | known


def _session_named(db: Database, project: Project, name: str) -> str:
    """The session with that id, or with the eight characters that deliveries show. Empty if there is none such."""
    stored = db.execute(
        """SELECT id FROM sessions UNION SELECT source FROM record WHERE last_line
           UNION SELECT source FROM evidence WHERE lineage != '' AND position"""
    )
    known = {source for (source,) in stored} | {*_transcripts(db, project).values()}
    if name in known:
        return name
    if _SESSION_ID.fullmatch(name.lower()):
        return name.lower()
    sessions = sorted(session for session in known if session.lower().startswith(name.lower()))
    if len(name) < _LEAST_SESSION_CHARS:
        return ""
    if len(sessions) > 1:
        raise UsageError(f"{name} starts several sessions: {', '.join(sessions[:5])}.", "Type more of it.")
    return sessions[0] if sessions else ""


def _entry_named(db: Database, name: str) -> Target | None:
    """The entry of the record with that key, or with that start of a commit's hash."""
    if _COMMIT.fullmatch(name):
        entries = read_entries(db, "WHERE source >= ?1 AND source < ?1 || '~' AND kind = 'commit'", (name,))
    else:
        entries = read_entries(db, "WHERE key = ?", (name,))
    if len(entries) != 1:
        return None
    entry = entries[0]
    texts = () if entry.lines[1] else (entry.text,)  # a conversation's words are in its turns
    return Target(entry.key, entry.kind, entry.source, f"{entry.key} ({entry.label})", texts, entry.lines)


def _commit_named(project: Project, name: str) -> Target | None:
    selection = ("--max-count=1", f"{name}^{{commit}}")
    commits = read_commits(project.root, *selection, with_erased=True) if _COMMIT.fullmatch(name) else None
    if not commits or not commits[0].hash.startswith(name):
        return None
    commit = commits[0]
    label = f"{commit.key} ({utc_date(commit.at)}, commit {commit.hash[:8]})"
    return Target(commit.key, "commit", commit.hash, label, (commit.message,))
