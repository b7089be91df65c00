"""`recent`."""

import time
from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_project, current_session
from dreamhooks._cli.listing import MOST_ROWS, Since, Until
from dreamhooks._cli.output import AsJson, say, show, show_json, show_rows
from dreamhooks._core.plurals import counted
from dreamhooks._search.period import Period
from dreamhooks._search.recent import recent_sessions
from dreamhooks._store.inbox import Inbox, kept_out_sessions
from dreamhooks._store.schema import open_store

commands = typer.Typer()


@commands.command()
def recent(
    since: Since = "",
    until: Until = "",
    limit: Annotated[int, typer.Option(min=1, max=MOST_ROWS, metavar="N", help="The newest N.")] = 10,
    as_json: AsJson = False,
) -> None:
    """List the sessions by date, with the last request of each and what it left open."""
    project = current_project()
    with open_store(project) as db:
        sessions = recent_sessions(db, Period.of(since, until), limit)
    unread = len(Inbox(project).sessions() - kept_out_sessions() - {current_session()})
    if as_json:
        show_json({"sessions": [each.as_json() for each in sessions], "unread": unread})
        return
    for each in sessions:
        date = time.strftime("%a %Y-%m-%d %H:%M", time.localtime(each.at))
        show("  ".join(filter(None, (date, each.id[:8], each.branch, each.title))))
        rows = [("last request", request) for request in each.requests[-1:] if request != each.title]
        show_rows([*rows, *(("left open", item) for item in each.left_open)], indent="  ")
    if unread or not sessions:
        lack = (
            f"{counted(unread, 'session')} went on since the last dream"
            if unread
            else "No stored session matches"
        )
        say(f"{lack}. `dreamhooks dream --backend none` reads what is new, with no model.")
