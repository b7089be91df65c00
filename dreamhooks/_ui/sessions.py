"""The sessions by date, and what each was given."""

from itertools import groupby

from flask import Blueprint, abort

from dreamhooks._reports.given import delivered_to, given_to
from dreamhooks._search.period import Period
from dreamhooks._search.recent import last_said, summary_of
from dreamhooks._store.database import Database
from dreamhooks._store.deliveries import logged_sessions, session_deliveries
from dreamhooks._store.inbox import file_name
from dreamhooks._store.memories import memories_from
from dreamhooks._store.schema import open_store
from dreamhooks._ui.catalogue import Catalogue
from dreamhooks._ui.page import paged, project, render

pages = Blueprint("sessions", __name__)

_PAGE_SIZE = 20


@pages.get("/sessions")
def listing() -> str:
    with open_store(project()) as db:
        dates = _dates(db)
        page = paged(sorted(dates, key=lambda session: -dates[session]), _PAGE_SIZE)
        sessions = [summary_of(db, session, dates[session], Period()) for session in page.items]
    given = {each.id: len({d.item for d in delivered_to(project(), each.id)}) for each in sessions}
    return render("sessions.html", page=page, sessions=sessions, given=given)


@pages.get("/sessions/<path:id>")
def detail(id: str) -> str:
    with open_store(project()) as db:
        session = summary_of(db, id, _dates(db).get(id) or abort(404), Period())
        taught = [memory for memory in memories_from(db, id) if memory.status == "active"]
        known = {card.id for card in Catalogue(db, project()).cards}
    moments = groupby(given_to(project(), id), lambda each: (each.at, each.why))
    given = [(*moment, list(items)) for moment, items in moments]
    return render("session.html", recent=session, given=given, taught=taught, known=known)


def _dates(db: Database) -> dict[str, float]:
    """When each session was last active. One that no dream has read is known only by what it was given."""
    dates = last_said(db, Period())
    for session in set(logged_sessions(project())) - set(map(file_name, dates)):
        if log := session_deliveries(project(), session):
            dates[session] = log[-1].at
    return dates
