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
    newest = db.execute(f"SELECT rowid FROM {index} ORDER BY rowid DESC LIMIT 1").fetchone()
    if not newest:
        return []
    documents = newest[0] + _UNSEEN_DOCUMENTS
    holders: dict[str, set[str]] = {}
    scores: dict[str, float] = {}
    total = 0.0
    for term in query.terms:
        found = _holders(db, index, term)
        if len(found) > _MOST_HOLDERS:
            continue
        weight = log(documents / len(found)) / log(documents) if found else _UNKNOWN_WEIGHT
        weight *= _NAME_WEIGHT if " " in term else 1
        total += weight
        holders[term] = set(found)
        for document in found:
            scores[document] = scores.get(document, 0.0) + weight
    best = [each for each, score in scores.items() if score >= least * 0.7]
    best = sorted(best, key=scores.__getitem__, reverse=True)[: count * 2]
    shared = [(a, b) for a, b in query.pairs if holders.get(a, set()).intersection(holders.get(b, ()), best)]
    for first, second in shared[:_MOST_PAIRS]:
        found = _holders(db, index, f"{first} {second}")
        for document in found:
            if document in scores:
                scores[document] += _PAIR_WEIGHT * log(documents / len(found)) / log(documents)
    rare = {term for term in holders if len(holders[term]) <= max(_FEW_HOLDERS, documents * _RARE_SHARE)}
    return [
        Match(int(each), scores[each], scores[each] / total, [t for t in holders if each in holders[t]], rare)
        for each in sorted(best, key=scores.__getitem__, reverse=True)[:count]
        if scores[each] >= least
    ]


def _holders(db: "Connection", index: str, phrase: str) -> list[str]:
    """The documents that hold a phrase. A phrase holds only letters, digits and spaces, so quoting it is enough."""
    (found,) = db.execute(
        f"SELECT group_concat(rowid) FROM (SELECT rowid FROM {index}(?) LIMIT {_MOST_HOLDERS + 1})",
        (f'"{phrase}"',),
    ).fetchone()
    return found.split(",") if found else []
