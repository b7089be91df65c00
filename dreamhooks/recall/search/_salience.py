"""How much a memory matters, whatever the query."""

import math
from collections.abc import Callable

from dreamhooks.core._clock import DAY

_DECAY_SECONDS = 14 * DAY
MOST_BOOST = 1.25

Salience = Callable[[float, float, float, int], float]


def dreamd_salience(age: float, pain: float, importance: float, recurrence: int) -> float:
    """dreamd's formula. `age` is in seconds."""
    return _recency(age) * pain / 10 * importance / 10 * (1 + math.log1p(recurrence))


def bounded_salience(age: float, pain: float, importance: float, recurrence: int) -> float:
    """From 1 to MOST_BOOST: it orders memories that match about equally well, and buries none."""
    recurring = 1 - 1 / (recurrence or 1)
    return 1 + (MOST_BOOST - 1) * (_recency(age) + pain / 10 + importance / 10 + recurring) / 4


def _recency(age: float) -> float:
    return math.exp(-age / _DECAY_SECONDS) if age > 0 else 1.0
