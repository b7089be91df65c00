"""The condensed, redacted conversations, and the windows in which a model reads them.

They are kept so that waiting work outlives the transcripts, which the client deletes after a month.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dreamhooks._core.memory import Evidence, digest
from dreamhooks._core.turn import Turn
from dreamhooks._store.database import Database
from dreamhooks._store.erased import erased_hashes, is_erased, turn_name

_SESSION = "id, lineage, last_at, flagged, backlog, requested, ended"
_READ_BY_MODEL = "key IN (SELECT key FROM finished_jobs WHERE task = 'extract')"


class Session(NamedTuple):
    id: str
    lineage: str  # the first session of a family of forks
    last_at: float
    flagged: bool  # the prompt hook saw friction
    backlog: bool  # no model reads it until the user asks
    requested: bool = False  # it was in the backlog, and the user asked
    ended: bool = False

    def evidence(self, turn: Turn, quote: str) -> Evidence:
        voice = "tool" if turn.speaker == "failure" else turn.speaker
        return Evidence(self.id, turn.line, quote, turn.at, voice, self.lineage)


class Window(NamedTuple):
    key: str  # a hash of its turns
    session: Session
    first_turn: int
    last_turn: int
    tokens: int


def list_sessions(db: Database) -> list[Session]:
    """The sessions: flagged ones first, then the newest."""
    rows = db.execute(f"SELECT {_SESSION} FROM sessions ORDER BY flagged DESC, last_at DESC, id")
    return [_session(*row) for row in rows]


def list_windows(db: Database, *, waiting_only: bool = False) -> list[Window]:
    """The windows, in the order of `list_sessions`, and in reading order within a session."""
    rows = db.execute(
        f"""SELECT key, first_turn, last_turn, tokens, {_SESSION}
            FROM windows JOIN sessions ON sessions.id = session
            {f"WHERE NOT {_READ_BY_MODEL}" if waiting_only else ""}
            ORDER BY flagged DESC, last_at DESC, id, first_turn"""
    )
    return [Window(key, _session(*rest), first, last, tokens) for key, first, last, tokens, *rest in rows]


def session_turns(db: Database, session: str, first: int = 0, last: int = 2**62) -> list[Turn]:
    rows = db.execute(
        "SELECT * FROM turns WHERE session = ? AND id BETWEEN ? AND ? AND speaker != 'failure' ORDER BY id",
        (session, first, last),
    )
    return [_turn(row) for row in rows]


def failure_turns(db: Database, most: int) -> list[tuple[Session, Turn]]:
    """The newest, which `session_turns` leaves out."""
    sessions = {session.id: session for session in list_sessions(db)}
    rows = db.execute(
        "SELECT * FROM turns WHERE speaker = 'failure' ORDER BY at DESC, record LIMIT ?", (most,)
    )
    return [(sessions[row["session"]], _turn(row)) for row in rows]


def window_turns(db: Database, window: Window) -> list[Turn]:
    return session_turns(db, window.session.id, window.first_turn, window.last_turn)


def turns_before(db: Database, window: Window) -> list[Turn]:
    return session_turns(db, window.session.id, last=window.first_turn - 1)


def friction_keys(db: Database) -> dict[str, list[str]]:
    """The keys of the turns that the detector flagged, by session."""
    by_session: dict[str, list[str]] = {}
    for session, record in db.execute("SELECT session, record FROM turns WHERE friction ORDER BY id"):
        by_session.setdefault(session, []).append(record)
    return by_session


def unread_keys(db: Database) -> set[str]:
    """The flagged turns that extraction has yet to read."""
    query = f"""SELECT record FROM windows JOIN turns USING (session)
        WHERE NOT {_READ_BY_MODEL} AND friction AND id BETWEEN first_turn AND last_turn"""
    return {record for (record,) in db.execute(query)}


def add_turns(db: Database, session: str, turns: Sequence[Turn]) -> int:
    """Stores the turns that are new and counts them. One held by another session marks this one as its fork.

    What was pruned or forgotten is not new.
    """
    if is_session_erased(db, session):
        names = [(turn_name(turn), session) for turn in turns]  # so that no fork brings them in
        db.executemany("INSERT OR IGNORE INTO dropped VALUES (?, ?)", names)
        return 0
    keyed = {digest(turn.key, turn.text): turn for turn in turns}
    known = dict(
        db.execute(
            """SELECT record, lineage FROM turns JOIN sessions ON sessions.id = session
               WHERE record IN (SELECT value FROM json_each(?)) ORDER BY turns.id""",
            (json.dumps(list(keyed)),),
        ).fetchall()
    )
    known.update(
        db.execute(
            "SELECT key, lineage FROM dropped WHERE key IN (SELECT value FROM json_each(?))",
            (json.dumps(list(keyed)),),
        ).fetchall()
    )
    lineage = next(iter(known.values()), session)
    # A turn's key follows its text, which stronger redaction may have changed since it was stored.
    query = "SELECT at, speaker, text FROM turns WHERE session IN (SELECT id FROM sessions WHERE ? IN (id, lineage))"
    held = {tuple(row) for row in db.execute(query, (lineage,))}
    new = {key: t for key, t in keyed.items() if key not in known and (t.at, t.speaker, t.text) not in held}
    fresh = _without_late_extras(_unerased(db, new), keyed)
    if fresh:
        db.execute(
            """INSERT INTO sessions (id, lineage, last_at) VALUES (?, ?, ?)
               ON CONFLICT (id) DO UPDATE SET last_at = max(last_at, excluded.last_at), backlog = 0, ended = 0""",
            (session, lineage, max(turn.at for turn in fresh.values())),
        )
        db.executemany(
            "INSERT INTO turns (record, session, line, speaker, text, at, friction) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(key, session, t.line, t.speaker, t.text, t.at, t.friction) for key, t in fresh.items()],
        )
    return len(fresh)


def is_session_erased(db: Database, session: str) -> bool:
    query = "SELECT 1 FROM dropped WHERE key = ?"
    return is_erased(session) or db.execute(query, (f"session {session}",)).fetchone() is not None


def sessions_holding(db: Database, turns: Iterable[Turn]) -> list[str]:
    keys = json.dumps([digest(turn.key, turn.text) for turn in turns])
    query = "SELECT DISTINCT session FROM turns WHERE record IN (SELECT value FROM json_each(?))"
    return [session for (session,) in db.execute(query, (keys,))]


def reopen_unread_turns(db: Database, session: str) -> list[Turn]:
    """Drops the windows after the last one that a model read, and returns their turns with any newer ones."""
    (read_up_to,) = db.execute(
        f"SELECT coalesce(max(last_turn), 0) FROM windows WHERE session = ? AND {_READ_BY_MODEL}", (session,)
    ).fetchone()
    db.execute("DELETE FROM windows WHERE session = ? AND first_turn > ?", (session, read_up_to))
    return session_turns(db, session, read_up_to + 1)


def add_window(db: Database, session: str, turns: Sequence[Turn], tokens: int) -> None:
    db.execute(
        """INSERT INTO windows VALUES
           (?, ?, (SELECT id FROM turns WHERE record = ?), (SELECT id FROM turns WHERE record = ?), ?)""",
        (digest(*(turn.key for turn in turns)), session, turns[0].key, turns[-1].key, tokens),
    )


def flag_sessions(db: Database, sessions: Iterable[str]) -> None:
    _update(db, "flagged = 1, backlog = 0", sessions)


def unflag_sessions(db: Database, sessions: Iterable[str]) -> None:
    _update(db, "flagged = 0", sessions)


def end_sessions(db: Database, sessions: Iterable[str]) -> None:
    _update(db, "ended = 1", sessions)


def move_to_backlog(db: Database, sessions: Iterable[str]) -> None:
    """Moves sessions to the backlog. What the user has asked for once stays asked for."""
    _update(db, "backlog = NOT requested", sessions)


def take_from_backlog(db: Database, sessions: Iterable[str], *, requested: bool) -> None:
    _update(db, "backlog = 0" + ", requested = 1" * requested, sessions)


def _unerased(db: Database, turns: dict[str, Turn]) -> dict[str, Turn]:
    names = {key: turn_name(turn) for key, turn in turns.items()}
    query = "SELECT key FROM dropped WHERE key IN (SELECT value FROM json_each(?))"
    dropped, erased = {key for (key,) in db.execute(query, (json.dumps([*names.values()]),))}, erased_hashes()
    return {key: turns[key] for key, name in names.items() if not (name in dropped or digest(name) in erased)}


def _without_late_extras(new: dict[str, Turn], read: dict[str, Turn]) -> dict[str, Turn]:
    """The new turns, but for extras of what is stored already: a model would be paid to read those alone."""
    if all(turn.is_extra for turn in new.values()):
        return {}
    stored_to = max((turn.line for key, turn in read.items() if key not in new), default=0)
    return {key: turn for key, turn in new.items() if not turn.is_extra or turn.line >= stored_to}


def _update(db: Database, assignments: str, sessions: Iterable[str]) -> None:
    db.executemany(f"UPDATE sessions SET {assignments} WHERE id = ?", [(each,) for each in sessions])


def _session(id: str, lineage: str, last_at: float, *flags: int) -> Session:
    return Session(id, lineage, last_at, *map(bool, flags))


def _turn(row: sqlite3.Row) -> Turn:
    return Turn(
        row["record"], row["line"], row["speaker"], row["text"], row["at"], friction=bool(row["friction"])
    )
