"""The stretch of time that a search or a listing keeps to."""

import math
import re
from typing import NamedTuple

from dreamhooks._core.clock import now, parse_time
from dreamhooks._core.errors import UsageError

_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


class Period(NamedTuple):
    since: float = -math.inf
    until: float = math.inf

    @classmethod
    def of(cls, since: str, until: str) -> "Period":
        """The period between two times as people write them. A bare date as the end includes that day."""
        is_day = re.fullmatch(r"\d{4}-\d\d-\d\d", until.strip())
        last = is_day and parse_time(f"{until.strip()}T23:59:59.999999")
        period = cls(
            instant_of(since, "since") if since else -math.inf,
            last or (instant_of(until, "until") if until else math.inf),
        )
        if period.since > period.until:
            raise UsageError("That period ends before it begins.", "Swap since and until.")
        return period

    def holds(self, instant: float) -> bool:
        return self.since <= instant <= self.until


ALL_TIME = Period()


def instant_of(text: str, name: str) -> float:
    if match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([mhdw])", text.strip().lower()):
        return now() - float(match[1]) * _SECONDS[match[2]]
    instant = parse_time(text)
    if instant is None:
        raise UsageError(
            f"{name} {text[:60]!r} is not a time.",
            "Write it like 24h, 7d, 2026-03-01 or 2026-03-01T09:00:00Z.",
        )
    return instant
