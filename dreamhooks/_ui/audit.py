"""The written rules and how often the agent broke each. Only a button has a model read them."""

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.memory import digest
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._dreamer.context import RunRequest
from dreamhooks._guards.compiled import Readings, written_rules
from dreamhooks._guards.editing import add_guard, memory_for
from dreamhooks._guards.guard import Guard
from dreamhooks._guards.proving import require_that_it_can_fire
from dreamhooks._reports.audit import audit, worth_compiling
from dreamhooks._sources.written.written import written_entries
from dreamhooks._store.fitting import Outdated
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.compile_guards import on_demand
from dreamhooks._ui.dreams import begin, who_pays
from dreamhooks._ui.page import go_back, paged, project, render, tell, tell_of

pages = Blueprint("audit", __name__)

_PAGE_SIZE = 20


@pages.get("/audit")
def listing() -> str:
    settings = load_settings(project())
    written = written_entries(project(), settings)
    with open_store(project()) as db:
        rows, readings = audit(db, project(), settings, written), Readings(db)
    return render(
        "audit.html",
        page=paged(sorted(rows, key=lambda row: not (row.replay or row.gone)), _PAGE_SIZE),
        replays=[row.replay for row in rows if row.replay],
        unread=sum(not readings.is_settled(rule) for rule in worth_compiling(written)),
        payer=who_pays(),
        problems=written.problems,
        seal=_seal,
    )


@pages.post("/audit")
def read_rules() -> ResponseReturnValue:
    rules = worth_compiling(written_entries(project(), load_settings(project())))
    return begin(RunRequest("audit", [on_demand(rules)]), then=url_for(".listing"))


@pages.post("/audit/guard")
def make_guard() -> ResponseReturnValue:
    try:
        _guard(request.form["seal"])
    except DreamhooksError as error:
        tell(str(error), is_problem=True)
    return go_back(".listing")


def _seal(rule: str, guard: Guard) -> str:
    """Names a rule with the check that the page showed for it."""
    return digest(rule, guard.meaning)


def _guard(seal: str) -> None:
    with open_store(project()) as db:
        readings = Readings(db)
        for rule, entry in written_rules(written_entries(project(), load_settings(project()))):
            if (guard := readings.guard(rule)) and _seal(rule, guard) == seal:
                memory = memory_for(db, rule, entry)
                break
        else:
            raise Outdated("That rule changed after the page was loaded, so no guard was added.")
    require_that_it_can_fire(guard)
    submitted = add_guard(project(), memory.text, guard, memory, by_user=True)
    tell_of(submitted, f"It has a guard. {why_off(project()) or f'That {guard.meaning}.'}")
