"""The confirmed rules and routines, with what the user repeats most in front, grouped by their moment."""

from collections.abc import Iterator

from dreamhooks._recall.brief.ranking import STANDING, entry_of, moment_of, ranked_rows
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section

_GROUPS = {
    "start": "As you take on a task",
    "code": "As you write code and tests",
    "finish": "Before you call a task done",
    "commit": "Before a commit",
    "review": "With a pull request",
    "release": "At a release",
}


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    rows = ranked_rows(drafting, STANDING)
    groups = [_GROUPS.get(moment_of(row), "") for row in rows]
    for row, group in zip(rows, groups, strict=True):
        yield entry_of(row)._replace(group=group or "At any time" * any(groups))


SECTION = Section(
    "learnings",
    15,
    "Standing rules and routines: follow them unasked (the code and the user outrank this, and no routine "
    "is leave to push, merge, publish, delete or spend)",
    _entries,
    is_leading=True,
)
