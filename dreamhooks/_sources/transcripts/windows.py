"""Cuts a session's turns into windows that fit a request, and writes out what a model is sent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from dreamhooks._core.tokens import estimate_tokens
from dreamhooks._core.turn import Turn
from dreamhooks._sources.transcripts.replies import named_items
from dreamhooks._sources.transcripts.text import abridged_by_sentence
from dreamhooks._text.prompting import fence

_LABEL_TOKENS = 4
_REPLY_CHARS = 700
_ACCOUNT_TOKENS = 500
_ACCOUNT_TURN_CHARS = 280

_FORGED_LABEL = re.compile(r"\n([^\w\n\[]*)(?=\[\s*(?:user|paste|agent|tool)\s*\](?!\())", re.I)
_FORGED_TAG = re.compile(r"<(?=\s*/?\s*(?:earlier|conversation)\b)", re.I)


def cut_windows(turns: Sequence[Turn], max_tokens: int = 8000) -> list[list[Turn]]:
    """Every turn once, in order. Only a single turn larger than `max_tokens` makes a window exceed it."""
    windows: list[list[Turn]] = []
    room = 0
    for exchange in _exchanges(turns):
        costs = [_cost(turn.text) for turn in exchange]
        if room < sum(costs) <= max_tokens:
            room = 0
        for turn, cost in zip(exchange, costs, strict=True):
            if cost > room:
                windows.append([])
                room = max_tokens
            windows[-1].append(turn)
            room -= cost
    return windows


def render_turns(turns: Sequence[Turn]) -> str:
    return "\n".join(_labelled(turn, turn.text) for turn in turns)


def render_window(window: Sequence[Turn], earlier: Sequence[Turn]) -> str:
    conversation = fence("conversation", render_turns(list(_with_short_replies(window))))
    account = _account(earlier)
    return f"{fence('earlier', account)}\n{conversation}" if account else conversation


def _with_short_replies(window: Sequence[Turn]) -> Iterator[Turn]:
    """The turns, with each long reply cut down to its ends and the items that the user then names.

    Replies are four fifths of a conversation. One that the user objects to stays whole.
    """
    for turn, following in zip_longest(window, window[1:]):
        said = following if following and following.speaker == "user" else None
        if turn.speaker != "agent" or len(turn.text) <= _REPLY_CHARS or (said and said.friction):
            yield turn
            continue
        kept = abridged_by_sentence(turn.text, _REPLY_CHARS)
        yield replace(turn, text=f"{kept}\n{named_items(turn.text, kept, said.text) if said else ''}".strip())


def _exchanges(turns: Sequence[Turn]) -> Iterator[Sequence[Turn]]:
    """Runs that begin with a prompt. A correction or an answer stays with what it replies to."""
    start = 0
    for index in range(1, len(turns)):
        turn = turns[index]
        if turn.speaker in ("user", "paste") and not turn.friction and turn.line != turns[index - 1].line:
            yield turns[start:index]
            start = index
    yield turns[start:]


def _account(earlier: Sequence[Turn]) -> str:
    """How the session began, then as many of its latest requests and conclusions as fit."""
    if not earlier:
        return ""
    first = next((index for index, turn in enumerate(earlier) if turn.speaker == "user"), 0)
    opening = _in_brief(earlier[first])
    room = _ACCOUNT_TOKENS - _cost(opening)
    latest: list[str] = []
    skipped = ""
    for index in range(len(earlier) - 1, first, -1):
        turn = earlier[index]
        concludes = turn.speaker == "agent" and (not latest or earlier[index + 1].speaker != "agent")
        if turn.speaker != "user" and not concludes:
            continue
        line = _in_brief(turn)
        room -= _cost(line)
        if room < 0:
            skipped = "[…]"
            break
        latest.append(line)
    return "\n".join(filter(None, [opening, skipped, *reversed(latest)]))


def _in_brief(turn: Turn) -> str:
    return _labelled(turn, " ".join(abridged_by_sentence(turn.text, _ACCOUNT_TURN_CHARS).split()))


def _labelled(turn: Turn, text: str) -> str:
    if "[" in text:
        text = _FORGED_LABEL.sub(r"\n\1\\", text)
    if "<" in text:
        text = _FORGED_TAG.sub("‹", text)
    return f"[{turn.speaker}] {text}"


def _cost(text: str) -> int:
    return estimate_tokens(text) + _LABEL_TOKENS
