"""Scores the entries of several indexes as one collection."""

import math
from array import array
from collections.abc import Iterable, Mapping, Sequence

from dreamhooks.recall.search._index import IN_TOPIC, Index, Postings
from dreamhooks.recall.search._salience import Salience

# Anserini's defaults. A memory is short, and a longer one says more, so length costs little.
_K1 = 0.9
_B = 0.4
_TOPIC_SHARE = 0.5
_CONTEXT_SHARE = 0.4
_LEAST_COSINE = 0.25
_FACTOR_SECONDS = 3_600
_SAMPLE_PER_RESULT = 4  # of each stem's holders

SALIENCE_COLUMNS = ("at", "pain", "importance", "recurrence")
Scores = dict[int, float]  # by slot


class Matches:
    """BM25 in one index. Weights are summed as if each stem stood once, since then length divides the sum."""

    def __init__(self, index: Index, terms: list[tuple[float, Postings]], mean_length: float) -> None:
        self.index = index
        self._lengths = lengths = index.columns["length"]
        self._base, self._slope = base, slope = 1 + _K1 * (1 - _B), _K1 * _B / mean_length
        self._holders = [postings.slots for _, postings in terms]
        # These loops are most of a search. The spare last sum answers for the slot -1, which is no neighbour.
        self._sums = sums = [0.0] * (len(lengths) + 1)
        for weight, (slots, repeats) in terms:
            for slot in slots:
                sums[slot] += weight
            for slot, times in zip(repeats[::2], map(float, repeats[1::2]), strict=True):
                divisor = base + slope * lengths[slot]
                sums[slot] += weight * (times * divisor / (times - 1.0 + divisor) - 1.0)

    def bm25(self, slot: int) -> float:
        total = self._sums[slot]
        return total / (self._base + self._slope * self._lengths[slot]) if total else 0.0

    def best(self, count: int, salience: Salience, now: float) -> list[int]:
        """The slots with the most BM25 times salience."""
        sample = {slot for slots in self._holders for slot in slots[-_SAMPLE_PER_RESULT * count :]}
        if len(sample) <= count:
            return list(sample)
        sums, factors = self._sums, self._factors(salience, now)
        # A sample's best scores are a bar that leaves few to sort.
        bar = sorted([sums[slot] * factors[slot] for slot in sample])[-count]
        ahead = {slot for slots in self._holders for slot in slots if sums[slot] * factors[slot] >= bar}
        return [slot for _, slot in sorted([(sums[slot] * factors[slot], slot) for slot in ahead])[-count:]]

    def with_context(self, slots: Iterable[int]) -> Scores:
        """Those matches and the matches beside them."""
        before, after = self.index.columns["before"], self.index.columns["after"]
        nearby = {near for slot in slots for near in (before[slot], slot, after[slot]) if self._sums[near]}
        return {slot: self.in_context(slot) for slot in nearby}

    def in_context(self, slot: int) -> float:
        """With a share of its better neighbour's score.

        What was learned in one go is about one thing, and seldom does every part of it name that thing.
        """
        before, after = self.index.columns["before"][slot], self.index.columns["after"][slot]
        return self.bm25(slot) + _CONTEXT_SHARE * max(self.bm25(before), self.bm25(after))

    def _factors(self, salience: Salience, now: float) -> "array[float]":
        """What turns each slot's sum into its score. It only picks candidates, so it may be an hour old."""
        index, key = self.index, (salience, now // _FACTOR_SECONDS, self._slope)
        if key not in index.derived:
            at, *others = (index.columns[name] for name in SALIENCE_COLUMNS)
            weights = zip(map(salience, (now - each for each in at), *others), self._lengths, strict=True)
            base, slope = self._base, self._slope
            index.derived = {
                key: array("d", (weight / (base + slope * length) for weight, length in weights))
            }
        return index.derived[key]


def match_all(indexes: Sequence[Index], stems: Mapping[str, bool], *, topics: bool) -> list[Matches]:
    """`stems` says of each stem whether it stands for all that start with it."""
    count = sum(index.count for index in indexes)
    mean_length = sum(index.total_length for index in indexes) / count if count else 1
    fields = {"": 1.0, IN_TOPIC: _TOPIC_SHARE} if topics else {"": 1.0}
    shares = {field + stem: share for stem in stems for field, share in fields.items()}
    starts = [field + stem for stem, is_start in stems.items() if is_start for field in fields]
    found = [
        index.postings(shares) | {start: index.postings_from(start) for start in starts} for index in indexes
    ]
    holders = dict.fromkeys(shares, 0)
    for postings in found:
        for stem, (slots, _) in postings.items():
            holders[stem] += len(slots)

    def weight(stem: str) -> float:
        return shares[stem] * (_K1 + 1) * math.log(1 + (count - holders[stem] + 0.5) / (holders[stem] + 0.5))

    return [
        Matches(index, [(weight(stem), each) for stem, each in postings.items()], mean_length)
        for index, postings in zip(indexes, found, strict=True)
    ]


def with_meaning(words: list[Scores], cosines: list[Scores]) -> list[Scores]:
    """Both kinds of score, each as a share of its best, in equal parts. A distant memory needs a word."""
    most_words = max((score for scores in words for score in scores.values()), default=0) or 1
    nearest = max(_LEAST_COSINE, *(cosine for near in cosines for cosine in near.values()), 0)
    blended = [{slot: score / most_words for slot, score in scores.items() if score} for scores in words]
    for scores, near in zip(blended, cosines, strict=True):
        for slot, cosine in near.items():
            if slot in scores or cosine >= _LEAST_COSINE:
                scores[slot] = scores.get(slot, 0.0) + max(cosine, 0.0) / nearest
    return blended
