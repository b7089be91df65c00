"""The work that the last session on this branch left unfinished."""

from dreamhooks._core.clock import DAY, local_date, now
from dreamhooks._core.files import read_small
from dreamhooks._core.project import Project
from dreamhooks._store.deliveries import UNFINISHED, log_delivery
from dreamhooks._store.inbox import Inbox
from dreamhooks._text.prompting import one_line, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    ByBranch = dict[str, tuple[str, float, str]]  # the session, when it ended, and what it left

_MOST_DAYS = 14
_MOST_BRANCHES = 20


def unfinished_by_branch(db: "Connection") -> "ByBranch":
    """What the draft of the brief keeps, so that a session starts without opening the store."""
    from dreamhooks._search.period import ALL_TIME
    from dreamhooks._search.recent import summary_of
    from dreamhooks._store.outlines import get_outline

    found = {}
    for branch, session, at in db.execute(
        f"""SELECT branch, id, max(last_at) FROM outlines JOIN sessions ON id = session
            WHERE branch != '' GROUP BY branch ORDER BY 3 DESC LIMIT {_MOST_BRANCHES}"""
    ).fetchall():
        outline = get_outline(db, session)
        if outline.unfinished and (summary := summary_of(db, session, at, ALL_TIME)).left_open:
            first, *others = summary.left_open
            left = f"left {quoted(first)}{f' and {len(others)} more' if others else ''} unfinished"
            found[branch] = (
                session,
                at,
                left
                if outline.tasks
                else f"was interrupted at {quoted([summary.title, *summary.requests][-1])}",
            )
    return found


def unfinished_line(project: Project, by_branch: "ByBranch", asking: str) -> str:
    head = read_small(f"{project.git_dir}/HEAD") if by_branch and project.git_dir else ""
    branch = head.strip().removeprefix("ref: refs/heads/")
    session, at, left = by_branch.get(branch, ("", 0.0, ""))
    # One that is in the inbox has gone on since it was read.
    if not left or session == asking or now() - at > _MOST_DAYS * DAY or session in Inbox(project).sessions():
        return ""
    line = one_line(f"The last session on {branch} ({local_date(at)}) {left}.")
    log_delivery(project, asking, UNFINISHED, session[:8], len(line), branch)
    return line
