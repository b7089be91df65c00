"""The runs, their reports, undo, and running a task now."""

from dataclasses import replace

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.utils import redirect

from dreamhooks._actions import reviewing
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._dreamer.context import RunRequest, request_for
from dreamhooks._dreamer.destination import find_destination
from dreamhooks._dreamer.lease import is_any_held
from dreamhooks._dreamer.report import Report, make_report
from dreamhooks._recall.brief.draft import refresh_brief
from dreamhooks._store.database import Database
from dreamhooks._store.ledger import ASKED_TO_STOP, Run, ask_to_stop, get_run, latest_task_runs, list_runs
from dreamhooks._store.memories import get_memories
from dreamhooks._store.origin import word_of_move
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.task import named_tasks
from dreamhooks._ui.memories import find, list_address
from dreamhooks._ui.page import dashboard, go_back, go_to, paged, project, render, tell
from dreamhooks._ui.state import Job

pages = Blueprint("dreams", __name__)

_RUNS_PER_PAGE = 20
_ENTRIES_PER_PAGE = 30
_BREAKER = "circuit-breaker"
_NO_MODEL = (
    "There is no model, so work that needs one stays waiting. `dreamhooks doctor` says how to get one."
)


@pages.get("/dreams")
def listing() -> ResponseReturnValue:
    job = dashboard().jobs.get(project().key)
    step = _step()  # before the runs are read, or one that ends in between would stay "running"
    if job and job.run and not job.is_running and "started" in request.args:
        return redirect(_after(job), 303)
    with open_store(project()) as db:
        page = paged(list_runs(db), _RUNS_PER_PAGE)
        reports = [_report(db, run.id) for run in page.items]
        latest = latest_task_runs(db)
    tripped = latest.get(_BREAKER)
    is_latest = tripped and tripped.run == max(task.run for task in latest.values())
    return render(
        "dreams.html",
        page=page,
        reports=[(report, _can_undo(report)) for report in reports],
        tripped=tripped if is_latest else None,
        tasks=named_tasks(),
        payer=who_pays(),
        job=job,
        step=step,
        is_stopping=any(r.run.state == "running" and r.run.problem == ASKED_TO_STOP for r in reports),
    )


@pages.get("/dreams/<int:number>")
def detail(number: int) -> str:
    with open_store(project()) as db:
        report = _report(db, (get_run(db, number) or abort(404)).id)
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
        run, _ = reviewing.undo(project(), number, by_user=True)
        refresh_brief(project())
        redone = run.trigger.removeprefix("undo ")
        tell(f"Run {redone} is in force again." if redone != run.trigger else f"Run {number} is undone.")
    except DreamhooksError as error:
        tell(str(error), is_problem=True)
    if "memory" in request.form and not find(request.form["memory"]):
        return redirect(list_address(request.form.get("list", "")), 303)
    return go_back(".listing")


@pages.post("/dreams")
def start() -> ResponseReturnValue:
    return begin(request_for(request.form["task"]))


@pages.post("/dreams/stop")
def stop() -> ResponseReturnValue:
    is_asked = False
    if _step():
        with open_store(project(), write=True) as db:
            is_asked = ask_to_stop(db) > 0
    if not is_asked:
        tell("No run is under way.")
    return go_back(".listing")


@pages.get("/dreams/progress")
def progress() -> dict[str, object]:
    if step := _step():
        return dict(zip(("label", "done", "total"), step, strict=True))
    return {"finished": True}


def begin(wanted: RunRequest, then: str = "") -> ResponseReturnValue:
    """Starts the run, and goes to the page that follows it."""
    state = dashboard()
    with state.lock:
        if (job := state.jobs.get(project().key)) and job.is_running:
            tell("A task is running here already. Wait for it, or stop it.", is_problem=True)
        else:
            state.jobs[project().key] = Job(project(), wanted, then)
    return go_to("dreams.listing", started=1)


def who_pays() -> str:
    try:
        with open_store(project()) as db:
            found = find_destination(project(), load_settings(project()), db=db)
    except DreamhooksError as error:
        return str(error)
    paid = f"Model calls are {found.in_words}, within the daily budget."
    if load_settings(project())["backend"] == "none":
        return (
            why_off(project()) or "No model is used, as you chose. The work that takes one is kept for later."
        )
    return why_off(project()) or found.objection or (_NO_MODEL if found.backend == "none" else paid)


@pages.app_template_global()
def past_dream() -> Run | None:
    """The latest dream that is undone, or else the latest."""
    with open_store(project()) as db:
        dreams = [run for run in list_runs(db) if run.trigger in ("dream", "schedule")]
    return next((run for run in dreams if run.undone_by), dreams[0] if dreams else None)


@pages.app_template_global("word_of_move")
def _word_of_move() -> str:
    return word_of_move(project())


def _step() -> tuple[str, int, int] | None:
    """What the run under way is doing, wherever it was started, or None if there is none."""
    job = dashboard().jobs.get(project().key)
    if job and job.is_running:
        return job.step
    with open_store(project()) as db:
        is_open = any(run.state == "running" for run in list_runs(db))
    return ("It was started elsewhere", 0, 0) if is_open and is_any_held(project()) else None


def _after(job: Job) -> str:
    """The page to show when it has ended. If it fell short, that is its report, which says why."""
    with open_store(project()) as db:
        run = get_run(db, job.run or 0)
    return job.then if job.then and run and run.state == "done" else url_for(".detail", number=job.run)


def _report(db: Database, number: int) -> Report:
    """A run that was killed could not note its end, but its locks went with it."""
    is_live = bool((run := get_run(db, number)) and run.state == "running" and _step())
    report = make_report(db, project(), number)
    is_killed = report.run.state == "running" and not is_live
    return replace(report, run=replace(report.run, state="interrupted")) if is_killed else report


def _can_undo(report: Report) -> bool:
    run = report.run
    has_effect = (
        report.having("applied") or report.having("proposed") or run.trigger.startswith(("reject", "undo"))
    )
    return bool(has_effect) and not run.undone_by and run.state != "running"
