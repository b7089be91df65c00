"""Stop and SessionEnd: queue the transcript, and with it the repository that the session belongs to."""

from dreamhooks._core.settings import load_settings
from dreamhooks._hooks.background import start_if_due
from dreamhooks._hooks.event import Event
from dreamhooks._store.inbox import queue_end, queue_transcript


def handle(event: Event) -> None:
    session, path = event.text("session_id"), event.text("transcript_path")
    if not (session and path):
        return
    project = event.project()
    settings = load_settings(project)
    queue_transcript(project, session, path, headless=event.is_headless)
    is_mined = not event.is_headless or settings["transcripts.include_headless"]
    has_ended = is_mined and event.text("hook_event_name") == "SessionEnd"
    if has_ended:
        from dreamhooks._store.routes import save_route

        save_route(project, session, event.launch_folder)
        queue_end(project, session)
    start_if_due(project, settings, session_ended=has_ended)
