"""UserPromptSubmit: note that a prompt was a correction."""

from dreamhooks.core._friction import is_friction
from dreamhooks.events._event import Event
from dreamhooks.store._inbox import queue_friction


def handle(event: Event) -> None:
    session = event.text("session_id")
    if session and is_friction(event.text("prompt")):
        queue_friction(event.project(), session, event.text("prompt_id"))
