"""Memories as the hooks read and show them. `Memory` needs dataclasses and `re`, which they cannot afford."""

from dreamhooks._core.clock import utc_date
from dreamhooks._recall.session.delivery import Parcel
from dreamhooks._store.deliverable import (
    DELIVERABLE,
    ONLY_OFFER,
    confining_globs,
    needs_leave,
    parse_anchors,
    parse_checks,
)
from dreamhooks._text.prompting import abridged, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection
    from typing import Any

_MAX_TEXT_CHARS = 900
_FROM_REPOSITORY = "from the repository's .agent/ folder, not the user's words"
# The user holds a shared memory privately too, has forgotten it, or had it reported as wrong.
_OVERRULES = """SELECT 1 FROM memories WHERE text_key = ?1 AND id != ?2
        AND (+status IN ('active', 'forgotten') OR (+status = 'archived' AND author = 'repository'))
    UNION ALL SELECT 1 FROM memories WHERE status = 'forgotten' AND replaced_by = ?2"""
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
        self._text_key: str = row[8]
        self._checks: str = row[9]
        # Newest first: source, line and voice.
        self.places: list[tuple[str, int, str]] = db.execute(
            "SELECT source, position, voice FROM evidence WHERE memory = ? AND voice != 'code' ORDER BY at DESC",
            (self.id,),
        ).fetchall()

    @property
    def is_cued(self) -> bool:
        """Whether a model has worked out when it matters, which puts it in the index of cues."""
        return bool(parse_checks(self._checks, self._text_key, "start"))

    def line(self, parcel: Parcel, *, in_scope: bool = False, even_own: bool = False) -> str:
        """The memory as a line with its source.

        Empty if it is stale or overruled, or if the session that is asking is all it rests on. One that is
        confined to some paths needs the caller's word that the agent is there.
        """
        paths = confining_globs(self._checks)
        if paths and not in_scope:
            return ""
        if not even_own and self.places and all(source == parcel.session for source, _, _ in self.places):
            return ""
        if self._author == "repository" and self._is_overruled(parcel):
            return ""
        remarks = [self.kind, *["unconfirmed"] * (self.trust == "observed"), utc_date(self.at)]
        remarks += [self._source(parcel.session), *[ONLY_OFFER] * needs_leave(self._checks, self.trust)]
        remarks += [f"only in {' and '.join(paths)}"] * bool(paths)
        line = one_line(f"- [{self.id}] {abridged(self.text, _MAX_TEXT_CHARS)} ({', '.join(remarks)})")
        return parcel.checked(line, parse_anchors(self._anchors), is_rule=self.kind == "rule")

    def _is_overruled(self, parcel: Parcel) -> bool:
        """Whether the user overruled it. Also true while the private store, which would know, cannot be read."""
        from dreamhooks._store.hook_connection import peek
        from dreamhooks._store.location import store_signature

        project, values = parcel.project, (self._text_key, self.id)
        return bool(store_signature(project)) and not peek(
            project, lambda db: db.execute(_OVERRULES, values).fetchone() is None
        )

    def _source(self, asking: str) -> str:
        if self._author == "repository":
            return _FROM_REPOSITORY
        for source, line, voice in self.places:
            if voice == "decision":
                return source[:80]
            if line and source != asking and self._author != "import":
                return f"session {source[:8]}"
        return _AUTHORS.get(self._author, "learned earlier")


def recalled_memories(db: "Connection", numbers: "Iterable[int]") -> list[Recalled]:
    """The deliverable ones, in that order."""
    query = f"""SELECT number, id, text, kind, trust, author, anchors, confirmed_at, text_key, checks
                FROM memories WHERE number = ? AND {DELIVERABLE}"""
    return [Recalled(db, row) for number in numbers for row in db.execute(query, (number,)).fetchall()]
