"""When a match is strong enough to speak up about. A wrong delivery costs more than a missed one."""

from dreamhooks.recall._entries import Entry, is_struck, read_entries
from dreamhooks.recall._matching import Match, Query, best_matches
from dreamhooks.recall._recalled import Recalled, recalled_memories
from dreamhooks.recall._words import root, telling_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_LEAST_WEIGHT = 2.4
_LEAST_SHARE = 0.3
_SURE_SHARE = 0.6  # below this, the match must also stand out
_LEAD = 1.4
_SHORT_ENTRY_CHARS = 2_500

_LEAST_MEMORY_WEIGHT = 1.5
_LEAST_KINSHIP = 0.22
_LEAST_KINSHIP_UNSAID = 0.5  # when the later one does not say that it changes anything
_LEAST_SHARED_SUBJECT = 2.4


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
    for match in best_matches(db, "record_index", query, 8, _LEAST_WEIGHT / _LEAD):
        for entry in read_entries(db, "WHERE id = ? AND kind != 'fix'", (match.document,)):
            if entry.source not in own:
                # A long text shares more words with anything.
                scored.append((min(1.0, _SHORT_ENTRY_CHARS / len(entry.text)) ** 0.2, entry, match))
    scored.sort(key=lambda each: -each[0] * each[2].weight)
    deciding = next((each for each in scored if each[1].decides), None)
    if not deciding:
        return [], None
    discount, entry, match = deciding
    weight, share = discount * match.weight, discount * match.share
    if weight < _LEAST_WEIGHT or share < _LEAST_SHARE or is_struck(db, entry):
        return [], None
    kin = kin_of(db, entry, own)
    family = {entry.id, *(each.id for each in kin)}
    rival = next((each[0] * each[2].weight for each in scored if each[1].id not in family), 0.0)
    if share < _SURE_SHARE and weight < _LEAD * rival:
        return [], None
    return in_succession(db, entry, kin), match


def kin_of(db: "Connection", entry: Entry, own: set[str]) -> list[Entry]:
    """Entries on the same subject. An amendment shares the decision's words, though seldom the prompt's."""
    kin = []
    for match in best_matches(db, "record_index", Query(entry.cues), 6, _LEAST_SHARED_SUBJECT):
        for other in read_entries(db, "WHERE id = ? AND kind != 'fix' AND decides", (match.document,)):
            later = max(entry, other, key=_order)
            # A long text holds a subject's words in passing, so they must be part of its own subject too.
            shared = {root(term) for term in match.terms} & {root(term) for term in other.cues}
            is_kin = match.share >= (_LEAST_KINSHIP if later.revises else _LEAST_KINSHIP_UNSAID)
            if other.id != entry.id and other.source not in own and is_kin and len(shared) >= 3:
                kin.append(other)
    return kin


def in_succession(db: "Connection", entry: Entry, kin: list[Entry]) -> list[Entry]:
    """At most two, the later first. Nothing if the last word on the subject has been struck."""
    later = [each for each in kin if _order(each) > _order(entry)]
    if later:
        pair = [max(later, key=lambda each: (each.revises, *_order(each))), entry]
    else:
        pair = [entry, *(kin[:1] if entry.revises else [])]
    if is_struck(db, pair[0], outdated_too=True):
        return []
    return [pair[0], *(each for each in pair[1:] if not is_struck(db, each))]


def _order(entry: Entry) -> tuple[float, int]:
    return entry.at, entry.id
