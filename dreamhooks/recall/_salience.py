"""How much a memory matters, whatever the query."""

import math
from collections.abc import Callable

from dreamhooks.core._clock import DAY

_DECAY_DAYS = 14
MOST_BOOST = 1.25

Salience = Callable[[float, float, float, int], float]


def dreamd_salience(age: float, pain: float, importance: float, recurrence: int) -> float:
    """dreamd's formula. `age` is in seconds."""
    return _recency(age) * pain / 10 * importance / 10 * (1 + math.log1p(recurrence))


def bounded_salience(age: float, pain: float, importance: float, recurrence: int) -> float:
    """From 1 to MOST_BOOST: it orders memories that match about equally well, and buries none."""
    weight = (pain + importance) / 20
    recurring = 1 - 1 / max(recurrence, 1)
    return 1 + (MOST_BOOST - 1) * (0.25 * _recency(age) + 0.5 * weight + 0.25 * recurring)


def _recency(age: float) -> float:
    return math.exp(-max(age, 0) / DAY / _DECAY_DAYS)
