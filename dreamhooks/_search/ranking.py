"""Takes candidates from each store's FTS5 index, and ranks them together."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dreamhooks._core.clock import DAY, now
from dreamhooks._search.bm25 import Bm25
from dreamhooks._search.candidates import Row, active_rows, all_matches, best_matches, neighbours
from dreamhooks._search.stores import SearchedStore
from dreamhooks._team.paths import AGENT, LOG

_CONTEXT_SHARE = 0.4
_LEAST_COSINE = 0.25
_MATCHES_PER_RESULT = 20  # that FTS5 gives, among which salience picks
_RESCORED_PER_RESULT = 2

Cosines = Callable[[list[str], int], dict[str, float]]  # of those ids and of so many nearest memories

_DECAY_SECONDS = 14 * DAY
MOST_BOOST = 1.25

Salience = Callable[[float, float, float, int], float]


class Ranked(NamedTuple):
    score: float
    at: float
    id: str
    bm25: float
    salience: float
    recurrence: int
    store: SearchedStore


class _Pool:
    """The candidates of one store."""

    def __init__(self, store: SearchedStore, bm25: Bm25) -> None:
        assert store.db
        self.store, self.db, self._bm25 = store, store.db, bm25
        self.rows: dict[str, Row] = {}
        self.bm25: dict[str, float] = {}
        self._now = now()

    def add(self, rows: Sequence[Row]) -> None:
        for row, score in zip(rows, self._bm25.scores(rows), strict=True):
            self.rows[row.id], self.bm25[row.id] = row, score

    def add_ids(self, ids: Sequence[str]) -> None:
        self.add(active_rows(self.db, [each for each in ids if each not in self.rows]))

    def add_best(self, count: int) -> bool:
        """Whether the store has further matches."""
        found = best_matches(self.db, self._bm25.expression, _MATCHES_PER_RESULT * count)
        weighed = [
            (score * bounded_salience(self._now - at, pain, importance, 1), each)
            for each, status, score, at, pain, importance in found
            if status == "active"
        ]
        self.add_ids([each for _, each in sorted(weighed)[-_RESCORED_PER_RESULT * count :]])
        return len(found) == _MATCHES_PER_RESULT * count or len(weighed) > len(self.rows)

    def in_context(self, ids: Sequence[str]) -> dict[str, float]:
        """The scores of those and of the matches beside them, each with a share of its better neighbour's.

        What was learned in one go is about one thing, and seldom does every part of it name that thing.
        """
        # The team's lessons and files were not learned in any order.
        ordered = [e for e in ids if (home := self.rows[e].home) == LOG or not home.startswith(f"{AGENT}/")]
        pairs = neighbours(self.db, ordered)
        self.add_ids([other for _, other in pairs])
        context = dict.fromkeys(ids, 0.0)
        for one, other in pairs:
            if self.bm25.get(other):
                context[one] = max(context[one], self.bm25[other])
                context[other] = max(context.get(other, 0.0), self.bm25[one])
        return {each: self.bm25[each] + _CONTEXT_SHARE * beside for each, beside in context.items()}

    def weight(self, row: Row, salience: Salience) -> float:
        return salience(self._now - row.at, row.pain, row.importance, self.store.recurrence(row))

    def ranked(self, scores: dict[str, float], salience: Salience, count: int) -> list[Ranked]:
        rows = [self.rows[each] for each in scores]
        found = []
        for indexed, row in (
            *zip(rows, rows, strict=True),
            *self.store.repeats(rows, _MATCHES_PER_RESULT * count),
        ):
            weight, recurrence = self.weight(row, salience), self.store.recurrence(row)
            score, bm25 = scores[indexed.id] * weight, self.bm25[indexed.id]
            found.append(Ranked(score, row.at, row.id, bm25, weight, recurrence, self.store))
        return found


def rank(
    stores: Sequence[SearchedStore], bm25: Bm25, count: int, cosines: Cosines | None
) -> tuple[list[Ranked], bool]:
    """About `count` candidates of each store, best first, and whether there are more."""
    pools, scores, has_more = [_Pool(store, bm25) for store in stores], [], False
    for pool in pools:
        has_more |= bool(bm25.expression) and pool.add_best(count)
        weighed = [(pool.bm25[e] * pool.weight(row, bounded_salience), e) for e, row in pool.rows.items()]
        has_more |= len(weighed) > count
        scores.append(pool.in_context([each for score, each in sorted(weighed)[-count:] if score]))
    if cosines and (near := cosines([each for found in scores for each in found], count)):
        for pool, found in zip(pools, scores, strict=True):
            pool.add_ids(list(near))
            found |= pool.in_context([each for each in near if each in pool.rows])
        scores = _with_meaning(scores, near)
    pairs = zip(pools, scores, strict=True)
    return _best_first(
        [r for pool, found in pairs for r in pool.ranked(found, bounded_salience, count)]
    ), has_more


def rank_as_dreamd(stores: Sequence[SearchedStore], bm25: Bm25, count: int) -> tuple[list[Ranked], bool]:
    """Every match, best first. All are scored, since this salience has no bounds."""
    pools = [_Pool(store, bm25) for store in stores if bm25.expression]
    matches = [all_matches(pool.db, bm25.expression) for pool in pools]
    bm25.weigh_by_text_alone([row for rows in matches for row in rows])
    ranked = []
    for pool, rows in zip(pools, matches, strict=True):
        pool.add(rows)
        ranked += pool.ranked(
            {each: score for each, score in pool.bm25.items() if score}, dreamd_salience, count
        )
    return _best_first(ranked), False


def _best_first(ranked: list[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda each: each[:3], reverse=True)


def _with_meaning(words: list[dict[str, float]], cosines: dict[str, float]) -> list[dict[str, float]]:
    """Both kinds of score, each as a share of its best, in equal parts. A distant memory needs a word."""
    most_words = max((score for scores in words for score in scores.values()), default=0) or 1
    nearest = max(_LEAST_COSINE, *cosines.values())
    return [
        {
            each: score / most_words + max(cosines.get(each, 0.0), 0.0) / nearest
            for each, score in scores.items()
            if score or cosines.get(each, 0.0) >= _LEAST_COSINE
        }
        for scores in words
    ]


def dreamd_salience(age: float, pain: float, importance: float, recurrence: int) -> float:
    """The salience by dreamd's formula. `age` is in seconds."""
    return _recency(age) * pain / 10 * importance / 10 * (1 + math.log1p(recurrence))


def bounded_salience(age: float, pain: float, importance: float, recurrence: int) -> float:
    """A salience from 1 to MOST_BOOST: it orders memories that match about equally well, and buries none."""
    recurring = 1 - 1 / (recurrence or 1)
    return 1 + (MOST_BOOST - 1) * (_recency(age) + pain / 10 + importance / 10 + recurring) / 4


def _recency(age: float) -> float:
    return math.exp(-age / _DECAY_SECONDS) if age > 0 else 1.0
