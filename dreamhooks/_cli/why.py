"""`why`."""

import time
from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_project, current_session
from dreamhooks._cli.output import AsJson, say, show, show_json, show_rows
from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import UsageError
from dreamhooks._core.project import Project
from dreamhooks._reports.given import given_to
from dreamhooks._store.deliveries import logged_sessions
from dreamhooks._text.prompting import shorten

commands = typer.Typer()
_SHOWN_CHARS = 160


@commands.command()
def why(
    session: Annotated[
        str, typer.Argument(help="The start of a session's id. By default the one you are in, or the latest.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """List what this session was given, and why."""
    project = current_project()
    session = _named(project, session) if session else current_session() or _named(project, "")
    given = given_to(project, session)
    if as_json:
        listed = [each._asdict() | {"at": rfc3339(each.at)} for each in given]
        show_json({"session": session or None, "deliveries": listed})
        return
    groups: dict[str, dict[str, str]] = {}
    for each in given:
        heading = f"{time.strftime('%H:%M', time.localtime(each.at))} {each.why}"
        groups.setdefault(heading, {})[each.id] = shorten(each.text, _SHOWN_CHARS)
    for heading, items in groups.items():
        show(heading)
        show_rows(items.items(), indent="  ")
    if given:
        say("`dreamhooks show ID` gives the evidence, and `dreamhooks forget ID` removes one.")
    else:
        say("The session was given no memories. `dreamhooks brief` shows what the next one will get.")


def _named(project: Project, start: str) -> str:
    """The latest session whose id starts so."""
    found = next((each for each in logged_sessions(project) if each.startswith(start)), "")
    if start and not found:
        raise UsageError(f"Nothing is noted of a session {start[:80]!r}.", "`dreamhooks recent` lists them.")
    return found
