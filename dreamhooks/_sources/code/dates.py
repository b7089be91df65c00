"""When a file or its lines were written, as git knows it."""

import os
import re

from dreamhooks._core.git import run_git


def line_dates(root: str, path: str, *options: str) -> dict[int, float]:
    """When each committed line last changed. Where history starts or is cut off, that is not known."""
    dates: dict[int, float] = {}
    by_commit: dict[str, float] = {}
    commit, line = "", 0
    for row in (
        run_git(root, "blame", "--porcelain", "--no-textconv", "-w", *options, "--", path) or ""
    ).split("\n"):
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


class WritingDates:
    """When passages came to read as they do. Each file is blamed once."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._by_path: dict[str, dict[int, float]] = {}

    def of(self, path: str, first: int, last: int) -> float:
        """The date of the newest line. One that git does not know has the file's own."""
        if path not in self._by_path:
            self._by_path[path] = line_dates(self._root, path, "--root")
        dates = [self._by_path[path].get(line) for line in range(first, last + 1)]
        if None in dates and os.path.exists(path):
            return os.path.getmtime(path)
        return max(filter(None, dates), default=0.0)
