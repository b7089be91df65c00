"""The guards, each with its replay over past sessions."""

from collections import Counter

from flask import Blueprint

from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._guards.guard import is_suspended
from dreamhooks._guards.listing import list_guards
from dreamhooks._guards.replay import replay_guards
from dreamhooks._store.deliveries import list_deliveries
from dreamhooks._store.schema import open_store
from dreamhooks._ui.acting import offered
from dreamhooks._ui.page import paged, project, render

pages = Blueprint("guards", __name__)

_PAGE_SIZE = 20


@pages.get("/guards")
def listing() -> str:
    with open_store(project()) as db:
        page = paged(list_guards(db), _PAGE_SIZE)
        replays = replay_guards(db, project(), load_settings(project()), [guard for _, guard in page.items])
    rules = [memory for memory, _ in page.items]
    return render(
        "guards.html",
        page=page,
        rows=[(*pair, replay) for pair, replay in zip(page.items, replays, strict=True)],
        offered=offered(rules),
        suspended={memory.id for memory in rules if is_suspended(memory)},
        fired=Counter(each.item for each in list_deliveries(project(), ("guard",))),
        off=why_off(project()),
    )
