"""The user's own words, a prompt to a line, as they are set side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from dreamhooks._core.clock import utc_date
from dreamhooks._core.turn import INTERRUPTED, Turn
from dreamhooks._store.conversations import Session, Window, list_windows
from dreamhooks._store.database import Database
from dreamhooks._store.jobs import finished_keys
from dreamhooks._tasks.relevant import most_relevant
from dreamhooks._tasks.sessions.stored_turns import voiced_window
from dreamhooks._tasks.task import View
from dreamhooks._text.prompting import abridged, one_line
from dreamhooks._text.quotes import find_quote

_NEW_CHARS, _EARLIER_CHARS = 360, 200
_MOST_EARLIER_WINDOWS = 200
_MOST_PROMPTS_PER_WINDOW = 120


@dataclass(frozen=True)
class Prompt:
    session: Session
    turn: Turn
    shown: str

    def find(self, quote: str) -> str | None:
        """The quote as the user spelled it, or None if it is not in this prompt."""
        return find_quote(self.turn.text, quote)


def prompts_in(db: Database, window: Window, chars: int = _NEW_CHARS) -> list[Prompt]:
    """The distinct prompts that are long enough to be quoted. Pastes are left out."""
    by_text: dict[str, Prompt] = {}
    lead = ""
    for turn in voiced_window(db, window):
        if turn.speaker == "user" and find_quote(turn.text, turn.text[:_EARLIER_CHARS]):
            shown = lead + abridged(one_line(turn.text), chars)
            by_text.setdefault(turn.text, Prompt(window.session, turn, shown))
        lead = "(interrupting the agent) " * (turn.text == INTERRUPTED)
    return list(by_text.values())[:_MOST_PROMPTS_PER_WINDOW]


def earlier_prompts(view: View, task: str, new: Sequence[Prompt], room: int) -> list[Prompt]:
    """The prompts that the task has read and no memory accounts for: the ones most like `new`, then the latest."""
    read = finished_keys(view.db, task)
    windows = [w for w in list_windows(view.db) if w.key in read and view.options.selects(w.session)]
    windows.sort(key=lambda window: (window.session.last_at, window.first_turn))
    places = "SELECT source, position, sum(length(quote)) FROM evidence GROUP BY source, position"
    quoted = {(source, line): chars for source, line, chars in view.db.execute(places)}
    prompts = [
        prompt
        for window in windows[-_MOST_EARLIER_WINDOWS:]
        for prompt in prompts_in(view.db, window, _EARLIER_CHARS)
        # What is left of a prompt beside its quotes may be another request.
        if 2 * quoted.get((prompt.session.id, prompt.turn.line), 0) < len(prompt.shown)
    ]
    chosen = set(most_relevant(prompts, lambda p: p.shown, [p.shown for p in new], room * 3 // 4, 3))
    room -= sum(len(prompt.shown) for prompt in chosen)
    for prompt in reversed(prompts):
        if prompt not in chosen and len(prompt.shown) <= room:
            chosen.add(prompt)
            room -= len(prompt.shown)
    return [prompt for prompt in prompts if prompt in chosen]


def render_prompts(prompts: Sequence[Prompt], *, first: int) -> str:
    """The prompts under their sessions, numbered from `first`."""
    lines = []
    for session, numbered in groupby(enumerate(prompts, first), lambda pair: pair[1].session):
        lines.append(f"Session {session.lineage[:4]}, {utc_date(session.last_at)}")
        lines += [f"{number}. {prompt.shown}" for number, prompt in numbered]
    return "\n".join(lines)
