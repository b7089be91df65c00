"""The stored sessions by date: what was asked in each, and what it left open."""

import re
from typing import NamedTuple

from dreamhooks._core.clock import rfc3339
from dreamhooks._core.turn import INTERRUPTED
from dreamhooks._search.period import Period
from dreamhooks._search.record_entries import is_struck, read_entries
from dreamhooks._store.conversations import session_turns
from dreamhooks._store.database import Database
from dreamhooks._store.outlines import get_outline
from dreamhooks._text.prompting import abridged, shorten_by_word

_TITLE_CHARS, _REQUEST_CHARS, _REPLY_CHARS = 80, 200, 400
_MOST_REQUESTS = 8
_CLOSING_QUESTION = re.compile(r"(?:^|[.!?] |\n)((?:(?![.!?] ).){1,300}[?？])\W*\Z")


class Recent(NamedTuple):
    """A session, as far as it went within the period."""

    id: str
    at: float
    branch: str
    title: str
    requests: list[str]  # the last ones, in order
    last_reply: str
    left_open: list[str]

    def as_json(self) -> dict[str, object]:
        fields = self._asdict() | {"date": rfc3339(self.at), "last_request": "".join(self.requests[-1:])}
        return {name: value for name, value in fields.items() if name != "at"}


def recent_sessions(db: Database, period: Period, limit: int) -> list[Recent]:
    """The sessions in which something was said in the period, newest first."""
    return [summary_of(db, session, at, period) for session, at in last_said(db, period, limit).items()]


def last_said(db: Database, period: Period, limit: int = -1) -> dict[str, float]:
    """When something was last said in each session within the period, newest first."""
    rows = db.execute(
        """SELECT session, max(at) FROM turns WHERE at BETWEEN ? AND ?
           GROUP BY session ORDER BY 2 DESC, session LIMIT ?""",
        (*period, limit),
    )
    return dict(rows.fetchall())


def summary_of(db: Database, session: str, at: float, period: Period) -> Recent:
    entries = read_entries(db, "WHERE source = ? AND kind = 'conversation'", (session,))
    struck = [entry for entry in entries if is_struck(db, entry)]
    turns = [t for t in session_turns(db, session) if not any(e.holds(session, t.line) for e in struck)]
    within = [turn for turn in turns if period.holds(turn.at) and turn.text != INTERRUPTED]
    requests = [" ".join(turn.text.split()) for turn in within if turn.speaker == "user"]
    reply = within[-1].text if within and within[-1].speaker == "agent" else ""
    outline = get_outline(db, session)
    opening = min(turns, key=lambda turn: turn.speaker != "user").text if turns else ""
    is_over = not struck and all(turn.at <= period.until for turn in turns)
    return Recent(
        session,
        at,
        outline.branch,
        shorten_by_word(" ".join((outline.title * (not struck) or opening).split()), _TITLE_CHARS),
        [abridged(request, _REQUEST_CHARS) for request in requests[-_MOST_REQUESTS:]],
        abridged(" ".join(reply.split()), _REPLY_CHARS),
        (outline.unfinished or _CLOSING_QUESTION.findall(reply)) if is_over else [],
    )
