"""Time as seconds since the epoch. DREAMHOOKS_NOW fixes it."""

import os
import time

from dreamhooks._core.errors import UsageError

DAY = 86_400
YEAR_9999 = 253_402_214_400


def now() -> float:
    fixed = os.environ.get("DREAMHOOKS_NOW")
    if not fixed:
        return time.time()
    instant = parse_time(fixed)
    if instant is None:
        raise UsageError(f"DREAMHOOKS_NOW is {fixed!r}.", "Unset it, or write it like 2026-03-01T09:00:00Z.")
    return instant


def parse_time(text: str) -> float | None:
    """The instant of an RFC 3339 time or a date, or None. Without an offset it is local time."""
    from datetime import datetime  # too slow for the hooks, which rarely get here

    try:
        return datetime.fromisoformat(text.strip().upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def rfc3339(instant: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(instant))


def utc_date(instant: float) -> str:
    return rfc3339(instant)[:10]


def local_date(instant: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(instant))
