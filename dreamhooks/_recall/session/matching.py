"""How much of a text an indexed document accounts for. Unlike BM25, the figure can say "none of them"."""

from math import log

from dreamhooks._text.subject_words import root, telling_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from sqlite3 import Connection

MOST_TERMS = 40
_MOST_HOLDERS = 200  # a word in more documents than this singles none out
_FEW_HOLDERS, _RARE_SHARE = 3, 0.02
_NAME_WEIGHT = 1.5
_PAIR_WEIGHT = 0.5
_MOST_PAIRS = 16
_UNKNOWN_WEIGHT = 0.6  # a word that no document holds is often just the writer's own way to put it
_UNSEEN_DOCUMENTS = 30  # in a small store no word is known to be common yet


class Query:
    def __init__(self, terms: "Iterable[str]", pairs: "Iterable[tuple[str, str]]" = ()) -> None:
        self.terms = list(terms)
        self.pairs = list(pairs)

    @classmethod
    def of(cls, text: str) -> "Query":
        by_root: dict[str, str] = {}
        words = [word and by_root.setdefault(root(word), word) for word in telling_words(text)]
        pairs = (pair for pair in zip(words, words[1:], strict=False) if all(pair))  # noqa: RUF007
        return cls(list(by_root.values())[:MOST_TERMS], dict.fromkeys(pairs))


class Match:
    def __init__(self, document: int, weight: float, share: float, terms: list[str], rare: set[str]) -> None:
        self.document = document
        self.weight = weight  # about the number of rare words shared
        self.share = share  # of the query's weight
        self.terms = terms
        self.rare_terms = [term for term in terms if term in rare]


def best_matches(db: "Connection", index: str, query: Query, count: int, least: float) -> list[Match]:
    """The best first, and none that weighs less than `least`."""
    if not (size := _size(db, index)):
        return []
    holders: dict[str, set[str]] = {}
    scores: dict[str, float] = {}
    total = 0.0
    for term, found in zip(query.terms, _holders(db, index, query.terms), strict=True):
        if len(found) > _MOST_HOLDERS:
            continue
        weight = _rarity(len(found), size) if found else _UNKNOWN_WEIGHT
        weight *= _NAME_WEIGHT if " " in term else 1
        total += weight
        holders[term] = set(found)
        for document in found:
            scores[document] = scores.get(document, 0.0) + weight
    best = [each for each, score in scores.items() if score >= least * 0.7]
    best = sorted(best, key=scores.__getitem__, reverse=True)[: count * 2]
    shared = [(a, b) for a, b in query.pairs if holders.get(a, set()).intersection(holders.get(b, ()), best)]
    for found in _holders(db, index, [f"{first} {second}" for first, second in shared[:_MOST_PAIRS]]):
        for document in found:
            if document in scores:
                scores[document] += _PAIR_WEIGHT * _rarity(len(found), size)
    rare = {term for term in holders if len(holders[term]) <= max(_FEW_HOLDERS, size * _RARE_SHARE)}
    return [
        Match(int(each), scores[each], scores[each] / total, [t for t in holders if each in holders[t]], rare)
        for each in sorted(best, key=scores.__getitem__, reverse=True)[:count]
        if scores[each] >= least
    ]


def weighed_in_project(db: "Connection", match: Match, query: Query) -> Match:
    """The match of a memory's cues, with no word counting for more than its rarity in the record.

    A word such as the product's name is in few memories and in every conversation.
    """
    sizes = {index: _size(db, index) for index in ("cue_index", "record_index")}
    weights = {}
    counts = (map(len, _holders(db, index, query.terms)) for index in sizes)
    for term, in_cues, in_record in zip(query.terms, *counts, strict=True):
        weights[term] = min(
            _rarity(in_cues, sizes["cue_index"]) if in_cues else _UNKNOWN_WEIGHT,
            _rarity(in_record or 1, sizes["record_index"]),
        ) * (_NAME_WEIGHT if " " in term else 1)
    weight = sum(weights[term] for term in match.terms)
    return Match(match.document, weight, weight / (sum(weights.values()) or 1), match.terms, set())


def _size(db: "Connection", index: str) -> int:
    """About the number of its documents, or 0 if it has none."""
    newest = db.execute(f"SELECT rowid FROM {index} ORDER BY rowid DESC LIMIT 1").fetchone()
    return int(newest[0]) if newest else 0


def _rarity(holders: int, size: int) -> float:
    """1 for a word in a single document, down to 0 for one in all."""
    documents = size + _UNSEEN_DOCUMENTS
    return log(documents / holders) / log(documents)


def _holders(db: "Connection", index: str, phrases: list[str]) -> list[list[str]]:
    """For each phrase, the documents that hold it. It has only letters, digits and spaces, so quoting is enough."""
    if not phrases:
        return []
    rows = db.execute(
        f"""SELECT (SELECT group_concat(rowid) FROM
                (SELECT rowid FROM {index}('"' || value || '"') LIMIT {_MOST_HOLDERS + 1}))
            FROM json_each(?)""",
        ('["' + '","'.join(phrases) + '"]',),
    )
    return [found.split(",") if found else [] for (found,) in rows]
