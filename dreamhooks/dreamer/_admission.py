"""Which sessions a run works on, and which tasks their arrival makes due."""

import sys
from dataclasses import replace

from dreamhooks.core._clock import now
from dreamhooks.dreamer._backlog import admit_sessions
from dreamhooks.dreamer._context import RunContext
from dreamhooks.dreamer._intake import INTAKE, Intake
from dreamhooks.store._conversations import list_sessions, list_windows, unflag_sessions
from dreamhooks.store._inbox import Inbox
from dreamhooks.store._progress import save_task_state, task_state

# A session that has been quiet for this long is mined although it has not ended.
IDLE_SECONDS = 900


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
        sessions = [each for each in sessions if each.ended or abs(now() - each.last_at) >= IDLE_SECONDS]
        context.options = replace(context.options, only_sessions=frozenset(each.id for each in sessions))
    if request.resumed and request.limit:
        _keep_to_those_admitted(context)
    else:
        _admit(context, has_swept)
    urgent = {"retrospective"} if any(each.flagged for each in sessions) else set()
    follows_sessions = "tasks.extract.schedule" not in context.settings.chosen
    return urgent | ({"extract"} if inbox.ended_sessions() and follows_sessions else set())


def _admit(context: RunContext, has_swept: bool) -> None:
    """Once the whole history has been divided, unattended runs take every session that is new."""
    request, options = context.request, context.options
    is_narrowed = bool(options.session or options.since)
    if is_narrowed and not any(map(options.selects, list_sessions(context.db))):
        context.note(INTAKE, "skipped", "No session matches; `dreamhooks transcripts` lists them.")
    if task_state(context.db, INTAKE) and not any(task.name == "extract" for task in request.tasks):
        return
    limit = request.limit or (sys.maxsize if request.backlog else context.settings["dream.sessions"])
    asked_for = bool(request.backlog or request.limit or is_narrowed)
    admit_sessions(context.db, options, limit, from_backlog=asked_for, for_good=request.backlog)
    if has_swept and not is_narrowed:
        save_task_state(context.db, INTAKE, {"history": "divided"})


def _keep_to_those_admitted(context: RunContext) -> None:
    """The limit was used up in the first round. Counting again would take as many more as were finished."""
    waiting = (window.session for window in list_windows(context.db, waiting_only=True))
    others = {session.id for session in waiting if not session.requested}
    selected = {session.id for session in list_sessions(context.db) if context.options.selects(session)}
    context.options = replace(context.options, only_sessions=frozenset(selected - others))


def unflag_finished_sessions(context: RunContext) -> None:
    unread = {window.session.id for window in list_windows(context.db, waiting_only=True)}
    flagged = (each for each in list_sessions(context.db) if each.flagged and context.options.selects(each))
    unflag_sessions(context.db, {each.id for each in flagged} - unread)
