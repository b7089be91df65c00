"""Finds the guard that overlaps another, without comparing every pair."""

from collections import defaultdict
from collections.abc import Iterable

from dreamhooks._guards.guard import Guard


class GuardIndex:
    """Guards by their words.

    Of two patterns that overlap, one has all the other's words, so it has that one's rarest too.
    """

    def __init__(self, guards: Iterable[Guard] = ()) -> None:
        self._guards: list[Guard] = []
        self._by_word = defaultdict[str, list[int]](list)
        self._by_rarest = defaultdict[str, list[int]](list)
        for guard in guards:
            self.add(guard)

    def __contains__(self, guard: Guard) -> bool:
        return self.first_overlapping(guard) is not None

    def add(self, guard: Guard) -> None:
        for words in guard.main_words:
            self._by_rarest[self._rarest(words)].append(len(self._guards))
            for word in words:
                self._by_word[word].append(len(self._guards))
        self._guards.append(guard)

    def first_overlapping(self, guard: Guard) -> Guard | None:
        near: set[int] = set()
        for words in guard.main_words:
            near.update(self._by_word[self._rarest(words)], *(self._by_rarest[word] for word in words))
        return next(filter(guard.overlaps, (self._guards[at] for at in sorted(near))), None)

    def _rarest(self, words: set[str]) -> str:
        return min(words, key=lambda word: len(self._by_word[word]))
