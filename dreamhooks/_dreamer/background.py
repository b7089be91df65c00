"""Runs that nobody watches: what is due, and the backlog."""

import os
from contextlib import suppress
from dataclasses import replace

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._core.switch import SwitchedOff
from dreamhooks._dreamer.changed_settings import SETTINGS_CHANGED
from dreamhooks._dreamer.context import RunRequest
from dreamhooks._dreamer.erasure_watch import stopping_at_reset
from dreamhooks._dreamer.finishing import announce_failure
from dreamhooks._dreamer.keeping_out import require_on_or_keep_out
from dreamhooks._dreamer.report import Report
from dreamhooks._dreamer.run import run_tasks
from dreamhooks._dreamer.runner import GAVE_WAY
from dreamhooks._dreamer.schedule import RETRY_SECONDS
from dreamhooks._hooks.background import open_background_lock, take_lock
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._store.inbox import Inbox
from dreamhooks._store.next_run import is_due, write_stamp
from dreamhooks._store.user import known_projects

SCHEDULED = RunRequest("schedule", detached=True, scheduled=True)
_MOST_ROUNDS = 10
_NICENESS = 10


@stopping_at_reset()
def run_unwatched(project: Project, request: RunRequest) -> Report:
    """Goes again if it gave way to a run by hand, or if the settings changed or urgent work came meanwhile."""
    _lower_priority()
    try:
        for _ in range(_MOST_ROUNDS):
            settings = load_settings(project)
            report = run_tasks(project, settings, request)
            load_draft(project, settings)
            gave_way = any(task.reason in (GAVE_WAY, SETTINGS_CHANGED) for task in report.tasks)
            if report.run.state in ("interrupted", "failed") or not (gave_way or _has_news(project, request)):
                break
            # Forced again, it would pay once more for what it has just read.
            request = replace(request, options=replace(request.options, force=False), resumed=True)
    except SwitchedOff:
        raise  # the user chose that, so it is no failure to announce
    except DreamhooksError as error:
        _give_up(project, request, str(error))
        raise
    except Exception as error:
        _give_up(project, request, f"It met a bug; the details are in {log_bug(request.trigger, error)}.")
        raise
    return report


@stopping_at_reset()
def run_due_everywhere() -> list[tuple[Project, Report]]:
    """A project that fails has said so at its own next session start, and stops no other."""
    reports = []
    for project in known_projects():
        with suppress(Exception):
            if report := _run_if_due(project):
                reports.append((project, report))
    return reports


def _run_if_due(project: Project) -> Report | None:
    """The report of a run, if one was due.

    It holds the hooks' lock, or each tick would add a process that waits behind a long run.
    """
    try:
        os.listdir(project.root)
    except PermissionError:
        announce_failure(
            project,
            f"The timer may not read {project.root}, so only sessions start its dreams."
            " On macOS, move it out of Documents, Desktop and Downloads.",
        )
        return None
    require_on_or_keep_out(project)
    lock = open_background_lock(project)
    try:
        is_ours = is_due(project, load_settings(project)) and take_lock(lock)
        return run_unwatched(project, SCHEDULED) if is_ours else None
    finally:
        os.close(lock)


def _give_up(project: Project, request: RunRequest, problem: str) -> None:
    announce_failure(project, problem)
    if request.scheduled and not request.dry_run:  # or the end of every turn would start the same run
        write_stamp(project, load_settings(project), now() + RETRY_SECONDS)


def _has_news(project: Project, request: RunRequest) -> bool:
    return request.scheduled and not request.dry_run and Inbox(project).is_urgent()


def _lower_priority() -> None:
    if hasattr(os, "nice"):
        os.nice(max(0, _NICENESS - os.nice(0)))
