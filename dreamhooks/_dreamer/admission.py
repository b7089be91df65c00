"""Which sessions a run works on, and which tasks their arrival makes due."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from dreamhooks._core.clock import now
from dreamhooks._dreamer.context import RunContext
from dreamhooks._dreamer.intake import INTAKE, Intake
from dreamhooks._store.conversations import (
    friction_keys,
    list_sessions,
    list_windows,
    move_to_backlog,
    take_from_backlog,
    unflag_sessions,
)
from dreamhooks._store.database import Database, transaction
from dreamhooks._store.inbox import Inbox
from dreamhooks._store.jobs import reopen_jobs, save_task_state, task_state

# A session that has been quiet for this long is mined although it has not ended.
IDLE_SECONDS = 900

if TYPE_CHECKING:
    from dreamhooks._tasks.task import Options


def take_in(context: RunContext) -> set[str]:
    """Returns the tasks that what came in makes due, whatever the time."""
    request, db = context.request, context.db
    has_swept = False
    intake, inbox = Intake(context), Inbox(context.project)
    if request.transcripts is not None:
        context.options = replace(context.options, only_sessions=intake.take(request.transcripts))
    elif (has_swept := intake.sweep(inbox)) and not request.dry_run:
        inbox.clear()
    sessions = list_sessions(db)
    if request.scheduled:
        resting = {each.id for each in sessions if each.ended or abs(now() - each.last_at) >= IDLE_SECONDS}
        ready = frozenset(resting | inbox.corrected_sessions())
        sessions = [each for each in sessions if each.id in ready]
        stating = frozenset(inbox.sessions_with_rules())
        context.options = replace(context.options, only_sessions=ready, stating_sessions=stating)
    if request.resumed and request.limit:
        _keep_to_those_admitted(context)
    else:
        _admit(context, has_swept)
    urgent = {"retrospective"} if any(each.flagged for each in sessions) else set()
    follows_sessions = "tasks.extract.schedule" not in context.settings.chosen
    return urgent | ({"extract"} if inbox.is_urgent() and follows_sessions else set())


def _admit(context: RunContext, has_swept: bool) -> None:
    """Chooses the sessions that a model reads in this run.

    Once the whole history has been divided, unattended runs take every session that is new.
    """
    request, options = context.request, context.options
    is_narrowed = bool(options.session or options.since)
    if is_narrowed and not any(map(options.selects, list_sessions(context.db))):
        context.remark(INTAKE, "skipped", "No session matches; `dreamhooks transcripts` lists them.")
    if task_state(context.db, INTAKE) and not any(task.name == "extract" for task in request.tasks):
        return
    limit = request.limit or (sys.maxsize if request.backlog else context.settings["dream.sessions"])
    asked_for = bool(request.backlog or request.limit or is_narrowed)
    usual = context.settings["dream.sessions"]
    admitted = admit_sessions(
        context.db, options, limit, usual, from_backlog=asked_for, for_good=request.backlog
    )
    if request.limit:
        waiting = {window.session.id for window in list_windows(context.db, waiting_only=True)}
        selected = {session.id for session in list_sessions(context.db) if options.selects(session)}
        context.options = replace(options, only_sessions=frozenset(selected - (waiting - admitted)))
    if has_swept and not is_narrowed:
        save_task_state(context.db, INTAKE, {"history": "divided"})


def _keep_to_those_admitted(context: RunContext) -> None:
    """Keeps the run to the sessions that it admitted.

    The limit was used up in the first round. Counting again would take as many more as were finished.
    """
    waiting = (window.session for window in list_windows(context.db, waiting_only=True))
    others = {session.id for session in waiting if not session.requested}
    selected = {session.id for session in list_sessions(context.db) if context.options.selects(session)}
    context.options = replace(context.options, only_sessions=frozenset(selected - others))


def unflag_finished_sessions(context: RunContext) -> None:
    unread = {window.session.id for window in list_windows(context.db, waiting_only=True)}
    flagged = (each for each in list_sessions(context.db) if each.flagged and context.options.selects(each))
    unflag_sessions(context.db, {each.id for each in flagged} - unread)


def admit_sessions(
    db: Database, options: "Options", limit: int, usual: int, *, from_backlog: bool, for_good: bool
) -> set[str]:
    """The sessions that this run gives the model. Those beyond the `usual` number go to the backlog."""
    windows = [
        window
        for window in list_windows(db, waiting_only=not options.force)
        if options.selects(window.session) and (from_backlog or not window.session.backlog)
    ]
    with_friction = friction_keys(db)  # on existing history no hook has flagged any
    ranked = sorted(
        dict.fromkeys(window.session for window in windows),
        key=lambda session: not (session.flagged or session.id in with_friction),
    )
    admitted = {session.id for session in ranked[:limit]}
    # A small limit for one run does not send the sessions after it to the backlog.
    recent = {session.id for session in ranked[:usual] if not session.backlog}
    with transaction(db):
        take_from_backlog(db, admitted, requested=for_good)
        if options.force:
            reopen_jobs(db, "extract", (window.key for window in windows if window.session.id in admitted))
        waiting = {window.session.id for window in list_windows(db, waiting_only=True)}
        move_to_backlog(db, {window.session.id for window in windows} & waiting - admitted - recent)
    return admitted
