"""`dream` and `run`."""

import os
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from dreamhooks._cli.invocation import current_project, deadline
from dreamhooks._cli.json_objects import run_json
from dreamhooks._cli.output import AsJson, progress_bar, say, show_json, warn
from dreamhooks._core.errors import UsageError
from dreamhooks._core.settings import load_settings
from dreamhooks._recall.brief.draft import refresh_brief

if TYPE_CHECKING:
    from dreamhooks._dreamer.context import RunRequest

commands = typer.Typer()

Backend = Annotated[
    str, typer.Option(metavar="NAME", help="auto, api, claude, local or none.", show_default=False)
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would happen; call no model, change nothing.")
]
Retry = Annotated[
    bool, typer.Option("--retry", help="Call the model although a usage limit paused the calls.")
]


@commands.command()
def dream(
    transcripts: Annotated[
        str | None, typer.Option(metavar="PATH", help="Mine this file or folder as this project's.")
    ] = None,
    backend: Backend = "",
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Like 24h, 7d or 2026-03-01T09:00:00Z.")
    ] = None,
    session: Annotated[str, typer.Option(metavar="ID", help="Only sessions whose id holds this.")] = "",
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Give the model N waiting sessions.")
    ] = None,
    backlog: Annotated[
        bool, typer.Option("--backlog", help="Take the backlog too, in a detached run.")
    ] = False,
    wait: Annotated[bool, typer.Option("--wait", help="With --backlog: stay in the foreground.")] = False,
    include_headless: Annotated[
        bool, typer.Option("--include-headless", help="Mine `claude -p` and Python SDK sessions.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Read finished sessions again, at the usual cost.")
    ] = False,
    dry_run: DryRun = False,
    retry: Retry = False,
    detached: Annotated[bool, typer.Option("--detached", hidden=True)] = False,
    as_json: AsJson = False,
) -> None:
    """Learn from this project's sessions, then check and tidy what is known."""
    from dreamhooks._dreamer.context import request_for
    from dreamhooks._search.period import instant_of
    from dreamhooks._sources.transcripts.sweep import transcripts_at
    from dreamhooks._tasks.task import Options

    request = replace(
        request_for(None),
        backend=backend,
        options=Options(force, instant_of(since, "--since") if since is not None else 0.0, session),
        transcripts=None if transcripts is None else transcripts_at(transcripts),
        include_headless=include_headless,
        limit=limit,
        backlog=backlog,
        dry_run=dry_run,
        retry=retry,
        detached=detached,
    )
    if not backlog or wait or detached or dry_run:
        _perform(request, as_json)
        return
    values = {"transcripts": transcripts and os.path.abspath(os.path.expanduser(transcripts))}
    values |= {"backend": backend, "since": since, "session": session, "limit": str(limit or "")}
    flags = {"include-headless": include_headless, "force": force, "retry": retry}
    passed = [f"--{name}={value}" for name, value in values.items() if value]
    _detach(request, passed + [f"--{name}" for name, is_set in flags.items() if is_set], as_json)


@commands.command()
def run(
    task: Annotated[str | None, typer.Argument(help="Without one, every enabled task runs.")] = None,
    backend: Backend = "",
    force: Annotated[bool, typer.Option("--force", help="Work even where little or nothing is new.")] = False,
    dry_run: DryRun = False,
    retry: Retry = False,
    due: Annotated[
        bool, typer.Option("--due", help="Only what is due, as the hooks and the timer run it.")
    ] = False,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="With --due: in all known projects.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run one task now, even a disabled one, or all that are enabled."""
    if (due and (task or force)) or (everywhere and (not due or dry_run or backend)):
        raise UsageError(
            "Those options do not go together.", "Use `dreamhooks run TASK` or `dreamhooks run --due`."
        )
    if due:
        _run_due(backend, dry_run, everywhere, as_json)
        return
    from dreamhooks._dreamer.context import RunRequest, request_for
    from dreamhooks._tasks.task import Options, named_tasks

    settings = load_settings(current_project())
    if task:
        request = request_for(task)
    else:
        request = RunRequest("run", [each for each in named_tasks() if each.schedule_in(settings)])
    _perform(replace(request, backend=backend, options=Options(force), dry_run=dry_run, retry=retry), as_json)


def _run_due(backend: str, dry_run: bool, everywhere: bool, as_json: bool) -> None:
    from dreamhooks._dreamer.background import SCHEDULED, run_due_everywhere

    if not everywhere:
        _perform(replace(SCHEDULED, backend=backend, dry_run=dry_run), as_json)
        return
    runs = [
        {"project": project.main_root, **run_json(report.run)} for project, report in run_due_everywhere()
    ]
    if as_json:
        show_json({"runs": runs})


def _perform(request: "RunRequest", as_json: bool) -> None:
    from dreamhooks._dreamer.erasure_watch import stopping_at_reset
    from dreamhooks._hooks.background import LOCK_VARIABLE

    with nullcontext() if request.dry_run else stopping_at_reset(os.environ.pop(LOCK_VARIABLE, "")):
        _run_and_report(request, as_json)


def _run_and_report(request: "RunRequest", as_json: bool) -> None:
    from dreamhooks._cli.run_summary import report_json, show_report
    from dreamhooks._dreamer.background import run_unwatched
    from dreamhooks._dreamer.run import run_tasks
    from dreamhooks._dreamer.schedule import schedule_problems

    project = current_project()
    settings = load_settings(project)
    request = replace(request, deadline=deadline(settings))
    with progress_bar() as progress:
        report = (
            run_unwatched(project, request)
            if request.detached
            else run_tasks(project, settings, request, progress)
        )
    for problem in (settings.problems | schedule_problems(settings)).values():
        warn(problem)
    if not request.dry_run:
        refresh_brief(project)
    if as_json:
        show_json(report_json(project, settings, report, request.backend))
    else:
        show_report(project, settings, report, request.backend)
    if report.run.state == "interrupted":
        raise KeyboardInterrupt
    if report.run.problem:
        raise typer.Exit(1)


def _detach(request: "RunRequest", arguments: list[str], as_json: bool) -> None:
    from dreamhooks._core.detach import start_detached
    from dreamhooks._core.switch import require_on
    from dreamhooks._dreamer.destination import find_destination

    project = current_project()
    settings = load_settings(project)
    require_on(project)
    found = find_destination(project, settings, request.backend)
    start_detached(project.root, ["dream", "--backlog", "--detached", *arguments])
    if as_json:
        show_json({"detached": True, "backend": found.backend, "payer": found.payer, "host": found.host})
    else:
        say(f"The backlog is being mined in the background, within the daily budget, {found.in_words}.")
        say("`dreamhooks status` shows what is left, and a later session says what was learned.")
