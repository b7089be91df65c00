"""Finds a quote in a session, and cites it."""

import re
from collections.abc import Sequence

from dreamhooks.core._change import Citation
from dreamhooks.core._quotes import find_quote
from dreamhooks.core._turn import Turn
from dreamhooks.store._conversations import Session

# The agent comes last: words that it shares with a paste or a tool are its echo.
_SPEAKERS_BY_WEIGHT = ("user", "paste", "tool", "agent")


def locate_quote(turns: Sequence[Turn], quote: str) -> tuple[Turn, str] | None:
    """The turn that holds it, the user's if several do, and the words as they stand there."""
    quote = re.sub(r"^\s*\[(?:user|agent|tool|paste)\]", "", quote)
    for turn in sorted(turns, key=lambda turn: _SPEAKERS_BY_WEIGHT.index(turn.speaker)):
        if found := find_quote(turn.text, quote):
            return turn, found
    return None


def session_place(session_id: str, line: int = 0) -> str:
    return f"session {session_id[:8]}" + (f" line {line}" if line else "")


def cite_turn(session: Session, turn: Turn, quote: str) -> Citation:
    return Citation(session_place(session.id, turn.line), quote, turn.text)


def cite_missing(session: Session, quote: str) -> Citation:
    """For a quote that was not found: the gate refutes the change, and the report shows the words."""
    return Citation(session_place(session.id), quote)
