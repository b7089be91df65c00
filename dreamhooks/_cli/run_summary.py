"""A run's report, short enough to read at a glance. The Markdown file has the rest."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any

from dreamhooks._cli.json_objects import change_json, run_json
from dreamhooks._cli.output import say, show, show_rows
from dreamhooks._core.errors import spell
from dreamhooks._core.plurals import counted
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings
from dreamhooks._dreamer.destination import find_destination
from dreamhooks._dreamer.model_access import NO_MODEL
from dreamhooks._dreamer.report import Report, report_path
from dreamhooks._store.next_run import has_consent
from dreamhooks._store.notices import mark_said, was_said
from dreamhooks._text.prompting import shorten

_MOST_SHOWN = 25
_MOST_PROPOSALS = 5


def show_report(project: Project, settings: Settings, report: Report, backend: str) -> None:
    if report.dry_run:
        say("Dry run: nothing was stored and no model was called. This is what would happen without one.")
    notes = report.having("noted")
    for entry in notes:
        if entry.task == "read":
            say(entry.change.reason)
    _show_changes(report)
    remarks = [entry for entry in notes if entry.task != "read" and entry.change.verb != "kept"]
    for entry in remarks[:5]:
        say(
            f"{entry.task}: {shorten(' '.join(f'{entry.change.subject} {entry.change.reason}'.split()), 300)}"
        )
    paid = cache(lambda: find_destination(project, settings, backend).in_words)
    _show_what_is_left(report, paid)
    if report.spent.calls:
        spent = report.spent
        cost = f"{counted(spent.calls, 'call')}, {spent.tokens:,} tokens, ${spent.dollars:.4f} at list price"
        say(f"Cost: {cost}, paid by {report.payer}{_at_host(project, settings, backend)}.")
    elif not report.dry_run:
        say("No model was used.")
    _offer_consent(project, settings, report, backend)
    if not report.dry_run:
        undo = f" `dreamhooks undo {report.run.id}` takes this run back." if report.news() else ""
        say(f"Report: {report_path(project, report.run.id)}.{undo}")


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
        "report": None if report.dry_run else report_path(project, report.run.id),
    }


def _show_changes(report: Report) -> None:
    news = report.news()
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
            (entry.why, entry.change.verb, shorten(entry.change.summary, 240))
            for entry in proposed[:_MOST_PROPOSALS]
        )
        show_rows(rows, indent="  ")
    if proposed and not report.dry_run:
        say(f"`dreamhooks review` shows them in full, and `dreamhooks apply {proposed[0].why}` approves one.")
    if refuted := report.having("refuted"):
        show(f"Refuted by our checks: {len(refuted)}. The report says why.")


def _show_what_is_left(report: Report, paid: Callable[[], str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for task in report.tasks:
        if (
            task.state != "done"
            and task.task != "circuit-breaker"
            and (task.waiting or task.reason != report.run.problem)
        ):
            by_reason.setdefault(task.reason, []).append(f"{task.task} {task.waiting:,}")
    for reason, tasks in by_reason.items():
        say(f"Waiting: {', '.join(tasks)}. {_with_remedy(reason)}")
    if report.run.problem and report.run.problem not in by_reason:
        say(report.run.problem)
    if report.run.state == "interrupted":
        say("Interrupted. Finished work is kept; `dreamhooks dream` goes on from there.")
    if any(task.task == "extract" for task in report.tasks):
        _show_backlog(report, paid)


def _show_backlog(report: Report, paid: Callable[[], str]) -> None:
    backlog, waiting = report.backlog, report.waiting
    if not backlog.sessions and not (report.dry_run and waiting.sessions):
        return
    if report.dry_run and waiting.sessions:
        sessions = counted(waiting.sessions, "session")
        say(f"A model would read {sessions}: about {waiting.estimated_tokens:,} tokens, {paid()}.")
    if backlog.sessions:
        say(
            f"Backlog: {counted(backlog.sessions, 'older session')}, about {backlog.estimated_tokens:,} tokens,"
            f" {paid()}. `dreamhooks dream --backlog` mines it in the background."
        )


def _offer_consent(project: Project, settings: Settings, report: Report, backend: str) -> None:
    is_undecided = "consent" not in settings.chosen and not has_consent(settings)
    if (
        report.payer
        and not report.run.problem
        and is_undecided
        and not was_said(project, "consent", "offered")
    ):
        budget = (
            f"{settings['budget.daily_tokens']:,} tokens or ${settings['budget.daily_dollars']:.2f} a day"
        )
        say(
            f"To have this done by itself, paid by {report.payer}{_at_host(project, settings, backend)}"
            f" and at most {budget},"
            " type `dreamhooks config set consent true`."
        )
        mark_said(project, "consent", "offered")


def _at_host(project: Project, settings: Settings, backend: str) -> str:
    host = find_destination(project, settings, backend).host
    return f", at {host}" if host else ""


def _with_remedy(reason: str) -> str:
    from dreamhooks._dreamer.runner import OUT_OF_TIME

    if reason == NO_MODEL:
        return "That needs a model; `dreamhooks doctor` says how to get one."
    return f"{reason} Run it again to go on." if reason == OUT_OF_TIME else reason
