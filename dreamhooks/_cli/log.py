"""`log` and `undo`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from dreamhooks._cli.invocation import current_project, is_person
from dreamhooks._cli.json_objects import change_json, run_json
from dreamhooks._cli.output import AsJson, say, show, show_json, show_rows
from dreamhooks._core.errors import DreamhooksError, spell
from dreamhooks._core.plurals import counted
from dreamhooks._dreamer.report import Report, make_report
from dreamhooks._dreamer.report_markdown import as_markdown
from dreamhooks._store.ledger import entries_of, get_run, list_runs
from dreamhooks._store.noticeable_changes import news_among
from dreamhooks._store.schema import open_store
from dreamhooks._text.prompting import shorten

commands = typer.Typer()
_MOST_SHOWN = 5


@commands.command()
def log(
    run: Annotated[int | None, typer.Argument(min=1, help="Print this run's report.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="The newest N runs.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the runs, newest first, or print one run's report."""
    project = current_project()
    with open_store(project) as db:
        if run and not get_run(db, run):
            raise DreamhooksError(f"There is no run {run}.", "`dreamhooks log` lists the runs.")
        numbers = [run] if run else [each.id for each in list_runs(db, limit)]
        reports = [make_report(db, project, number) for number in numbers]
    reports = [
        report for report in reports if run or not (report.run.trigger == "schedule" and report.is_idle)
    ]
    if as_json:
        show_json({"runs": [_json(report, in_full=bool(run)) for report in reports]})
    elif run:
        show(as_markdown(reports[0]).rstrip())
    elif not reports:
        say("Nothing has run here yet. `dreamhooks dream` learns from your sessions.")
    else:
        show_rows(map(_row, reports))


@commands.command()
def undo(
    run: Annotated[
        int | None, typer.Argument(min=1, help="By default the latest that changed something.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Take a run back: its memories and files are restored, and its work is not paid for again."""
    from dreamhooks._actions import reviewing
    from dreamhooks._recall.brief.draft import refresh_brief

    undone, reversals = reviewing.undo(current_project(), run, by_user=is_person())
    refresh_brief(current_project())
    with open_store(current_project()) as db:
        news = [entry.change for entry in news_among(entries_of(db, undone.id))]
    memories = list(dict.fromkeys(edit.memory.id for change in reversals for edit in change.edits))
    files = list(dict.fromkeys(file.path for change in reversals for file in change.files))
    if as_json:
        show_json({"run": undone.id, "memories": memories, "files": files})
    else:
        restored = f"{counted(len(memories), 'memory')} and {counted(len(files), 'file')}"
        outcome = (
            f"{restored} are as they were before it"
            if reversals
            else "it changed no memory or file, and any proposals are as if it had not run"
        )
        show(f"Undid run {undone.id} ({undone.trigger}): {outcome}.")
        rows = ((f"taken back: {change.verb}", shorten(change.summary, 240)) for change in news[:_MOST_SHOWN])
        show_rows(rows, indent="  ")
        say(f"`dreamhooks undo {undone.undone_by}` brings it back.")


def _row(report: Report) -> tuple[object, ...]:
    run = report.run
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started_at))
    outcome = "; ".join(filter(None, (report.digest(), spell(run.problem))))
    outcome = outcome or "no change" * bool(report.tasks)  # by hand, the command says what was done
    state = "undone" if run.undone_by else run.state
    return (run.id, started, state, ": ".join(filter(None, (run.trigger, outcome))))


def _json(report: Report, *, in_full: bool) -> dict[str, object]:
    summary = {
        "digest": report.digest(),
        "spent": asdict(report.spent),
        "tasks": list(map(asdict, report.tasks)),
    }
    changes = [change_json(entry) | {"outcome": entry.outcome, "why": entry.why} for entry in report.entries]
    return run_json(report.run) | summary | ({"changes": changes} if in_full else {})
