"""Scores the entries of several indexes as one collection."""

import heapq
import math
from collections.abc import Mapping, Sequence

from dreamhooks.recall._index import Index, Postings

# Anserini's defaults. A memory is short, and a longer one says more, so length costs little.
_K1 = 0.9
_B = 0.4
_CONTEXT_SHARE = 0.4

Scores = dict[int, float]  # by slot


def bm25_scores(indexes: Sequence[Index], stems: Mapping[str, bool]) -> list[Scores]:
    """Every match in each index. `stems` says of each stem whether it stands for all that start with it."""
    count = sum(index.count for index in indexes)
    if not count:
        return [{} for _ in indexes]
    mean_length = sum(index.total_length for index in indexes) / count
    weighted: list[list[tuple[float, Postings]]] = [[] for _ in indexes]
    for stem, prefix in stems.items():
        found = [index.postings(stem, prefix=prefix) for index in indexes]
        holders = sum(len(postings.slots) for postings in found)
        rarity = math.log(1 + (count - holders + 0.5) / (holders + 0.5))
        for terms, postings in zip(weighted, found, strict=True):
            terms.append((rarity * (_K1 + 1), postings))
    return [_bm25(index, terms, mean_length) for index, terms in zip(indexes, weighted, strict=True)]


def _bm25(index: Index, terms: list[tuple[float, Postings]], mean_length: float) -> Scores:
    """Sums the weights as if each stem stood once, since then length divides the whole sum."""
    lengths = index.columns["length"]
    base, slope = _K1 * (1 - _B), _K1 * _B / mean_length
    sums: Scores = {}
    for weight, (slots, repeats) in sorted(terms, key=lambda term: -len(term[1].slots)):
        if sums:
            get = sums.get
            for slot in slots:
                sums[slot] = get(slot, 0.0) + weight
        else:
            sums = dict.fromkeys(slots, weight)
        for slot, times in zip(repeats[::2], repeats[1::2], strict=True):
            norm = base + slope * lengths[slot]
            sums[slot] += weight * (times * (1 + norm) / (times + norm) - 1)
    base += 1
    return {slot: total / (base + slope * lengths[slot]) for slot, total in sums.items()}


def best(scores: Scores, count: int) -> list[int]:
    """The slots of the highest scores, in no order."""
    return list(scores) if len(scores) <= count else heapq.nlargest(count, scores, key=scores.__getitem__)


def with_context(index: Index, scores: Scores, count: int) -> Scores:
    """The best matches and the matches beside them, each with a share of its better neighbour's score.

    What was learned in one go is about one thing, and seldom does every part of it name that thing.
    """
    before, after, get = index.columns["before"], index.columns["after"], scores.get
    slots = {near for slot in best(scores, count) for near in (before[slot], slot, after[slot])}
    return {
        slot: scores[slot] + _CONTEXT_SHARE * max(get(before[slot], 0.0), get(after[slot], 0.0))
        for slot in slots
        if slot in scores
    }
