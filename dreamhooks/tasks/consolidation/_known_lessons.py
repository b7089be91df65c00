"""What the store and the checkout already say about a lesson that consolidation would write down."""

from collections.abc import Sequence

from dreamhooks.core._memory import Memory
from dreamhooks.core._quotes import quotes_overlap
from dreamhooks.core._terms import key_terms
from dreamhooks.recall.anchors._absent import absent_anchors
from dreamhooks.store._memories import follow_merges, memories_from, same_text
from dreamhooks.tasks._task import View
from dreamhooks.tasks.consolidation._findings import Sighting


def memories_of(view: View, text: str, sightings: Sequence[Sighting]) -> list[Memory]:
    """Of any status: those with this text, and those that draw much the same from the same words."""
    quoting = [
        memory
        for sighting in sightings
        if sighting.kind == "session"
        for memory in memories_from(view.db, sighting.record)
        if any(
            e.source == sighting.record and quotes_overlap(e.quote, sighting.quote) for e in memory.evidence
        )
    ]
    alike = [
        follow_merges(view.db, m) for m in quoting if m.status == "forgotten" or _are_alike(m.text, text)
    ]
    return same_text(view.db, text) + alike


def what_is_gone(view: View, text: str) -> str:
    """A file or script that the lesson relies on and that only git still knows."""
    gone = next(absent_anchors(view.project, text), None)
    return "" if gone is None else f"{gone.symbol} in {gone.path}".removeprefix(" in ")


def _are_alike(one: str, other: str) -> bool:
    first, second = set(key_terms(one)), set(key_terms(other))
    return 3 * len(first & second) >= min(len(first), len(second))
