"""Stop, PreCompact and SessionEnd: queue the transcript, and with it the repository that the session belongs to.

At Stop, a guard may ask the agent to go on.
"""

from dreamhooks._core.settings import load_settings
from dreamhooks._guards.checking import Watch, told
from dreamhooks._hooks.background import start_if_due
from dreamhooks._hooks.event import Event, added_context
from dreamhooks._store.inbox import has_correction, queue_end, queue_transcript


def handle(event: Event) -> dict[str, object]:
    _queue(event)
    if event.text("hook_event_name") == "SessionEnd":
        _erase_logs_if_private(event)
    # A continuation would replace a headless session's printed result.
    is_left_alone = (
        event.is_headless or event.fields.get("stop_hook_active") or event.fields.get("background_tasks")
    )
    if is_left_alone or event.text("hook_event_name") != "Stop":
        return {}
    watch = Watch(event.project(), event.text("session_id"))
    return added_context("Stop", told(watch.at_finish(event.text("last_assistant_message")))[1])


def _queue(event: Event) -> None:
    session, path = event.text("session_id"), event.text("transcript_path")
    if not (session and path):
        return
    project = event.project()
    settings = load_settings(project)
    queue_transcript(project, session, path, headless=event.is_headless)
    is_mined = not event.is_headless or settings["transcripts.include_headless"]
    has_ended = is_mined and event.text("hook_event_name") == "SessionEnd"
    # What compaction is about to drop is mined meanwhile, whether or not it looked like a correction.
    is_compacting = is_mined and event.text("hook_event_name") == "PreCompact"
    if has_ended or is_compacting or has_correction(project, session):
        from dreamhooks._store.routes import save_route

        if event.is_claude:  # the login may have changed since the start
            save_route(project, session, event.launch_folder)
        queue_end(project, session, of_session=has_ended)
        start_if_due(project, settings, urgent=True)
    else:
        start_if_due(project, settings)


def _erase_logs_if_private(event: Event) -> None:
    """A private session keeps its guards and its recall, which need these logs only while it lasts."""
    from dreamhooks._store.kept_out import is_kept_out

    if (session := event.text("session_id")) and is_kept_out(session):
        from dreamhooks._store.deliveries import erase_deliveries
        from dreamhooks._store.event_log import erase_marks

        erase_marks(event.project(), session)
        erase_deliveries(event.project(), session)
