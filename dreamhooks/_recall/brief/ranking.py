"""The order of the memories in the brief, and the line that each gets."""

import json
import sqlite3

from dreamhooks._core.clock import DAY, utc_date
from dreamhooks._core.memory import Anchor
from dreamhooks._recall.brief.idle_lessons import IS_IDLE
from dreamhooks._recall.brief.section import BriefEntry, Drafting
from dreamhooks._store.deliverable import DELIVERABLE, ONLY_OFFER, confining_globs, needs_leave, parse_checks
from dreamhooks._team.paths import MEMORIES
from dreamhooks._text.negation import are_opposed
from dreamhooks._text.prompting import one_line, shorten
from dreamhooks._text.terms import key_roots

_RECENT, _AGEING = 30 * DAY, 90 * DAY
# More than the largest brief holds, so that others can step in for entries that are withheld.
_ENOUGH_ENTRIES = 250
_MOST_ROWS = 3_000
_ALIKE = 0.6  # shared terms over all terms

_UNCONFIRMED_CHARS = 400  # `open_memory` has the rest
_APPROVED_COUNTS_AS = 2.5  # sessions in which the user said it; one in which the agent failed counts half

_OF_ONE_SUBJECT = """instr(checks, '["moment", ["subject"]]')"""
_SESSIONS = """CASE WHEN trust = 'observed' THEN 0 ELSE (
    SELECT count(DISTINCT CASE lineage WHEN '' THEN source ELSE lineage END) FROM evidence
    WHERE memory = id AND voice = '{}' AND position) END"""
STANDING = (
    "pinned OR (trust != 'observed' AND (kind IN ('rule', 'preference') OR sessions > 1 OR failures > 2))"
)
_RANKED = f"""
    SELECT id, text, text_key, kind, trust, pinned, home, anchors, checks, confirmed_at,
        {_SESSIONS.format("user")} AS sessions, {_SESSIONS.format("tool")} AS failures
    FROM memories WHERE {DELIVERABLE} AND ({{chosen}})
    ORDER BY pinned DESC, ({STANDING}) DESC, {IS_IDLE}, trust = 'observed',
        CASE WHEN {STANDING}
            THEN max(sessions, failures / 2.0, 2, (trust = 'approved') * {_APPROVED_COUNTS_AS}) END DESC,
        trust = 'observed' AND {_OF_ONE_SUBJECT},
        trust = 'observed' AND kind NOT IN ('rule', 'preference'),
        quality * CASE
            WHEN (kind = 'rule' AND trust != 'observed') OR confirmed_at > :now - {_RECENT} THEN 1.0
            WHEN confirmed_at > :now - {_AGEING} THEN 0.8 ELSE 0.5 END DESC,
        confirmed_at DESC, id
    LIMIT {_MOST_ROWS}"""


def ranked_rows(drafting: Drafting, chosen: str = "1") -> list[sqlite3.Row]:
    """The memories that meet our own SQL condition, best first, with near copies last."""
    _expire_at_next_decay(drafting)
    leading: list[tuple[set[str], sqlite3.Row]] = []
    near_copies: list[sqlite3.Row] = []
    for row in drafting.db.execute(_RANKED.format(chosen=chosen), {"now": drafting.now}):
        if row["text_key"] in drafting.given_globally:
            continue
        terms = key_roots(row["text"])
        alike = [] if row["pinned"] else [pair for pair in leading if _are_alike(terms, pair[0])]
        if not alike:
            leading.append((terms, row))
        elif not any(_adds_nothing(terms, row, *pair) for pair in alike):
            near_copies.append(row)  # one word can reverse a rule, so it only waits for the others
        if len(leading) == _ENOUGH_ENTRIES:
            break
    return ([row for _, row in leading] + near_copies)[:_ENOUGH_ENTRIES]


def _are_alike(terms: set[str], others: set[str]) -> bool:
    shared = len(terms & others)
    return shared > 0 and shared >= _ALIKE * (len(terms) + len(others) - shared)


def _adds_nothing(terms: set[str], row: sqlite3.Row, better_terms: set[str], better: sqlite3.Row) -> bool:
    """Whether a better memory says all that this one does.

    With other anchors, the better one could be withheld where this one holds.
    """
    is_part = terms <= better_terms and len(better_terms - terms) <= 2
    is_part = is_part and confining_globs(better["checks"]) in ([], confining_globs(row["checks"]))
    return is_part and row["anchors"] == better["anchors"] and not are_opposed(row["text"], better["text"])


def _expire_at_next_decay(drafting: Drafting) -> None:
    for age in (_RECENT, _AGEING):
        (oldest,) = drafting.db.execute(
            "SELECT min(confirmed_at) FROM memories WHERE status = 'active' AND confirmed_at > ?",
            (drafting.now - age,),
        ).fetchone()
        if oldest is not None:
            drafting.expire(oldest + age)


def moment_of(row: sqlite3.Row) -> str:
    """When the agent needs the memory, or "" if no model has said."""
    checks = parse_checks(row["checks"], row["text_key"], "start")
    return next((moment for test, _ in checks for moment in test.get("moment", ())), "")


def entry_of(row: sqlite3.Row) -> BriefEntry:
    text, remarks = row["text"], []
    if row["trust"] == "observed":
        text = text if row["pinned"] else shorten(text, _UNCONFIRMED_CHARS)
        remarks.append(f"unconfirmed, {utc_date(row['confirmed_at'])}")
    elif row["sessions"] > 1:
        remarks.append(f"said in {row['sessions']} sessions")
    if row["home"] and not row["home"].startswith(MEMORIES):
        remarks.append(f"written in {row['home']}, yet the user had to repeat it")
    if needs_leave(row["checks"], row["trust"]):
        remarks.append(ONLY_OFFER)
    if paths := tuple(confining_globs(row["checks"])):
        remarks.append(f"only in {', '.join(paths)}")
    line = one_line(f"- [{row['id']}] {text}" + (f" ({'; '.join(remarks)})" if remarks else ""))
    anchors = tuple(Anchor(*anchor) for anchor in json.loads(row["anchors"]))
    return BriefEntry(line, row["id"], anchors, is_rule=row["kind"] == "rule", paths=paths)
