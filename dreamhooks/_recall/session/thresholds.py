"""When a match is strong enough to speak up about. A wrong delivery costs more than a missed one."""

from dreamhooks._recall.session.matching import Match, Query, best_matches, weighed_in_project
from dreamhooks._recall.session.recalled import Recalled, recalled_memories
from dreamhooks._search.record_entries import RecordEntry, is_struck, read_entries
from dreamhooks._text.subject_words import root, telling_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_LEAST_MEMORY_WEIGHT = 1.5
_LEAST_CUED_WEIGHT, _LEAST_CUED_SHARE = 2.0, 0.3
_LEAST_CLEAR_CUED_WEIGHT, _CLEAR_CUED_SHARE = 1.3, 0.8
_MOST_CUED = 3
_NEAR_BEST = 0.7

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

# A conversation that a model has read speaks through its lessons.
_UNREAD = """kind != 'fix' AND NOT EXISTS (SELECT 1 FROM windows JOIN finished_jobs USING (key)
    WHERE task = 'extract' AND session = source
    AND record.first_turn BETWEEN windows.first_turn AND windows.last_turn)"""


def sure_memories(db: "Connection", query: Query) -> list[tuple[Recalled, Match]]:
    """The memories that the query is about, best first: by their cues, or else by their own words."""
    near = best_matches(db, "cue_index", query, _MOST_CUED, _LEAST_CLEAR_CUED_WEIGHT)
    cued = [
        (memory, match)
        for match in (weighed_in_project(db, each, query) for each in near if each.share >= _LEAST_CUED_SHARE)
        if _is_called_for(match)
        for memory in recalled_memories(db, [match.document])
    ]
    worded = [
        (memory, match)
        for match in best_matches(db, "memory_index", query, 6, _LEAST_MEMORY_WEIGHT)
        for memory in recalled_memories(db, [match.document])
        if not memory.is_cued and _is_mutual(memory, match)
    ]
    sure = sorted(cued + worded, key=lambda pair: -pair[1].weight)
    return [pair for pair in sure if pair[1].weight >= _NEAR_BEST * sure[0][1].weight]


def _is_called_for(match: Match) -> bool:
    """Whether a prompt shares two rare words or so with the cues, or fewer that are nearly all that it says."""
    least = _LEAST_CLEAR_CUED_WEIGHT if match.share >= _CLEAR_CUED_SHARE else _LEAST_CUED_WEIGHT
    return len(match.terms) > 1 and match.weight >= least and match.share >= _LEAST_CUED_SHARE


def _is_mutual(memory: Recalled, match: Match) -> bool:
    """Whether the query and the memory are each, in good part, about the other."""
    words = {root(word) for word in telling_words(memory.text) if word}
    covered = min(1.0, len(match.terms) / max(1, len(words)))
    return len(match.terms) > 1 and covered * min(1.0, match.share) >= (0.1 if len(match.terms) > 2 else 0.2)


def sure_entries(db: "Connection", query: Query, own: set[str]) -> tuple[list[RecordEntry], Match | None]:
    """The entry that the prompt is about, with the one that amends it or that it amends. The later comes first."""
    scored = []
    for match in best_matches(db, "record_index", query, 8, _LEAST_WEIGHT_WITH_NAME / _LEAD):
        for entry in read_entries(db, "WHERE id = ? AND kind != 'fix'", (match.document,)):
            if entry.source not in own:
                scored.append((_bearing(entry, match), entry, match))
    scored.sort(key=lambda each: -each[0])
    deciding = next((each for each in scored if _rules_on_rare_word(*each[1:])), None)
    if not deciding:
        return [], None
    bearing, entry, match = deciding
    weight, share = length_discount(entry) * match.weight, length_discount(entry) * match.share
    if not _is_about(entry, match, weight, share) or is_struck(db, entry):
        return [], None
    linked = read_entries(
        db, "WHERE key = ?1 OR amended_by = ?2 ORDER BY at DESC", (entry.amended_by, entry.key)
    )
    family = {entry.id, *(each.id for each in linked)}
    rival = next((each[0] for each in scored if each[1].id not in family), 0.0)
    if share < _SURE_SHARE and bearing < _LEAD * rival:
        return [], None
    return in_succession(db, entry, [each for each in linked if each.source not in own]), match


def in_succession(db: "Connection", entry: RecordEntry, linked: list[RecordEntry]) -> list[RecordEntry]:
    """The entry and its amendment, the later first.

    Nothing if the later has been struck, or a model has read it.
    """
    pair = sorted([entry, *linked[:1]], key=lambda each: (-each.at, -each.id))
    is_unread = db.execute(f"SELECT 1 FROM record WHERE id = ? AND {_UNREAD}", (pair[0].id,)).fetchone()
    if not is_unread or is_struck(db, pair[0], outdated_too=True):
        return []
    return [pair[0], *(each for each in pair[1:] if not is_struck(db, each))]


def _rules_on_rare_word(entry: RecordEntry, match: Match) -> bool:
    """Whether the user's own words there, or the commit, decide something about a rare word of the prompt."""
    return entry.decides and any(root(term) in entry.ruled_on for term in match.rare_terms)


def _is_about(entry: RecordEntry, match: Match, weight: float, share: float) -> bool:
    """Whether the entry is about what the prompt asks.

    A text can hold the prompt's words and be about something else, so a partial match must hit its subject.
    """
    central = central_terms(entry, match.terms)
    if has_name(central):
        return weight >= _LEAST_WEIGHT_WITH_NAME and share >= _LEAST_SHARE_WITH_NAME
    if share >= _SURE_SHARE:
        return weight >= _LEAST_CLEAR_WEIGHT
    return weight >= _LEAST_WEIGHT and share >= _LEAST_SHARE and len(central) >= _LEAST_CENTRAL


def _bearing(entry: RecordEntry, match: Match) -> float:
    """The match's weight, less what the entry says only in passing."""
    central = len(central_terms(entry, match.terms)) / len(match.terms)
    return length_discount(entry) * match.weight * (_IN_PASSING + (1 - _IN_PASSING) * central)


def central_terms(entry: RecordEntry, terms: list[str]) -> set[str]:
    """The roots of those terms that are of the entry's subject."""
    roots = tuple(map(root, terms))
    return {root(word) for word in entry.keywords if word.startswith(roots)}.intersection(roots)


def has_name(terms: set[str]) -> bool:
    """Whether one of them is a name from the code."""
    return any(" " in term for term in terms)


def length_discount(entry: RecordEntry) -> float:
    """A factor of at most 1, since a long text shares more words with anything."""
    return float(min(1.0, _SHORT_ENTRY_CHARS / len(entry.text)) ** 0.2)
