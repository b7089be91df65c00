"""When something was written: by its own words, or else by git."""

import os
import re
from datetime import UTC, datetime

from dreamhooks.core._git import run_git

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"(?P<d>\d{1,2})(?:st|nd|rd|th)?", r"(?P<y>(?:19|20)\d\d)"
# 01/02/2026 is left out: it is January to some and February to others, and git knows better.
_FORMS = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE)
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
    matches = (match for form in _FORMS for match in form.finditer(text))
    for match in sorted(matches, key=lambda match: match.start()):
        month = int(match["m"]) if match["m"].isdigit() else _MONTHS.index(match["m"].lower()) + 1
        try:
            return datetime(int(match["y"]), month, int(match["d"]), 12, tzinfo=UTC).timestamp()
        except ValueError:
            continue
    return 0.0


def line_dates(root: str, path: str) -> dict[int, float]:
    """When each committed line last changed. Where history starts or is cut off, that is not known."""
    dates: dict[int, float] = {}
    by_commit: dict[str, float] = {}
    commit, line = "", 0
    for row in (run_git(root, "blame", "--porcelain", "--no-textconv", "-w", "--", path) or "").split("\n"):
        if header := re.match(r"([0-9a-f]{40,64}) \d+ (\d+)", row):
            commit, line = header[1], int(header[2])
        elif row.startswith("author-time ") and commit.strip("0"):
            by_commit[commit] = float(row.split()[1])
        elif row == "boundary":
            by_commit.pop(commit, None)
        elif row.startswith("\t") and commit in by_commit:
            dates[line] = by_commit[commit]
    return dates


def file_date(root: str, path: str) -> float:
    committed = (run_git(root, "log", "-1", "--format=%at", "--", path) or "").strip()
    try:
        return float(committed) if committed.isdigit() else os.path.getmtime(path)
    except OSError:
        return 0.0
