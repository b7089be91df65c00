"""The geometry of the charts. It is in percent, so that an SVG fits any width and its text keeps its size."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

_MOST_LABELS = 4
_WIDEST_BAR = 9.0
_LOWEST_BAR = 1.5  # a day far below the budget must not look like a day without calls


class Segment(NamedTuple):
    name: str
    value: int
    x: float
    width: float


class Point(NamedTuple):
    label: str
    value: float
    words: str  # the value, for the text alternative
    is_faint: bool = False


class Bar(NamedTuple):
    point: Point
    x: float
    width: float
    y: float
    has_label: bool


class Columns(NamedTuple):
    bars: list[Bar]
    ticks: list[tuple[float, float]]  # value and y
    limit_y: float | None


def stacked(parts: Mapping[str, int], whole: int) -> list[Segment]:
    starts = accumulate(parts.values(), initial=0)
    return [
        Segment(name, value, _share(start, whole), _share(value, whole))
        for (name, value), start in zip(parts.items(), starts, strict=False)
    ]


def columns(points: Sequence[Point], limit: float | None = None) -> Columns:
    step = _round_up(max(limit or 0, *(point.value for point in points), 0) / 2 or 1)
    slot = 100 / max(len(points), 1)
    width, every = min(slot * 0.68, _WIDEST_BAR), math.ceil(len(points) / _MOST_LABELS)
    bars = [
        Bar(
            point,
            round(slot * (number + 0.5) - width / 2, 2),
            round(width, 2),
            min(_y(point.value, 2 * step), 100 - _LOWEST_BAR * bool(point.value)),
            has_label=number % every == every // 2,
        )
        for number, point in enumerate(points)
    ]
    ticks = [(step * n, _y(n, 2)) for n in range(3)]
    return Columns(bars, ticks, None if limit is None else _y(limit, 2 * step))


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * factor for factor in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if unit * factor >= value)


def _share(value: float, whole: float) -> float:
    return round(100 * value / whole, 2)


def _y(value: float, top: float) -> float:
    return round(100 - _share(value, top), 2)
