"""Nominates the passages of CLAUDE.md and its kin that a new lesson may repeat."""

import math
from collections import Counter

from dreamhooks.core._memory import Memory
from dreamhooks.core._terms import singular_terms
from dreamhooks.sources.written._written import WrittenEntry

MOST_WRITTEN = 2
_STEM_CHARS = 6


class WrittenIndex:
    """Ranks them by the rare words that they share with a lesson."""

    def __init__(self, entries: list[WrittenEntry]) -> None:
        self._entries = [(entry, _stems(f"{entry.heading} {entry.text}")) for entry in entries]
        self._frequency = Counter(stem for _, stems in self._entries for stem in stems)

    def nearby(self, memory: Memory) -> list[WrittenEntry]:
        wanted = _stems(memory.text)
        scored = [
            (sum(map(self._rarity, shared)) / len(stems) ** 0.25, entry)
            for entry, stems in self._entries
            if len(shared := wanted & stems) >= max(1, min(3, len(wanted) // 3))
        ]
        return [entry for _, entry in sorted(scored, key=lambda pair: -round(pair[0], 6))[:MOST_WRITTEN]]

    def _rarity(self, stem: str) -> float:
        return math.log(1 + len(self._entries) / self._frequency[stem])


def _stems(text: str) -> set[str]:
    return {term[:_STEM_CHARS] for term in singular_terms(text)}
