"""`why`."""

import time
from contextlib import closing, suppress
from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_project, current_session
from dreamhooks._cli.output import AsJson, say, show, show_json, show_rows
from dreamhooks._core.clock import rfc3339
from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.project import Project
from dreamhooks._search.record_search import open_entry
from dreamhooks._search.searcher import Searcher
from dreamhooks._store.database import Database
from dreamhooks._store.deliveries import UNFINISHED, Delivery, logged_sessions, session_deliveries
from dreamhooks._store.schema import open_store
from dreamhooks._text.prompting import shorten

commands = typer.Typer()
_SHOWN_CHARS = 160
_BRIEFS = {"startup": "at the start", "clear": "after /clear", "compact": "after compaction"}
_OPENINGS = {
    "brief": "In the brief",
    UNFINISHED: "Unfinished work on the branch",
    "prompt": "At a prompt",
    "news": "Passed on",
    "file": "At a file",
    "fix": "After a failure",
    "subagent": "To a subagent",
    "guard": "A guard",
}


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
    given = [each for each in session_deliveries(project, session) if each.channel in _OPENINGS and each.item]
    with open_store(project) as db, closing(Searcher(project)) as searcher:
        texts = {item: _text(db, searcher, item) for item in {each.item for each in given}}
    texts |= {each.item: "What that session left open" for each in given if each.channel == UNFINISHED}
    if as_json:
        listed = [
            {"at": rfc3339(d.at), "channel": d.channel, "id": d.item, "text": texts[d.item], "why": _why(d)}
            for d in given
        ]
        show_json({"session": session or None, "deliveries": listed})
        return
    groups: dict[str, dict[str, str]] = {}
    for each in given:
        heading = f"{time.strftime('%H:%M', time.localtime(each.at))} {_why(each)}"
        groups.setdefault(heading, {})[each.item] = shorten(texts[each.item], _SHOWN_CHARS)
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


def _why(delivery: Delivery) -> str:
    if delivery.channel == "brief":
        return f"{_OPENINGS['brief']} {_BRIEFS.get(delivery.why, 'on resuming')}"
    return ": ".join(filter(None, (_OPENINGS[delivery.channel], delivery.why)))


def _text(db: Database, searcher: Searcher, item: str) -> str:
    with suppress(DreamhooksError):
        if found := open_entry(db, item):
            return f"{found.entry.label}: {shorten(found.excerpt, _SHOWN_CHARS)}"
        if (memory := searcher.get(item)).status != "forgotten":
            return memory.text
    return "(removed since)"
