"""Brings the record up to date with what a dream has read, and keeps it within its limits. No model is asked."""

import os
import re
from collections.abc import Iterator
from itertools import filterfalse

from dreamhooks.core._clock import DAY, now
from dreamhooks.core._memory import Anchor
from dreamhooks.core._wording import counted
from dreamhooks.dreamer._context import RunContext
from dreamhooks.dreamer._intake import INTAKE
from dreamhooks.dreamer._record_entries import session_entries, written_entry
from dreamhooks.recall.session._handover import abridged
from dreamhooks.sources.code._history import read_commits
from dreamhooks.sources.transcripts._text import clean
from dreamhooks.sources.written._logbooks import MAX_RECORD_CHARS, file_records
from dreamhooks.store._conversations import list_windows
from dreamhooks.store._database import Database, transaction
from dreamhooks.store._deliveries import prune_deliveries
from dreamhooks.store._notices import post_notice
from dreamhooks.store._record import (
    NewEntry,
    delete_entries,
    dropped_entries,
    entry_key,
    erase_entry,
    erase_session,
    mend_index,
    purge_index,
    put_entry,
)

MOST_COMMITS = 2_000
_MOST_SEARCHED = 25  # entries of one run whose names are looked for in the code; the others get their paths
_MOST_PATHS = 6
_DISK_PER_BYTE = 5  # the turns, the entries, the index and their overhead
_PATH = re.compile(r"(?<![\w./-])[\w.-]{1,80}(?:/[\w.-]{1,80}){0,12}\.\w{1,8}")
_TRAILER = re.compile(r"^(?:[\w-]+-(?:[Bb]y|Id): .*|.*Generated with \[Claude Code\].*)$", re.MULTILINE)


def update_record(context: RunContext) -> None:
    db = context.db
    with transaction(db):
        mend_index(db)
    fresh = [*_conversations(db), *_commits(context), *_decisions(context)]
    fresh.sort(key=lambda entry: entry.at)
    searched = {entry.key for entry in [each for each in fresh if each.decides][-_MOST_SEARCHED:]}
    anchors = [_anchors(context, entry, entry.key in searched) for entry in fresh]
    with transaction(db):
        for entry, found in zip(fresh, anchors, strict=True):
            put_entry(db, entry, found)
        _prune(context)
    if not context.request.dry_run:
        prune_deliveries(context.project)


def _conversations(db: Database) -> Iterator[NewEntry]:
    """A session that went on is cut again from the start of its last passage."""
    for session, resume_at in db.execute(
        """SELECT session, (SELECT max(first_turn) FROM record WHERE source = session AND kind = 'conversation')
           FROM turns GROUP BY session
           HAVING max(id) > coalesce((SELECT max(last_turn) FROM record WHERE source = session), 0)"""
    ).fetchall():
        turns = db.execute(
            "SELECT * FROM turns WHERE session = ? AND id >= ? ORDER BY id", (session, resume_at or 0)
        )
        yield from session_entries(session, turns.fetchall())


def _commits(context: RunContext) -> Iterator[NewEntry]:
    """A rebase changes a commit's hash but not its key, so the entry follows it."""
    known = dict(context.db.execute("SELECT key, source FROM record WHERE kind = 'commit'").fetchall())
    oldest, seen = _oldest_kept(context), set()
    for commit in (
        read_commits(context.project.root, "--no-merges", f"--max-count={MOST_COMMITS}", "HEAD") or ()
    ):
        if commit.at >= oldest and known.get(commit.key) != commit.hash and commit.key not in seen:
            seen.add(commit.key)
            if text := abridged(clean(_TRAILER.sub("", commit.message)), MAX_RECORD_CHARS):
                yield written_entry(commit.key, "commit", commit.hash, commit.at, text)


def _decisions(context: RunContext) -> Iterator[NewEntry]:
    """These follow their files: one that was reworded, removed or superseded leaves the record."""
    db = context.db
    records = file_records(context.project.root, context.settings, [])
    current = {entry_key(r.key): r for r in records if r.kind == "decision" and r.in_force}
    known = dict(db.execute("SELECT key, source FROM record WHERE kind = 'decision'").fetchall())
    with transaction(db):
        for key in known.keys() - current.keys():
            delete_entries(db, "key = ?", key)
    for key in filterfalse(dropped_entries(db), current):
        if known.get(key) != (record := current[key]).source:
            yield written_entry(key, "decision", record.source, record.at, record.text)


def _anchors(context: RunContext, entry: NewEntry, is_searched: bool) -> list[Anchor]:
    paths = (path for path in dict.fromkeys(_PATH.findall(entry.text)) if ".." not in path)
    here = [Anchor(path) for path in paths if os.path.isfile(os.path.join(context.project.root, path))]
    conclusion = entry.text.rpartition("\n")[2] if entry.kind == "conversation" else entry.text
    named = context.checkout.find_anchors(conclusion) if is_searched else ()
    return list(dict.fromkeys([*named, *here]))[:_MOST_PATHS]


def _oldest_kept(context: RunContext) -> float:
    days: int = context.settings["record.retention_days"]
    return now() - days * DAY if days else 0


def _prune(context: RunContext) -> None:
    """What is too old, then the oldest until the rest fits. Sessions that no model has read go last."""
    db, oldest = context.db, _oldest_kept(context)
    sources = db.execute(
        """SELECT source, min(key) AS key, kind = 'commit' AS is_commit, max(at) AS at, sum(size) AS size
           FROM record WHERE kind != 'decision' GROUP BY source"""
    ).fetchall()
    excess = (
        sum(row["size"] for row in sources) - context.settings["record.max_megabytes"] * 1e6 / _DISK_PER_BYTE
    )
    if excess <= 0 and all(row["at"] >= oldest for row in sources):
        return
    unmined = {window.session.id for window in list_windows(db, waiting_only=True)}
    gone = []
    for row in sorted(sources, key=lambda row: (row["at"] >= oldest, row["source"] in unmined, row["at"])):
        if row["at"] >= oldest and excess <= 0:
            break
        if not row["is_commit"]:
            erase_session(db, row["source"])
        elif row["at"] < oldest:
            delete_entries(db, "key = ?", row["key"])
        else:
            erase_entry(db, row["key"])
        excess -= row["size"]
        gone.append(row)
    purge_index(db)
    commits = sum(row["is_commit"] for row in gone)
    remark = f"The record's limits removed {counted(len(gone) - commits, 'session')} and {counted(commits, 'commit')}."
    if lost := sum(row["source"] in unmined for row in gone):
        remark += (
            f" No model had read {counted(lost, 'session')} of those."
            " To keep more, raise record.max_megabytes or record.retention_days with `dreamhooks config`."
        )
        if context.request.detached and not context.request.dry_run:
            post_notice(context.project, "record", remark)
    context.note(INTAKE, "skipped" if lost else "read", remark)
