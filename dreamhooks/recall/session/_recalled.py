"""Memories as the hooks read and show them."""

from dreamhooks.core._clock import utc_date
from dreamhooks.core._fastjson import parse_object
from dreamhooks.recall.session._handover import Handover, abridged, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection
    from typing import Any

DELIVERABLE = "status = 'active' AND kind NOT IN ('note', 'primer')"
_MAX_TEXT_CHARS = 900
_AUTHORS = {"user": "written by the user", "agent": "noted by an agent", "import": "imported"}


class Recalled:
    def __init__(self, db: "Connection", row: "tuple[Any, ...]") -> None:
        self.number: int = row[0]
        self.id: str = row[1]
        self.text: str = row[2]
        self.kind: str = row[3]
        self.trust: str = row[4]
        self._author: str = row[5]
        self._anchors: str = row[6]
        self.at: float = row[7]
        # Newest first: source, line and voice.
        self.places: list[tuple[str, int, str]] = db.execute(
            "SELECT source, position, voice FROM evidence WHERE memory = ? AND voice != 'code' ORDER BY at DESC",
            (self.id,),
        ).fetchall()

    def line(self, handover: Handover) -> str:
        """With its source. Empty if it is stale, or if the session that is asking is all it rests on."""
        if self.places and all(source == handover.session for source, _, _ in self.places):
            return ""
        remarks = [self.kind, *["unconfirmed"] * (self.trust == "observed"), utc_date(self.at)]
        remarks.append(self._source(handover.session))
        line = one_line(f"- [{self.id}] {abridged(self.text, _MAX_TEXT_CHARS)} ({', '.join(remarks)})")
        return handover.checked(line, parse_anchors(self._anchors), is_rule=self.kind == "rule")

    def _source(self, asking: str) -> str:
        for source, line, voice in self.places:
            if voice == "decision":
                return source[:80]
            if line and source != asking and self._author != "import":
                return f"session {source[:8]}"
        return _AUTHORS.get(self._author, "learned earlier")


def recalled_memories(db: "Connection", numbers: "Iterable[int]") -> list[Recalled]:
    """The deliverable ones, in that order."""
    query = f"""SELECT number, id, text, kind, trust, author, anchors, confirmed_at FROM memories
                WHERE number = ? AND {DELIVERABLE}"""
    return [Recalled(db, row) for number in numbers for row in db.execute(query, (number,)).fetchall()]


def parse_anchors(column: str) -> list[tuple[str, str, str]]:
    anchors: Any = parse_object(f'{{"":{column}}}'.encode()).get("", [])
    return [(path, symbol, value) for path, symbol, value in anchors]
