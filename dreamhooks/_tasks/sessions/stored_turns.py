"""Stored turns as tasks read them, with pastes told from the person's own words."""

from dreamhooks._core.turn import Turn
from dreamhooks._offline.voices import with_voices
from dreamhooks._store.conversations import Window, session_turns, turns_before
from dreamhooks._store.database import Database

_MARGIN_TURNS = 64  # a long message may begin or end in another window


def voiced_session(db: Database, session: str) -> list[Turn]:
    return with_voices(session_turns(db, session))


def voiced_window(db: Database, window: Window) -> list[Turn]:
    session, first, last = window.session.id, window.first_turn, window.last_turn
    records = {turn.key for turn in session_turns(db, session, first, last)}
    around = session_turns(db, session, first - _MARGIN_TURNS, last + _MARGIN_TURNS)
    return [turn for turn in with_voices(around) if turn.key in records]


def voiced_before(db: Database, window: Window) -> list[Turn]:
    return with_voices(turns_before(db, window))
