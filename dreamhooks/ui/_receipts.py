"""A quote with the conversation around it, as far as the store has kept that."""

from typing import NamedTuple

from dreamhooks.core._memory import Evidence
from dreamhooks.core._prompting import shorten
from dreamhooks.core._quotes import find_quote
from dreamhooks.core._turn import Turn
from dreamhooks.sources.rules._voices import with_voices
from dreamhooks.store._conversations import session_turns
from dreamhooks.store._database import Database

_AROUND_CHARS = 280


class Said(NamedTuple):
    speaker: str
    before: str
    quote: str = ""
    after: str = ""


class Receipt(NamedTuple):
    evidence: Evidence
    turns: list[Said]


def in_context(db: Database, evidence: Evidence) -> Receipt:
    turns = with_voices(session_turns(db, evidence.source)) if evidence.position else []
    for index, turn in enumerate(turns):
        if turn.line == evidence.position and (quote := _spelling(turn, evidence.quote)):
            before, _, after = turn.text.partition(quote)
            earlier = [Said(each.speaker, _ending(each.text)) for each in turns[:index][-1:]]
            later = [Said(each.speaker, _opening(each.text)) for each in turns[index + 1 : index + 2]]
            quoted = Said(turn.speaker, _ending(before), quote, _opening(after))
            return Receipt(evidence, [*earlier, quoted, *later])
    return Receipt(evidence, [Said(evidence.voice, "", evidence.quote)])


def _spelling(turn: Turn, quote: str) -> str | None:
    return quote if quote in turn.text else find_quote(turn.text, quote)


def _opening(text: str) -> str:
    return shorten(text, _AROUND_CHARS)


def _ending(text: str) -> str:
    tail = text[-_AROUND_CHARS:]
    return text if tail == text else f"… {tail.partition(' ')[2] or tail}"
