"""When a match is strong enough to speak up about. A wrong delivery costs more than a missed one."""

from dreamhooks._recall.session.matching import Match, Query, best_matches
from dreamhooks._recall.session.recalled import Recalled, recalled_memories
from dreamhooks._search.record_entries import Entry, is_struck, read_entries
from dreamhooks._text.subject_words import root, telling_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_LEAST_WEIGHT = 2.4
_LEAST_CLEAR_WEIGHT = 2.0
_LEAST_CENTRAL = 3
_LEAST_SHARE = 0.3
_LEAST_SHARE_WITH_NAME = 0.2
_LEAST_WEIGHT_WITH_NAME = 1.15  # a name that very few entries hold is enough
_IN_PASSING = 0.5  # what a shared word counts for when it is not of the entry's subject
_SURE_SHARE = 0.6  # below this, the match must also stand out
_LEAD = 1.4
_SHORT_ENTRY_CHARS = 2_500

_LEAST_MEMORY_WEIGHT = 1.5
_LEAST_KINSHIP = (0.35, 0.3, 0.25, 0.2)  # by how plain it is that the later one changes the earlier
_NEAR_CLOSEST = 0.75
_LEAST_SHARED_SUBJECT = 2.0


def sure_memories(db: "Connection", query: Query) -> list[tuple[Recalled, Match]]:
    """The prompt and the memory must each be, in good part, about the other."""
    sure = []
    for match in best_matches(db, "memory_index", query, 6, _LEAST_MEMORY_WEIGHT):
        for memory in recalled_memories(db, [match.document]):
            words = {root(word) for word in telling_words(memory.text) if word}
            covered = min(1.0, len(match.terms) / max(1, len(words)))
            needed = 0.1 if len(match.terms) > 2 else 0.2
            if len(match.terms) > 1 and covered * min(1.0, match.share) >= needed:
                sure.append((memory, match))
    return [pair for pair in sure if pair[1].weight >= 0.7 * sure[0][1].weight]


def sure_entries(db: "Connection", query: Query, own: set[str]) -> tuple[list[Entry], Match | None]:
    """The entry that the prompt is about and its kin, the latest first."""
    scored = []
    for match in best_matches(db, "record_index", query, 8, _LEAST_WEIGHT_WITH_NAME / _LEAD):
        for entry in read_entries(db, "WHERE id = ? AND kind != 'fix'", (match.document,)):
            if entry.source not in own:
                scored.append((_bearing(entry, match), entry, match))
    scored.sort(key=lambda each: -each[0])
    deciding = next((each for each in scored if each[1].decides), None)
    if not deciding:
        return [], None
    bearing, entry, match = deciding
    weight, share = _discount(entry) * match.weight, _discount(entry) * match.share
    if not _is_about(entry, match, weight, share) or is_struck(db, entry):
        return [], None
    kin = kin_of(db, entry, own)
    family = {entry.id, *(each.id for each in kin)}
    rival = next((each[0] for each in scored if each[1].id not in family), 0.0)
    if share < _SURE_SHARE and bearing < _LEAD * rival:
        return [], None
    return in_succession(db, entry, kin), match


def _is_about(entry: Entry, match: Match, weight: float, share: float) -> bool:
    """A text can hold the prompt's words and be about something else, so a partial match must hit its subject."""
    central = _central(entry, match.terms)
    if _has_name(central):
        return weight >= _LEAST_WEIGHT_WITH_NAME and share >= _LEAST_SHARE_WITH_NAME
    if share >= _SURE_SHARE:
        return weight >= _LEAST_CLEAR_WEIGHT
    return weight >= _LEAST_WEIGHT and share >= _LEAST_SHARE and len(central) >= _LEAST_CENTRAL


def _bearing(entry: Entry, match: Match) -> float:
    """The match's weight, less what the entry says only in passing."""
    central = len(_central(entry, match.terms)) / len(match.terms)
    return _discount(entry) * match.weight * (_IN_PASSING + (1 - _IN_PASSING) * central)


def _central(entry: Entry, terms: list[str]) -> set[str]:
    roots = tuple(map(root, terms))
    return {root(cue) for cue in entry.cues if cue.startswith(roots)}.intersection(roots)


def _has_name(terms: set[str]) -> bool:
    """One from the code."""
    return any(" " in term for term in terms)


def kin_of(db: "Connection", entry: Entry, own: set[str]) -> list[Entry]:
    """Entries on the same subject, the closest first.

    An amendment shares the words of the decision that it changes, though seldom those of the prompt.
    """
    kin = []
    for match in best_matches(db, "record_index", Query(entry.cues), 5, _LEAST_SHARED_SUBJECT):
        if match.document == entry.id or match.share < _LEAST_KINSHIP[2] / 2:
            continue
        for other in read_entries(db, "WHERE id = ? AND kind != 'fix'", (match.document,)):
            closeness = kinship(entry, other, match)
            if other.source not in own and closeness >= _least_kinship(entry, other):
                kin.append((closeness, other))
    kin.sort(key=lambda pair: -pair[0])
    return [other for closeness, other in kin if closeness >= _NEAR_CLOSEST * kin[0][0]]


def _least_kinship(entry: Entry, other: Entry) -> float:
    """People seldom announce an amendment, so a later word on the same name in the code is taken for one."""
    later = max(entry, other, key=_order)
    same_name = _has_name(_central(entry, other.cues))
    if not other.decides and other is not later:
        return float("inf")
    if same_name:
        return _LEAST_KINSHIP[3 if later.revises else 2]
    return _LEAST_KINSHIP[later.revises]


def kinship(entry: Entry, other: Entry, match: Match) -> float:
    """Both ways, since a long text holds the words of many subjects in passing."""
    text = entry.text.lower().replace("_", "")
    returned = sum(root(cue).replace(" ", "") in text for cue in other.cues) / max(1, len(other.cues))
    return float((match.share * _discount(other) * returned * _discount(entry)) ** 0.5)


def in_succession(db: "Connection", entry: Entry, kin: list[Entry]) -> list[Entry]:
    """At most two, the later first. Nothing if the last word on the subject has been struck."""
    later = [each for each in kin if _order(each) > _order(entry)]
    latest = max(later, key=lambda each: (each.revises > 0, *_order(each)), default=None)
    pair = [latest, entry] if latest else [entry, *kin[:1]]
    if is_struck(db, pair[0], outdated_too=True):
        return []
    return [pair[0], *(each for each in pair[1:] if not is_struck(db, each))]


def _discount(entry: Entry) -> float:
    """A long text shares more words with anything."""
    return float(min(1.0, _SHORT_ENTRY_CHARS / len(entry.text)) ** 0.2)


def _order(entry: Entry) -> tuple[float, int]:
    return entry.at, entry.id
