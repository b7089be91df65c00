"""`schedule`."""

import math
import time
from typing import TYPE_CHECKING, Any

import typer

from dreamhooks._cli.invocation import current_project, require_person
from dreamhooks._cli.output import AsJson, say, show_json, show_rows, warn
from dreamhooks._core.clock import now, rfc3339
from dreamhooks._core.settings import load_settings
from dreamhooks._store.next_run import has_consent
from dreamhooks._store.schema import open_store

if TYPE_CHECKING:
    from dreamhooks._dreamer.schedule import Timing

commands = typer.Typer()
schedule = typer.Typer()
commands.add_typer(schedule, name="schedule")


@schedule.callback(invoke_without_command=True)
def show_schedule(context: typer.Context, as_json: AsJson = False) -> None:
    """Show when each task last ran and next runs, or manage the timer."""
    if context.invoked_subcommand:
        return
    from dreamhooks._dreamer.schedule import schedule_problems, timings, waiting_jobs
    from dreamhooks._setup.timers import installed_timer

    project, moment = current_project(), now()
    settings = load_settings(project)
    problems = list((settings.problems | schedule_problems(settings)).values())
    with open_store(project) as db:
        found = timings(db, settings, moment)
        waiting = waiting_jobs(db, project, settings, moment, problems)
    consent, timer = has_consent(settings), installed_timer()
    if as_json:
        tasks = [_json(timing, moment) | {"waiting": waiting[timing.task.name]} for timing in found]
        show_json({"tasks": tasks, "consent": consent, "timer": timer or None, "problems": problems})
        return
    rows = [(*_row(timing, moment), waiting[timing.task.name]) for timing in found]
    show_rows([("task", "schedule", "last", "next", "waiting"), *rows])
    say(
        f"\nDue tasks start from the hooks{f' and from a {timer} timer' if timer else ', while you use Claude Code'}."
    )
    if not consent:
        say("Those that need a model wait for `dreamhooks config set consent true`.")
    for problem in problems:
        warn(problem)


@schedule.command()
def install(as_json: AsJson = False) -> None:
    """Add a systemd, launchd or cron entry that runs what is due in all known projects."""
    from dreamhooks._setup.timers import install_timer

    require_person("schedule install")
    _confirm(install_timer(), as_json)
    if not as_json and not has_consent(load_settings(current_project())):
        say("The timer calls a model only after `dreamhooks config set consent true`.")


@schedule.command()
def uninstall(as_json: AsJson = False) -> None:
    """Remove that entry."""
    from dreamhooks._setup.timers import uninstall_timer

    _confirm(uninstall_timer(), as_json)


def _confirm(message: str, as_json: bool) -> None:
    from dreamhooks._setup.timers import installed_timer

    if as_json:
        show_json({"timer": installed_timer() or None})
    else:
        say(message)


def _row(timing: "Timing", moment: float) -> tuple[str, ...]:
    last = f"{_short(timing.last.started_at)} {timing.last.state}" if timing.last else "never"
    upcoming = (
        "-" if timing.due_at == math.inf else "due" if timing.due_at <= moment else _short(timing.due_at)
    )
    return (timing.task.name, timing.schedule or "off", last, upcoming)


def _short(instant: float) -> str:
    return time.strftime("%m-%d %H:%M", time.localtime(instant))


def _json(timing: "Timing", moment: float) -> dict[str, Any]:
    return {
        "task": timing.task.name,
        "schedule": timing.schedule,
        "last": timing.last and rfc3339(timing.last.started_at),
        "last_state": timing.last and timing.last.state,
        "last_success": timing.last_success and rfc3339(timing.last_success),
        "next": rfc3339(timing.due_at) if timing.due_at < math.inf else None,
        "due": timing.due_at <= moment,
    }
