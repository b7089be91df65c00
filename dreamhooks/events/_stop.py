"""Stop and SessionEnd: note the transcript, and with it the repository that the session belongs to."""

from dreamhooks.events._event import Event
from dreamhooks.store._inbox import queue_transcript


def handle(event: Event) -> None:
    session, path = event.text("session_id"), event.text("transcript_path")
    if session and path:
        queue_transcript(event.project(), session, path, headless=event.is_headless)
