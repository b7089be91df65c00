"""What one session was given, and why."""

from contextlib import closing, suppress
from typing import NamedTuple

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.project import Project
from dreamhooks._search.record_search import open_entry
from dreamhooks._search.searcher import Searcher
from dreamhooks._store.database import Database
from dreamhooks._store.deliveries import UNFINISHED, Delivery, session_deliveries
from dreamhooks._store.schema import open_store
from dreamhooks._text.prompting import abridged

_SHOWN_CHARS = 200
_BRIEFS = {"startup": "at the start", "clear": "after /clear", "compact": "after compaction"}
_OPENINGS = {
    "brief": "In the brief",
    UNFINISHED: "Unfinished work on the branch",
    "prompt": "At a prompt",
    "news": "Passed on",
    "file": "At a file",
    "fix": "After a failure",
    "subagent": "To a subagent",
    "guard": "A guard",
}


class Given(NamedTuple):
    at: float
    channel: str
    id: str  # a memory's, or a record entry's key
    text: str
    why: str


def delivered_to(project: Project, session: str) -> list[Delivery]:
    return [each for each in session_deliveries(project, session) if each.channel in _OPENINGS and each.item]


def given_to(project: Project, session: str) -> list[Given]:
    """The deliveries in order, each with today's words."""
    given = delivered_to(project, session)
    with open_store(project) as db, closing(Searcher(project)) as searcher:
        texts = {item: _text(db, searcher, item) for item in {each.item for each in given}}
    texts |= {each.item: "What that session left open" for each in given if each.channel == UNFINISHED}
    return [Given(each.at, each.channel, each.item, texts[each.item], _why(each)) for each in given]


def _why(delivery: Delivery) -> str:
    if delivery.channel == "brief":
        return f"{_OPENINGS['brief']} {_BRIEFS.get(delivery.why, 'on resuming')}"
    return ": ".join(filter(None, (_OPENINGS[delivery.channel], delivery.why)))


def _text(db: Database, searcher: Searcher, item: str) -> str:
    with suppress(DreamhooksError):
        if found := open_entry(db, item):
            return f"{found.entry.label}: {abridged(found.excerpt, _SHOWN_CHARS)}"
        if (memory := searcher.get(item)).status != "forgotten":
            return memory.text
    return "(removed since)"
