"""A guard as format 1 spelled it, in a rule's `condition`. Exports and the keys of proposals still do."""

import re

from dreamhooks._core.check import GUARD, YES, Check

_SPELLING = re.compile(
    r"guard: (deny|ask)( \(direct\))?( \(paused\))? ((?:run|edit) [^;]+(?:; (?:run|edit) [^;]+)*)"
)
_FLAGS = ("direct", "paused")


def parse_guard_string(condition: str, made_from: str) -> Check | None:
    if not (match := _SPELLING.fullmatch(condition)):
        return None
    direct, paused = (YES if flag else () for flag in (match[2], match[3]))
    return Check.of(GUARD, match[1], made_from, on=match[4].split("; "), direct=direct, paused=paused)


def guard_string(check: Check) -> str:
    """The guard as a string that no other guard has. One that format 1 could not express is not parsed back."""
    flags = "".join(f" ({flag})" for flag in _FLAGS if check.values(flag))
    later = [pair for pair in check.test if pair[0] not in ("on", *_FLAGS)]
    return f"guard: {check.then}{flags}{f' {later}' if later else ''} {'; '.join(check.values('on'))}"
