"""A run's report, short enough to read at a glance. The Markdown file has the rest."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any

from dreamhooks._cli.json_objects import change_json, run_json
from dreamhooks._cli.output import say, show, show_rows
from dreamhooks._core.errors import spell
from dreamhooks._core.memory import Memory
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._dreamer.destination import Destination, find_destination
from dreamhooks._dreamer.model_access import DRY_RUN, NO_MODEL, OUT_OF_TIME
from dreamhooks._dreamer.report import Report, report_path
from dreamhooks._models.prices import who_pays
from dreamhooks._store.ledger import TaskRun
from dreamhooks._store.memories import select_memories
from dreamhooks._store.next_run import has_consent
from dreamhooks._store.notices import mark_said, was_said
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.task import all_tasks
from dreamhooks._text.prompting import shorten

_MOST_SHOWN = 25
_MOST_PROPOSALS = 5
_BEST_FINDS = 3
# What is left to do, by the unit that a task counts its work in.
_WORK = {
    "session part": "reading sessions",
    "correction": "learning from your corrections",
    "record": "comparing what is known with recent work",
    "lesson": "comparing new lessons with what is known",
    "memory": "checking memories",
    "rule": "turning rules into guards",
    "note": "checking the conditions of notes",
    "document": "updating documents",
}


def show_report(project: Project, settings: Settings, report: Report, backend: str) -> None:
    destination = cache(lambda: find_destination(project, settings, backend))
    finds = _first_finds(project, report)
    if report.dry_run:
        say("Dry run: nothing was stored and no model was called. This is what would happen without one.")
    for entry in report.having("noted"):
        if entry.task == "read":
            say(entry.change.reason)
    _show_changes(report, leave_out=("learned",) if finds else ())
    _show_remarks(report)
    _show_what_is_left(report)
    if any(task.task == "extract" for task in report.tasks):
        _show_estimates(report, destination)
    _show_cost(report, destination, is_declined=(backend or settings["backend"]).strip().lower() == "none")
    if not report.dry_run:
        undo = f" `dreamhooks undo {report.run.id}` takes this run back." if report.news() else ""
        say(f"Report: {report_path(project, report.run.id)}.{undo}")
    offer = _consent_offer(project, settings, report, destination)
    if finds:
        _show_finds(finds)
        say(f"Next: {offer or _next_step(report)}")
        mark_said(project, "finds", "shown")
    elif offer:
        say(f"Next: {offer}")
    if offer:
        mark_said(project, "consent", "offered")


def report_json(project: Project, settings: Settings, report: Report, backend: str) -> dict[str, Any]:
    found = find_destination(project, settings, backend) if report.dry_run or report.payer else None
    return {
        **run_json(report.run),
        "dry_run": report.dry_run,
        "backend": report.backend,
        "payer": report.payer or (found.payer if found else ""),
        "host": found.host if found else "",
        "spent": asdict(report.spent),
        "tasks": [asdict(task) | {"reason": spell(task.reason)} for task in report.tasks],
        "applied": [change_json(entry) for entry in report.news()],
        "proposed": [change_json(entry) | {"number": int(entry.why)} for entry in report.having("proposed")],
        "refuted": [change_json(entry) | {"why": entry.why} for entry in report.having("refuted")],
        "notes": [change_json(entry) for entry in report.having("noted")],
        "waiting": asdict(report.waiting),
        "backlog": asdict(report.backlog),
        "estimated_dollars": {
            name: found and round(found.dollars_for(work), 4)
            for name, work in (("waiting", report.waiting), ("backlog", report.backlog))
        },
        "report": None if report.dry_run else report_path(project, report.run.id),
    }


def _show_changes(report: Report, leave_out: tuple[str, ...]) -> None:
    news = [entry for entry in report.news() if entry.change.verb not in leave_out]
    digest = report.digest()
    subject = "A real run would have" if report.dry_run else "This run"
    show(f"{subject} {digest}{':' if news else '.'}" if digest else "Nothing new was learned or changed.")
    show_rows(
        (
            (change.verb, change.edits[0].memory.id if change.edits else "", shorten(change.summary, 240))
            for change in (entry.change for entry in news[:_MOST_SHOWN])
        ),
        indent="  ",
    )
    if len(news) > _MOST_SHOWN:
        show(f"  … and {len(news) - _MOST_SHOWN} more in the report.")
    if proposed := report.having("proposed"):
        show("Waiting for your approval:")
        rows = (
            (entry.why, f"to be {entry.change.verb}", shorten(entry.change.summary, 240))
            for entry in proposed[:_MOST_PROPOSALS]
        )
        show_rows(rows, indent="  ")
    if proposed and not report.dry_run:
        say(f"`dreamhooks review` shows them in full, and `dreamhooks apply {proposed[0].why}` approves one.")
    if refuted := report.having("refuted"):
        show(f"Dropped for lack of proof: {len(refuted)}. The report says why.")


def _show_remarks(report: Report) -> None:
    # That a task waits for more material is news only to someone who asked for that task.
    routine = ("kept", "waited") if report.run.trigger == "dream" else ("kept",)
    remarks = [
        each for each in report.having("noted") if each.task != "read" and each.change.verb not in routine
    ]
    for entry in remarks[:5]:
        say(shorten(" ".join(f"{entry.change.subject} {entry.change.reason}".split()), 300))


def _show_what_is_left(report: Report) -> None:
    by_reason: dict[str, list[TaskRun]] = {}
    for task in report.tasks:
        if (
            task.state != "done"
            and task.task != "circuit-breaker"
            and task.reason != NO_MODEL
            and (task.waiting or task.reason != report.run.problem)
        ):
            by_reason.setdefault(task.reason, []).append(task)
    for reason, tasks in by_reason.items():
        work = _work_in_words(report, tasks)
        if reason == DRY_RUN:
            say(f"A real run would use a model for {work}.")
        else:
            say(f"Left for later: {work}. {reason}{' Run it again to go on.' * (reason == OUT_OF_TIME)}")
    if report.run.problem and report.run.problem not in by_reason:
        say(report.run.problem)
    if report.run.state == "interrupted":
        say("Interrupted. Finished work is kept. Run it again to go on.")


def _work_in_words(report: Report, tasks: list[TaskRun]) -> str:
    units = {task.name: task.unit for task in all_tasks()}
    phrases = dict(_WORK)
    if report.waiting.sessions and any(task.task == "extract" for task in tasks):
        phrases["session part"] = f"reading {counted(report.waiting.sessions, 'session')}"
    if memories := max((task.waiting for task in tasks if units[task.task] == "memory"), default=0):
        phrases["memory"] = f"checking {counted(memories, 'memory')}"
    return ", ".join(dict.fromkeys(phrases.get(units[task.task], "other upkeep") for task in tasks))


def _show_estimates(report: Report, destination: Callable[[], Destination]) -> None:
    backlog, waiting = report.backlog, report.waiting
    if report.dry_run and waiting.sessions:
        say(
            f"A model would read {counted(waiting.sessions, 'session')}: {destination().cost_in_words(waiting)}."
        )
    if backlog.sessions:
        how = " `dreamhooks dream --backlog` mines it in the background." * bool(destination().model)
        say(
            f"Backlog: {counted(backlog.sessions, 'older session')}, {destination().cost_in_words(backlog)}.{how}"
        )


def _show_cost(report: Report, destination: Callable[[], Destination], *, is_declined: bool) -> None:
    spent = report.spent
    if spent.calls:
        cost = f"{counted(spent.calls, 'call')}, {spent.tokens:,} tokens, ${spent.dollars:.4f} at list price"
        say(f"Cost: {cost}, {_paid(report, destination())}.")
    elif any(task.reason == NO_MODEL for task in report.tasks):
        why = ", as you chose" if is_declined else ", since none is set up"
        remedy = "" if is_declined else " `dreamhooks doctor` says how to get one."
        say(f"No model was used{why}. The work that takes one is kept for a later run.{remedy}")
    elif not report.dry_run:
        say("No model was used.")


def _first_finds(project: Project, report: Report) -> list[Memory]:
    """What dreams have learned, best first, for the first dream that has something to show."""
    is_sound = report.run.state != "interrupted" and not (report.dry_run or report.run.problem)
    if report.run.trigger != "dream" or not is_sound or was_said(project, "finds", "shown"):
        return []
    with open_store(project) as db:
        lessons = select_memories(
            db, "WHERE status = 'active' AND author IN ('model', 'rules') AND kind NOT IN ('note', 'primer')"
        )
    return sorted(
        lessons, key=lambda each: (-each.times_said, -each.witnesses, -each.quality, each.created_at)
    )


def _show_finds(finds: list[Memory]) -> None:
    show()
    say(
        f"The best finds (`dreamhooks list` shows all {len(finds):,}):"
        if finds[_BEST_FINDS:]
        else "The finds:"
    )
    rows = []
    for memory in finds[:_BEST_FINDS]:
        repeated = f" (you said this in {memory.times_said} sessions)" * (memory.times_said > 1)
        rows.append((memory.id, shorten(memory.text, 240) + repeated))
    show_rows(rows, indent="  ")


def _next_step(report: Report) -> str:
    if report.having("proposed"):
        return "type `dreamhooks review` to decide what is waiting for your approval."
    return "type `dreamhooks brief` to see what your next session will be told."


def _consent_offer(
    project: Project, settings: Settings, report: Report, destination: Callable[[], Destination]
) -> str:
    """The offer of unattended dreams, or "" if it is not due."""
    is_undecided = "consent" not in settings.chosen and not has_consent(settings)
    if not report.payer or report.run.problem or not is_undecided or was_said(project, "consent", "offered"):
        return ""
    budget = f"{settings['budget.daily_tokens']:,} tokens or ${settings['budget.daily_dollars']:.2f} a day"
    return (
        f"to have this done by itself, {_paid(report, destination())} and at most {budget},"
        " type `dreamhooks config set consent true`."
    )


def _paid(report: Report, destination: Destination) -> str:
    return who_pays(report.payer) + (f", at {destination.host}" if destination.host else "")
