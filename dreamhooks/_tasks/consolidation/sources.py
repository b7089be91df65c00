"""The records that consolidation reads: sessions in compact form, and what the project wrote down."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from dreamhooks._core.turn import Turn
from dreamhooks._sources.code.commits import Writeup, commit_writeups
from dreamhooks._sources.transcripts.text import abridged_by_sentence
from dreamhooks._sources.transcripts.windows import render_turns
from dreamhooks._sources.written.logbooks import file_writeups
from dreamhooks._store.conversations import Session, list_sessions, list_windows, session_turns
from dreamhooks._store.memories import memories_from
from dreamhooks._store.record import dropped_entries, entry_key
from dreamhooks._tasks.consolidation.findings import Sighting
from dreamhooks._tasks.relevant import most_relevant
from dreamhooks._tasks.sessions.quoting import locate_quote, session_place
from dreamhooks._tasks.sessions.stored_turns import voiced_session
from dreamhooks._tasks.task import View
from dreamhooks._text.instructions import is_instruction
from dreamhooks._text.quotes import find_quote

# The first run looks back in git, the changelog and the tracker until it has this many records of all kinds.
# Later runs keep that horizon.
FIRST_LOOK = 100
LEAST_LOOK = 25  # however many other records there are, since these outrank sessions and summaries
MOST_COMMITS = 5_000
SESSION_CHARS = 6_000
_ON_WRITTEN_CHARS = 1_500

_TURN_CHARS = {"user": 700, "agent": 240, "tool": 240}
_PRESSING_CHARS = 24_000  # a long session's corrections and instructions may exceed its share up to here
_SESSION_ID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


@dataclass(frozen=True)
class PastWork:
    writeup: Writeup
    session: Session | None = None
    turns: Sequence[Turn] = ()  # all of the session's

    def sighting(self, quote: str) -> Sighting | None:
        record, session = self.writeup, self.session
        if session is None:
            found = find_quote(record.text, quote)
            mentioned = _SESSION_ID.findall(record.text) if record.kind == "summary" else []
            place = (record.kind, record.key, record.source)
            return Sighting(*place, found, record.at, record.path, sessions=mentioned) if found else None
        located = locate_quote(self.turns, quote)
        if located is None:
            return None
        turn, found = located
        source, span = session_place(session.id, turn.line), (self.turns[0].at, session.last_at)
        return Sighting(
            "session", session.id, source, found, turn.at, "", turn.speaker, session.lineage, span
        )


@dataclass
class Logbook:
    """All but the sessions, newest first."""

    writeups: list[Writeup]
    horizon: float
    problems: list[str] = field(default_factory=list)

    def reopen(self, view: View, sighting: Sighting) -> str:
        """The text that holds the quote today, or "" if none does."""
        if sighting.kind == "session":
            located = locate_quote(session_turns(view.db, sighting.record), sighting.quote)
            return located[0].text if located else ""
        same = (r for r in self.writeups if r.key == sighting.record or (r.path and r.path == sighting.path))
        return next((record.text for record in same if find_quote(record.text, sighting.quote)), "")


def read_logbook(view: View, state: dict[str, str]) -> Logbook:
    problems: list[str] = []
    root, horizon = view.project.root, float(state.get("horizon", 0))
    is_dropped = dropped_entries(view.db)
    written = file_writeups(root, view.settings, problems)
    records = [record for record in written if record.in_force and not is_dropped(entry_key(record.key))]
    records += commit_writeups(root, MOST_COMMITS if horizon else FIRST_LOOK + 1, horizon)
    records.sort(key=lambda record: -record.at)
    routine = [record for record in records if record.kind in ("commit", "changelog", "tracker")]
    if not horizon:
        others = len(records) - len(routine) + sum(not session.backlog for session in list_sessions(view.db))
        room = max(LEAST_LOOK, FIRST_LOOK - others)
        horizon = routine[room].at + 1 if len(routine) > room else 1.0
    too_old = {record.key for record in routine if record.at < horizon}
    return Logbook([record for record in records if record.key not in too_old], horizon, problems)


def unread_sessions(view: View, state: dict[str, str], finished: set[str]) -> Iterator[Session]:
    """A session that goes on is a new record once the user has said more, and only the rest is read."""
    speakers = (
        "SELECT speaker FROM turns WHERE session = ? AND speaker != 'failure' ORDER BY id LIMIT -1 OFFSET ?"
    )
    for session in list_sessions(view.db):
        if session_key(session) in finished or session.backlog or not view.options.selects(session):
            continue
        unread = view.db.execute(speakers, (session.id, _turns_read(session, state)))
        if any(speaker == "user" for (speaker,) in unread):
            yield session


def session_key(session: Session) -> str:
    return f"session:{session.id}:{session.last_at}"


def read_session(view: View, session: Session, state: dict[str, str]) -> PastWork:
    """The session's new turns in compact form. Once extraction has read them, only those that may matter here."""
    turns = voiced_session(view.db, session.id)
    stored = {turn.key for turn in session_turns(view.db, session.id)[_turns_read(session, state) :]}
    new = [turn for turn in turns if turn.key in stored]
    is_unread = any(window.session == session for window in list_windows(view.db, waiting_only=True))
    text = _compact(new) if is_unread else render_turns(_worth_reading(view, session, new))
    record = Writeup(session_key(session), "session", session_place(session.id), session.last_at, text)
    return PastWork(record, session, turns)


def turns_read_state(works: Sequence[PastWork]) -> dict[str, str]:
    return {
        f"turns:{each.session.id}": str(len({turn.key for turn in each.turns}))
        for each in works
        if each.session
    }


def _worth_reading(view: View, session: Session, turns: Sequence[Turn]) -> list[Turn]:
    """The words that a lesson quotes, and what the user said on the subject of a written entry."""
    quotes = {
        item.position: item.quote
        for memory in memories_from(view.db, session.id)
        if memory.status in ("candidate", "active")
        for item in memory.evidence
        if item.source == session.id
    }
    notes = [entry.text for entry in view.checkout.written().entries if entry.is_lesson]
    if not notes:
        return []  # its lessons are memories, and there is no note to add them to or to correct
    said = [
        replace(turn, text=abridged_by_sentence(turn.text, _TURN_CHARS["user"]))
        for turn in turns
        if turn.speaker == "user"
    ]
    chosen = most_relevant(said, lambda turn: turn.text, notes, _ON_WRITTEN_CHARS, 2)
    lines = {turn.line for turn in chosen}
    chosen += [
        replace(turn, text=quotes[turn.line])
        for turn in turns
        if turn.line in quotes.keys() - lines and quotes[turn.line] in turn.text
    ]
    return sorted(chosen, key=lambda turn: turn.line)


def _turns_read(session: Session, state: dict[str, str]) -> int:
    return int(state.get(f"turns:{session.id}", 0))


def _compact(turns: Sequence[Turn]) -> str:
    """The user's words first, then the fixes, then what the agent said just before the user spoke."""
    kept: dict[int, Turn] = {}
    used = 0
    for urgency, at in sorted((_urgency(turns, at), at) for at in range(len(turns))):
        turn = turns[at]
        text = abridged_by_sentence(turn.text, _TURN_CHARS[turn.speaker]) if urgency < 4 else ""
        if text and used + len(text) <= (SESSION_CHARS if urgency else _PRESSING_CHARS):
            kept[at] = Turn(turn.key, turn.line, turn.speaker, text, turn.at)
            used += len(text)
    return render_turns([kept[at] for at in sorted(kept)])


def _urgency(turns: Sequence[Turn], at: int) -> int:
    turn = turns[at]
    if turn.speaker == "user":
        return 0 if turn.friction or is_instruction(turn.text) else 1
    if turn.speaker == "agent":
        return 3 if at + 1 == len(turns) or turns[at + 1].speaker in ("user", "paste") else 4
    return 2 if turn.speaker == "tool" else 4
