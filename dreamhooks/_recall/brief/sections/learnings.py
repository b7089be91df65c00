"""The memories, best first. This section comes last, so it is the first to give way."""

import json
import sqlite3
from collections.abc import Iterator

from dreamhooks._core.clock import DAY, utc_date
from dreamhooks._core.memory import Anchor
from dreamhooks._recall.brief.idle_lessons import HAS_SUNK
from dreamhooks._recall.brief.section import Drafting, Entry, Section
from dreamhooks._text.prompting import one_line
from dreamhooks._text.terms import key_roots

_RECENT, _AGEING = 30 * DAY, 90 * DAY
# More than the largest brief holds, so that others can step in for entries that are withheld.
_ENOUGH_ENTRIES = 250
_MOST_ROWS = 3_000
_ALIKE = 0.6  # shared terms over all terms

_RANKED = f"""
    SELECT id, text, kind, trust, pinned, home, anchors, confirmed_at FROM memories
    WHERE status = 'active' AND kind NOT IN ('note', 'primer')
    ORDER BY pinned DESC, {HAS_SUNK}, trust = 'observed', quality * CASE
        WHEN (kind = 'rule' AND trust != 'observed') OR confirmed_at > :now - {_RECENT} THEN 1.0
        WHEN confirmed_at > :now - {_AGEING} THEN 0.8 ELSE 0.5 END DESC,
        confirmed_at DESC, id
    LIMIT {_MOST_ROWS}"""


def _entries(drafting: Drafting) -> Iterator[Entry]:
    _expire_at_next_decay(drafting)
    leading: list[tuple[set[str], sqlite3.Row]] = []
    near_copies: list[sqlite3.Row] = []
    for row in drafting.db.execute(_RANKED, {"now": drafting.now}):
        terms = key_roots(row["text"])
        alike = [] if row["pinned"] else [pair for pair in leading if _are_alike(terms, pair[0])]
        if not alike:
            leading.append((terms, row))
        elif not any(_adds_nothing(terms, row, *pair) for pair in alike):
            near_copies.append(row)  # one word can reverse a rule, so it only waits for the others
        if len(leading) == _ENOUGH_ENTRIES:
            break
    yield from map(_entry, ([row for _, row in leading] + near_copies)[:_ENOUGH_ENTRIES])


def _are_alike(terms: set[str], others: set[str]) -> bool:
    shared = len(terms & others)
    return shared > 0 and shared >= _ALIKE * (len(terms) + len(others) - shared)


def _adds_nothing(terms: set[str], row: sqlite3.Row, better_terms: set[str], better: sqlite3.Row) -> bool:
    """With other anchors, the better one could be withheld where this one holds."""
    return terms <= better_terms and len(better_terms - terms) <= 2 and row["anchors"] == better["anchors"]


def _expire_at_next_decay(drafting: Drafting) -> None:
    for age in (_RECENT, _AGEING):
        (oldest,) = drafting.db.execute(
            "SELECT min(confirmed_at) FROM memories WHERE status = 'active' AND confirmed_at > ?",
            (drafting.now - age,),
        ).fetchone()
        if oldest is not None:
            drafting.expire(oldest + age)


def _entry(row: sqlite3.Row) -> Entry:
    remarks = [f"unconfirmed, {utc_date(row['confirmed_at'])}"] if row["trust"] == "observed" else []
    if row["home"]:
        remarks.append(f"written in {row['home']}, yet the user had to repeat it")
    line = one_line(f"- [{row['id']}] {row['text']}" + (f" ({'; '.join(remarks)})" if remarks else ""))
    anchors = tuple(Anchor(*anchor) for anchor in json.loads(row["anchors"]))
    return Entry(line, row["id"], anchors, is_rule=row["kind"] == "rule")


SECTION = Section(
    "learnings", 90, "Learned in earlier sessions (the code and the user outrank this)", _entries
)
