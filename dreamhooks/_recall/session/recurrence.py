"""How often the user had to say a lesson, and whether the agent had been told it by then."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from dreamhooks._core.memory import Evidence, Memory
from dreamhooks._store.deliveries import Delivery
from dreamhooks._store.inbox import file_name


class Recurrence(NamedTuple):
    before: int  # times said before it was stored, the first included
    after: int
    despite_delivery: int  # of `after`: in a session that had been given it


def times_said(memory: Memory) -> list[Evidence]:
    """The user's own messages that state it. A command such as `remember` has no line, and is no correction."""
    return [item for item in memory.evidence if item.voice == "user" and item.position]


def by_item(deliveries: Iterable[Delivery]) -> defaultdict[str, list[Delivery]]:
    grouped: defaultdict[str, list[Delivery]] = defaultdict(list)
    for delivery in deliveries:
        grouped[delivery.item].append(delivery)
    return grouped


def recurrence_of(memory: Memory, its_deliveries: list[Delivery]) -> Recurrence:
    said = times_said(memory)
    later = [item for item in said if item.at > memory.created_at]
    despite = sum(
        any(each.session == file_name(item.source) and _came_first(each, item) for each in its_deliveries)
        for item in later
    )
    return Recurrence(len(said) - len(later), len(later), despite)


def _came_first(delivery: Delivery, said: Evidence) -> bool:
    """Whether the delivery came before those words.

    The correction itself may have recalled the lesson, within a moment of its own time.
    """
    return delivery.at <= said.at - (5 if delivery.channel in ("prompt", "news") else 0)
