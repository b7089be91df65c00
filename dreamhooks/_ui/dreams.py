"""The runs, their reports, undo, and running a task now."""

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue

from dreamhooks._actions import reviewing
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._dreamer.context import request_for
from dreamhooks._dreamer.destination import find_destination
from dreamhooks._dreamer.report import Report, make_report
from dreamhooks._recall.brief.draft import refresh_brief
from dreamhooks._store.ledger import get_run, latest_task_runs, list_runs
from dreamhooks._store.memories import get_memories
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.task import named_tasks
from dreamhooks._ui.page import dashboard, go_to, paged, project, render, tell
from dreamhooks._ui.state import Job

pages = Blueprint("dreams", __name__)

_RUNS_PER_PAGE = 20
_ENTRIES_PER_PAGE = 30
_BREAKER = "circuit-breaker"
_NO_MODEL = (
    "There is no model, so work that needs one stays waiting. `dreamhooks doctor` says how to get one."
)


@pages.get("/dreams")
def listing() -> str:
    with open_store(project()) as db:
        page = paged(list_runs(db), _RUNS_PER_PAGE)
        reports = [make_report(db, project(), run.id) for run in page.items]
        latest = latest_task_runs(db)
    tripped = latest.get(_BREAKER)
    is_latest = tripped and tripped.run == max(task.run for task in latest.values())
    try:
        with open_store(project()) as db:
            found = find_destination(project(), load_settings(project()), db=db)
        paid = f"Paid by {found.payer}{f', at {found.host}' if found.host else ''}, within the daily budget."
        payer = why_off(project()) or found.objection or (_NO_MODEL if found.backend == "none" else paid)
    except DreamhooksError as error:
        payer = str(error)
    return render(
        "dreams.html",
        page=page,
        reports=[(report, _can_undo(report)) for report in reports],
        tripped=tripped if is_latest else None,
        tasks=named_tasks(),
        payer=payer,
        job=dashboard().jobs.get(project().key),
    )


@pages.get("/dreams/<int:number>")
def detail(number: int) -> str:
    with open_store(project()) as db:
        report = make_report(db, project(), (get_run(db, number) or abort(404)).id)
    news = report.news()
    shown = set(map(id, news))
    groups = {
        "changes": news,
        "proposed": report.having("proposed"),
        "refuted": report.having("refuted"),
        "notes": report.having("noted"),
        "bookkeeping": [entry for entry in report.having("applied") if id(entry) not in shown],
    }
    counts = {name: len(entries) for name, entries in groups.items()}
    counts = {name: n for name, n in ({"changes": 0, "tasks": len(report.tasks)} | counts).items() if n}
    group = request.args.get("show", "")
    group = group if group in counts else next(iter(counts), "")
    page = paged(groups.get(group, []), _ENTRIES_PER_PAGE)
    with open_store(project()) as db:
        stored = get_memories(db, [edit.memory.id for entry in page.items for edit in entry.change.edits[:1]])
    return render(
        "dream.html",
        report=report,
        can_undo=_can_undo(report),
        groups=counts,
        group=group,
        page=page,
        stored={memory.id for memory in stored},
    )


@pages.post("/dreams/<int:number>/undo")
def undo(number: int) -> ResponseReturnValue:
    try:
        reviewing.undo(project(), number, by_user=True)
        refresh_brief(project())
        tell(f"Run {number} is undone.")
    except DreamhooksError as error:
        tell(str(error), is_problem=True)
    section = request.form.get("from")
    return go_to(f"{section}.listing" if section in ("memories", "review") else ".listing")


@pages.post("/dreams")
def start() -> ResponseReturnValue:
    wanted = request_for(request.form["task"])
    state = dashboard()
    with state.lock:
        if (job := state.jobs.get(project().key)) and job.is_running:
            tell("A task is running here already. Wait for it to finish.", is_problem=True)
        else:
            state.jobs[project().key] = Job(project(), wanted)
    return go_to(".listing")


@pages.get("/dreams/progress")
def progress() -> dict[str, object]:
    job = dashboard().jobs.get(project().key) or abort(404)
    if job.is_running:
        return dict(zip(("label", "done", "total"), job.step, strict=True))
    return {"next": url_for(".detail", number=job.run) if job.run else url_for(".listing")}


def _can_undo(report: Report) -> bool:
    run = report.run
    has_effect = report.having("applied") or report.having("proposed") or run.trigger.startswith("reject")
    return bool(has_effect) and not run.undone_by and run.state != "running"
