"""Brings the record up to date with what a dream has read, and keeps it within its limits. No model is asked."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from sqlite3 import Row
from typing import Literal

from dreamhooks._core.clock import DAY, now
from dreamhooks._core.memory import Anchor
from dreamhooks._core.plurals import counted
from dreamhooks._dreamer.amendments import link_amendments
from dreamhooks._dreamer.context import RunContext
from dreamhooks._dreamer.intake import INTAKE
from dreamhooks._sources.code.commits import read_commits
from dreamhooks._sources.transcripts.text import clean
from dreamhooks._sources.written.logbooks import MAX_WRITEUP_CHARS, file_writeups
from dreamhooks._store.conversations import list_windows
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.deliveries import prune_deliveries
from dreamhooks._store.event_log import prune_marks
from dreamhooks._store.notices import post_notice
from dreamhooks._store.record import (
    NewRecordEntry,
    delete_entries,
    dropped_entries,
    entry_key,
    erase_entry,
    erase_session,
    mend_index,
    purge_index,
    put_entry,
)
from dreamhooks._text.error_shape import error_shape
from dreamhooks._text.friction.friction import is_friction
from dreamhooks._text.prompting import abridged
from dreamhooks._text.subject_words import root, telling_words

MOST_COMMITS = 2_000
_MOST_SEARCHED = 25  # entries of one run whose names are looked for in the code; the others get their paths
_MOST_PATHS = 6
_DISK_PER_BYTE = 5  # the turns, the entries, the index and their overhead
_PATH = re.compile(r"(?<![\w./-])[\w.-]{1,80}(?:/[\w.-]{1,80}){0,12}\.\w{1,8}")
_TRAILER = re.compile(r"^(?:[\w-]+-(?:[Bb]y|Id): .*|.*Generated with \[Claude Code\].*)$", re.MULTILINE)

_PASSAGE_CHARS = 8_000
_PAUSE_SECONDS = 6 * 3600
_SUBJECT_WORDS = 28
_LEAST_ANSWER_BYTES = 60
_LEAST_COMMIT_WORDS = 12
_SHORT_TALK_TURNS = 4
_RULING_CHARS = 600  # a longer turn is a paste or a brief

_LOCATION = re.compile(r"^\S+\.\w+(?:(?::\d+)+:?|\(\d+,\d+\):) ")
_RULING = re.compile(
    r"\b(?:never|always|must|should(?:n['’]t)?|don['’]t|do not|not\b|no[,.!—]|no -|only|instead|rather than"
    r"|keep|exactly|ha(?:s|ve) to|from now on|decid\w+|decision|agreed|settled|go with|stick (?:to|with)|rule"
    r"|policy|convention|prefer|cho(?:se|ose)|because|we use|let['’]s use|we['’]ll use|wrong|wins?\b)",
    re.IGNORECASE,
)
_AMENDING = re.compile(
    r"\b(?:amend\w*|super[sc]ed\w+|revis(?:e|ed|ing|it\w*)|reverts?\b|reversal|overrul\w+|rethink\w*|backfired"
    r"|scra(?:tch|p) th(?:at|e)|update (?:on|to) (?:the|that|our)"
    r"|second thoughts?|changed? (?:of plan|my mind|our mind)|we (?:had )?(?:decided|agreed|settled)"
    r"|(?:new|updated|old|earlier|previous|original) (?:[\w-]+ )?(?:rule|policy|decision)"
    r"|(?:chang|updat|replac|correct|revers|dropp?)\w* (?:to |of |on )?(?:the|that|our) (?:[\w-]+ ){0,3}"
    r"(?:rule|policy|decision))",
    re.IGNORECASE,
)
_CHANGING = re.compile(
    r"\b(?:no longer|any ?more|from now on|going forward|we said|used to\b|switch\w* (?:back|from|to)"
    r"|last (?:week|month|time|sprint|quarter)|after all|actually|instead of \d|(?:raise|lower) (?:it|that)"
    r"|turn(?:s|ed) out|heads[ -]up|too (?:short|long|low|high|small|large|big|strict|loose|aggressive|slow))",
    re.IGNORECASE,
)


def update_record(context: RunContext) -> None:
    db = context.db
    with transaction(db):
        mend_index(db)
    fresh = [*conversation_entries(db), *_commits(context), *_decisions(context)]
    fresh.sort(key=lambda entry: entry.at)
    searched = {entry.key for entry in [each for each in fresh if each.decides][-_MOST_SEARCHED:]}
    anchors = [_anchors(context, entry, entry.key in searched) for entry in fresh]
    with transaction(db):
        for entry, found in zip(fresh, anchors, strict=True):
            put_entry(db, entry, found)
        _prune(context)
        store_rulings(db)
        link_amendments(db)
    if not context.request.dry_run:
        prune_deliveries(context.project)
        prune_marks(context.project)


def conversation_entries(db: Database) -> Iterator[NewRecordEntry]:
    """A session that went on is cut again from the start of its last passage."""
    for session, resume_at in db.execute(
        """SELECT session, (SELECT max(first_turn) FROM record WHERE source = session AND kind = 'conversation')
           FROM turns WHERE speaker != 'failure' GROUP BY session
           HAVING max(id) > coalesce((SELECT max(last_turn) FROM record WHERE source = session), 0)"""
    ).fetchall():
        turns = db.execute(
            "SELECT * FROM turns WHERE session = ? AND id >= ? AND speaker != 'failure' ORDER BY id",
            (session, resume_at or 0),
        )
        yield from session_entries(session, turns.fetchall())


def _commits(context: RunContext) -> Iterator[NewRecordEntry]:
    """A rebase changes a commit's hash but not its key, so the entry follows it."""
    known = dict(context.db.execute("SELECT key, source FROM record WHERE kind = 'commit'").fetchall())
    oldest, seen = _oldest_kept(context), set()
    for commit in (
        read_commits(context.project.root, "--no-merges", f"--max-count={MOST_COMMITS}", "HEAD") or ()
    ):
        if commit.at >= oldest and known.get(commit.key) != commit.hash and commit.key not in seen:
            seen.add(commit.key)
            if text := abridged(clean(_TRAILER.sub("", commit.message)), MAX_WRITEUP_CHARS):
                yield written_entry(commit.key, "commit", commit.hash, commit.at, text)


def _decisions(context: RunContext) -> Iterator[NewRecordEntry]:
    """The entries for decisions.

    They follow their files: one that was reworded, removed or superseded leaves the record.
    """
    db = context.db
    records = file_writeups(context.project.root, context.settings, [])
    current = {entry_key(r.key): r for r in records if r.kind == "decision" and r.in_force}
    known = dict(db.execute("SELECT key, source FROM record WHERE kind = 'decision'").fetchall())
    with transaction(db):
        for key in known.keys() - current.keys():
            delete_entries(db, "key = ?", key)
    for key in filterfalse(dropped_entries(db), current):
        if known.get(key) != (record := current[key]).source:
            yield written_entry(key, "decision", record.source, record.at, record.text)


def _anchors(context: RunContext, entry: NewRecordEntry, is_searched: bool) -> list[Anchor]:
    paths = (path for path in dict.fromkeys(_PATH.findall(entry.text)) if ".." not in path)
    here = [Anchor(path) for path in paths if os.path.isfile(os.path.join(context.project.root, path))]
    conclusion = entry.text.rpartition("\n")[2] if entry.kind == "conversation" else entry.text
    named = context.checkout.find_anchors(conclusion) if is_searched else ()
    return list(dict.fromkeys([*named, *here]))[:_MOST_PATHS]


def _oldest_kept(context: RunContext) -> float:
    days: int = context.settings["record.retention_days"]
    return now() - days * DAY if days else 0


def _prune(context: RunContext) -> None:
    """Removes what is too old, then the oldest until the rest fits. Sessions that no model has read go last."""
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
    context.remark(INTAKE, "skipped" if lost else "read", remark)


def session_entries(session: str, turns: Sequence[Row]) -> Iterator[NewRecordEntry]:
    yield from (_fix(session, turn) for turn in turns if turn["speaker"] == "tool")
    for passage in _passages([turn for turn in turns if turn["speaker"] != "tool"]):
        first, last = passage[0], passage[-1]
        said = [turn for turn in passage if turn["speaker"] == "user"]
        words = "\n".join(turn["text"] for turn in said)
        text = "\n".join(f"{turn['speaker']}: {' '.join(turn['text'].split())}" for turn in passage)
        # An amendment is announced by the user, or in the agent's summing up.
        yield NewRecordEntry(
            entry_key(first["record"]),
            "conversation",
            session,
            last["at"],
            text,
            keywords=_subject("\n".join(turn["text"] for turn in passage if turn["speaker"] != "paste")),
            decides=_decides(said) or bool(_AMENDING.search(words)),
            revises=_revises(f"{words}\n{last['text']}"),
            first_turn=first["id"],
            last_turn=last["id"],
            first_line=first["line"],
            last_line=last["line"],
        )


def written_entry(
    key: str, kind: Literal["commit", "decision"], source: str, at: float, text: str
) -> NewRecordEntry:
    """A commit that only names its change explains nothing, so it is left to search."""
    explains = kind == "decision" or len(text.split()) >= _LEAST_COMMIT_WORDS or bool(_RULING.search(text))
    return NewRecordEntry(key, kind, source, at, text, _subject(text), explains, _revises(text))


def _decides(said: Sequence[Row]) -> bool:
    """Whether the user laid something down, or answered the agent at some length.

    A chore that went through does neither.
    """
    return any(turn["friction"] or _RULING.search(turn["text"]) for turn in said) or any(
        len(turn["text"].encode("utf-8", "replace")) > _LEAST_ANSWER_BYTES for turn in said[1:]
    )


def store_rulings(db: Database) -> None:
    """Stores, for each entry that lacks them, the words that it decides about."""
    for number, kind, text in db.execute(
        "SELECT id, kind, text FROM record WHERE ruled_on IS NULL"
    ).fetchall():
        words = (
            _ruled_in_conversation(text) if kind == "conversation" else telling_words(text[:_RULING_CHARS])
        )
        ruled_on = "\n".join(dict.fromkeys(map(root, filter(None, words))))
        db.execute("UPDATE record SET ruled_on = ? WHERE id = ?", (ruled_on, number))


def _ruled_in_conversation(text: str) -> Iterator[str]:
    """The words of the user's rulings, and the code that the agent names in reply.

    A short talk has one subject, so there all of the user's words count.
    """
    turns = [line.partition(": ")[::2] for line in text.split("\n")]
    said = [(at, words) for at, (speaker, words) in enumerate(turns) if speaker == "user"]
    for at, words in said:
        if len(words) <= _RULING_CHARS and (_is_ruling(words) or len(said) <= _SHORT_TALK_TURNS):
            yield from telling_words(words)
            for _, reply in turns[at + 1 : at + 2]:
                yield from (word for word in telling_words(reply[:_RULING_CHARS]) if " " in word)


def _is_ruling(words: str) -> bool:
    return bool(_RULING.search(words) or _AMENDING.search(words) or is_friction(words))


def _revises(text: str) -> int:
    return 2 if _AMENDING.search(text) else 1 if _CHANGING.search(text) else 0


def _passages(turns: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """The turns in passages, cut before a prompt where one can, but never between the agent's words and their
    correction.
    """
    start = size = 0
    for at, turn in enumerate(turns):
        opens = turn["speaker"] == "user" and not turn["friction"]
        is_late = at > start and turn["at"] - turns[at - 1]["at"] > _PAUSE_SECONDS
        if is_late or size > (_PASSAGE_CHARS if opens else 2 * _PASSAGE_CHARS):
            yield turns[start:at]
            start, size = at, 0
        size += len(turn["text"])
    if turns:
        yield turns[start:]


def _fix(session: str, turn: Row) -> NewRecordEntry:
    error = turn["text"].partition("\nError: ")[2].partition("\n")[0]
    # A line that was cut, or lost a secret, is known by what comes before.
    lines = (re.split(r"\S*(?:…|REDACTED)", line)[0] for line in error.split(" | "))
    if not re.search(r"(?m)^Between: (?:.*; )?edited ", turn["text"]):  # then it mends the error in any file
        lines = (_LOCATION.sub("", line) for line in lines)
    keywords = "\n".join(filter(None, map(error_shape, lines))) if error != "no output" else ""
    place = (turn["id"], turn["id"], turn["line"], turn["line"])
    return NewRecordEntry(
        entry_key(turn["record"]), "fix", session, turn["at"], turn["text"], keywords, False, 0, *place
    )


def _subject(text: str) -> str:
    """Its most repeated telling words, names from the code first."""
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for word, times in Counter(filter(None, telling_words(text))).items():
        counts[spelling.setdefault(root(word), word)] += times * (2 if " " in word else 1)
    return "\n".join(word for word, _ in counts.most_common(_SUBJECT_WORDS))
