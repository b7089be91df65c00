"""Nominates what a new lesson may repeat or contradict. Likeness decides nothing; a model does."""

import math
from collections import Counter

from dreamhooks.core._memory import Memory
from dreamhooks.core._terms import key_terms
from dreamhooks.recall._search import search_memories
from dreamhooks.sources._written import WrittenEntry
from dreamhooks.store._database import Database

MOST_MEMORIES = 5
MOST_WRITTEN = 2
_STEM_CHARS = 6


def judging_order(memory: Memory) -> tuple[float, str]:
    return (memory.evidence[0].at if memory.evidence else memory.created_at, memory.id)


def nearby_memories(db: Database, memory: Memory) -> list[Memory]:
    """Of two candidates only the later meets the earlier, so that each pair is judged once."""
    found = search_memories(
        db, f"{memory.text} {memory.topic}", 4 * MOST_MEMORIES, ("active", "candidate", "forgotten")
    )
    return [
        other
        for other in found
        if other.id != memory.id
        and other.kind not in ("note", "primer")
        and (other.status != "candidate" or judging_order(other) < judging_order(memory))
    ][:MOST_MEMORIES]


class WrittenIndex:
    """CLAUDE.md and its kin, ranked by the rare words that they share with a lesson."""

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
    return {term.removesuffix("s")[:_STEM_CHARS] for term in key_terms(text)}
