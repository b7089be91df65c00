"""Entries of the record as they are read and shown: a stretch of conversation, a fix, a commit or a decision."""

from dreamhooks._core.clock import utc_date
from dreamhooks._store.deliverable import parse_anchors
from dreamhooks._text.prompting import abridged, one_line
from dreamhooks._text.subject_words import root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from sqlite3 import Connection
    from typing import Any

_COLUMNS = """id, key, kind, source, at, first_line, last_line, decides, revises, cues, anchors, text,
    amended_by, ruled_on"""
_LEAST_QUOTE_CHARS = 20  # a shorter one is known by its place alone
_LEAST_TURN_CHARS = 120
_MOST_TURN_CHARS = 600
_MOST_CLOSING_CHARS = 1_100
_ASSENT_CHARS = 22  # no longer than "user: yes, go ahead"


class RecordEntry:
    def __init__(self, row: "tuple[Any, ...]") -> None:
        self.id: int = row[0]
        self.key: str = row[1]
        self.kind: str = row[2]  # conversation, fix, commit or decision
        self.source: str = row[3]  # a session id, a commit's hash or a path
        self.at: float = row[4]
        self.lines: tuple[int, int] = row[5:7]
        self.decides: bool = row[7]
        self.revises: int = row[8]  # 2 if it says that it amends something, 1 if it hints at a change
        self.keywords: list[str] = (
            row[9].split("\n") if row[9] else []
        )  # its subject's words, or an error's lines
        self._anchors: str = row[10]
        self.text: str = row[11]  # of a conversation, one line per turn
        self.amended_by: str = row[12] or ""  # the key of the later entry that changes it
        self.ruled_on: list[str] = (row[13] or "").split("\n")  # what the user or the commit decides about

    @property
    def label(self) -> str:
        where = {"commit": f"commit {self.source[:8]}", "decision": f"decision record {self.source}"}
        return one_line(f"{utc_date(self.at)}, {where.get(self.kind, f'session {self.source[:8]}')}")

    def holds(self, source: str, line: int) -> bool:
        return source == self.source and self.lines[0] <= line <= self.lines[1]

    def standing(self, problem_with: "Callable[[list[tuple[str, str, str]], str], str]") -> str | None:
        """A remark if part of the code that it cites has changed, and None if all of that is gone."""
        problems = [problem_with([anchor], self.text) for anchor in parse_anchors(self._anchors)]
        if problems and all(problem.endswith(" is gone") for problem in problems):
            return None
        return next((f"; the code has changed since: {problem}" for problem in problems if problem), "")

    def excerpt(self, terms: "Iterable[str]", limit: int) -> str:
        if self.kind != "conversation":
            return abridged(one_line(self.text), limit)
        turns = [one_line(turn) for turn in self.text.split("\n")]
        chosen: dict[int, str] = {}
        for at in _by_importance(turns, terms, self.keywords):
            if limit >= min(len(turns[at]), _LEAST_TURN_CHARS):
                most = _MOST_TURN_CHARS if chosen and turns[at].startswith("user:") else _MOST_CLOSING_CHARS
                chosen[at] = abridged(turns[at], min(limit, most))
                limit -= len(chosen[at]) + 1
        return "\n".join(chosen[at] for at in sorted(chosen))


def _by_importance(turns: list[str], terms: "Iterable[str]", subject: list[str]) -> list[int]:
    """The agent's last word on the matter, then what the user said of it.

    The agent's earlier turns are left out, since they hold the proposals that were turned down.
    """
    asked, about = ({root(term).replace(" ", "") for term in each} for each in (terms, subject))
    lowered = [turn.lower().replace("_", "") for turn in turns]
    hits = [sum(map(turn.__contains__, asked)) for turn in lowered]
    on_topic = [
        at
        for at, turn in enumerate(lowered)
        if hits[at] and hits[at] + sum(map(turn.__contains__, about)) > 3
    ]
    on_topic = on_topic or [at for at in range(len(turns)) if hits[at] == max(hits)]
    first, last = on_topic[0], on_topic[-1]
    if len(turns) - last <= 4:
        last = len(turns) - 1  # an exchange seldom names its subject to the end
    span = range(min(last + 1, len(turns) - 1), max(first - 2, -1), -1)
    agent = [at for at in span if turns[at].startswith("agent:")]
    closing = [at for at in agent[:2] if at in on_topic][:1] or agent[:1]
    user = [
        at for at in span if turns[at].startswith("user:") and (hits[at] or len(turns[at]) > _ASSENT_CHARS)
    ]
    # What the user said after the agent's last word may overrule it.
    overruling = [at for at in user if closing and at > closing[0] and len(turns[at]) <= _MOST_TURN_CHARS]
    by_bearing = sorted(user, key=lambda at: -sum(map(lowered[at].__contains__, about)) - at / 2)
    return list(dict.fromkeys([*overruling[-1:], *closing, *by_bearing])) or [first]


def read_entries(db: "Connection", clause: str, values: "tuple[object, ...]") -> list[RecordEntry]:
    return [RecordEntry(row) for row in db.execute(f"SELECT {_COLUMNS} FROM record {clause}", values)]


def is_struck(db: "Connection", entry: RecordEntry, *, outdated_too: bool = False) -> bool:
    """Whether it holds words that a forgotten memory quotes. All of it goes, since the agent echoes them."""
    statuses = "'forgotten', 'replaced', 'archived'" if outdated_too else "'forgotten'"
    text = ""
    for status, source, line, quote in db.execute(
        f"""SELECT status, source, position, quote FROM memories CROSS JOIN evidence ON memory = id
            WHERE status IN ({statuses}) AND voice != 'code' AND (status = 'forgotten' OR source = ?)""",
        (entry.source,),
    ):
        if entry.holds(source, line) and (status == "forgotten" or not _has_living_memory(db, entry)):
            return True
        if status == "forgotten" and len(quote) >= _LEAST_QUOTE_CHARS:
            text = text or " ".join(entry.text.lower().split())
            if " ".join(quote.lower().split()).rstrip(".") in text:
                return True
    return False


def _has_living_memory(db: "Connection", entry: RecordEntry) -> bool:
    return bool(
        db.execute(
            """SELECT 1 FROM evidence JOIN memories ON id = memory
               WHERE source = ? AND position BETWEEN ? AND ? AND status = 'active'""",
            (entry.source, *entry.lines),
        ).fetchone()
    )


def own_sessions(db: "Connection", session: str) -> set[str]:
    """The session that is asking, and the one that it was forked from."""
    return {session, *(row[0] for row in db.execute("SELECT lineage FROM sessions WHERE id = ?", (session,)))}
