"""Finds a quote in a session, and cites it."""

import re
from collections.abc import Sequence

from dreamhooks._core.change import Citation
from dreamhooks._core.turn import Turn
from dreamhooks._store.conversations import Session
from dreamhooks._tasks.memories.rewording import is_negated, share_kept
from dreamhooks._text.quotes import find_quote
from dreamhooks._text.terms import split_terms

# The agent comes last: words that it shares with a paste or a tool are its echo.
_SPEAKERS_BY_WEIGHT = ("user", "paste", "tool", "agent")

_LEAST_SHARE = 0.25
_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]+")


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
    """The citation for a quote that was not found: the gate refutes the change, and the report shows the words."""
    return Citation(session_place(session.id), quote)


def shares_words(lesson: str, quote: str) -> bool:
    """Whether they share a word.

    An unrelated quote does not, but nor does a free paraphrase or another language.
    """
    return share_kept(lesson, quote) > 0


def is_evident(lesson: str, quote: str) -> bool:
    """Whether the quote has enough of the lesson's words, and none of its options is new or its sense reversed."""
    return (
        share_kept(lesson, quote) >= _LEAST_SHARE
        and is_negated(lesson) == is_negated(quote)
        and not unseen_options(lesson, quote)
    )


def unseen_options(lesson: str, source: str) -> list[str]:
    """The lesson's command-line options of which the source has no word. "Force push" shows `--force`."""
    words = set(split_terms(source))
    return [option for option in _OPTION.findall(lesson) if words.isdisjoint(split_terms(option))]
