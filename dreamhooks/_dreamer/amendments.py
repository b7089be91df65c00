"""Links an entry of the record to the later one that changes it, so that no hook has to work that out."""

from dreamhooks._recall.session.matching import Match, Query, best_matches
from dreamhooks._recall.session.thresholds import central_terms, has_name, length_discount
from dreamhooks._search.record_entries import RecordEntry, read_entries
from dreamhooks._store.database import Database
from dreamhooks._text.subject_words import root

_LEAST_KINSHIP = (0.35, 0.3, 0.25, 0.2)  # by how plain it is that the later one changes the earlier
_NEAR_CLOSEST = 0.75
_LEAST_SHARED_SUBJECT = 2.0
_MOST_KIN = 5
_MOST_LINKED = 500  # of one run's new entries, the latest


def link_amendments(db: Database) -> None:
    """Brings the links up to date for the entries that are new, and for those on their subjects."""
    clause = """WHERE amended_by IS NULL AND kind != 'fix' AND (kind != 'commit' OR decides OR revises)
        ORDER BY kind = 'commit', at DESC LIMIT ?"""
    new = read_entries(db, clause, (_MOST_LINKED,))
    db.execute("UPDATE record SET amended_by = '' WHERE amended_by IS NULL")
    touched = {entry.key: entry for entry in new}
    touched |= {
        other.key: other for entry in filter(_may_amend, new) for other, _ in _on_subject_of(db, entry)
    }
    for entry in touched.values():
        if entry.decides:
            later = _amendment_of(db, entry)
            db.execute(
                "UPDATE record SET amended_by = ? WHERE id = ?", (later.key if later else "", entry.id)
            )


def _may_amend(entry: RecordEntry) -> bool:
    """Whether an entry may amend an earlier one.

    Commits on one subject follow each other all day, so a commit has to say that it changes a decision.
    """
    return entry.kind != "commit" or entry.revises > 0


def _on_subject_of(db: Database, entry: RecordEntry) -> list[tuple[RecordEntry, Match]]:
    return [
        (other, match)
        for match in best_matches(db, "record_index", Query(entry.keywords), _MOST_KIN, _LEAST_SHARED_SUBJECT)
        if match.document != entry.id and match.share >= _LEAST_KINSHIP[2] / 2
        for other in read_entries(db, "WHERE id = ? AND kind != 'fix'", (match.document,))
    ]


def _amendment_of(db: Database, entry: RecordEntry) -> RecordEntry | None:
    """The latest of its close kin. An amendment shares the words of the decision, though seldom a prompt's."""
    kin = [
        (closeness, other)
        for other, match in _on_subject_of(db, entry)
        if (other.at, other.id) > (entry.at, entry.id) and _may_amend(other)
        if (closeness := _kinship(entry, other, match)) >= _least_kinship(entry, other)
    ]
    closest = max((closeness for closeness, _ in kin), default=0.0)
    near = (other for closeness, other in kin if closeness >= _NEAR_CLOSEST * closest)
    return max(near, key=lambda other: (other.revises > 0, other.at, other.id), default=None)


def _least_kinship(entry: RecordEntry, later: RecordEntry) -> float:
    """How alike two entries must be for one to amend the other.

    People seldom announce an amendment, so a later word on the same name in the code needs less.
    """
    if has_name(central_terms(entry, later.keywords)):
        return _LEAST_KINSHIP[3 if later.revises else 2]
    return _LEAST_KINSHIP[later.revises]


def _kinship(entry: RecordEntry, other: RecordEntry, match: Match) -> float:
    """How much of each one's subject the other has, since a long text holds the words of many in passing."""
    text = entry.text.lower().replace("_", "")
    returned = sum(root(word).replace(" ", "") in text for word in other.keywords) / max(
        1, len(other.keywords)
    )
    return float((match.share * length_discount(other) * returned * length_discount(entry)) ** 0.5)
