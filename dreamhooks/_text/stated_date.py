"""The date that a text states, however it is spelled."""

import re
from datetime import UTC, datetime

from dreamhooks._core.clock import DAY, parse_time

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?", r"(?P<y>(?:19|20)\d\d)"
# 01/02/2026 is left out: it is January to some and February to others, and git knows better.
_FORMS = [
    rf"(?i)(?<!\d){form}(?!\d)"
    for form in (
        rf"{_YEAR}[-/._年](?P<m>\d\d?)[-/._月]{_DAY}",
        rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)",
        rf"\b{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"{_DAY}\.(?P<m>\d\d?)\.{_YEAR}",
    )
]


def stated_date(text: str) -> float:
    """Noon of the first date in the text, or 0."""
    matches = (match for form in _FORMS for match in re.finditer(form, text))
    for match in sorted(matches, key=lambda match: match.start()):
        month = int(match["m"]) if match["m"].isdigit() else _MONTHS.index(match["m"].lower()) + 1
        try:
            return datetime(int(match["y"]), month, int(match["d"]), 12, tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return 0.0


def stated_time(text: str) -> float:
    """The time in a field: a time exactly, a date as the start of its day, and else 0."""
    exact = parse_time(text) if ":" in text else None
    return exact or stated_date(text) // DAY * DAY
