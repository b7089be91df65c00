"""UserPromptSubmit: flag a correction, and add what it strongly matches."""

from dreamhooks._guards.checking import Watch, told
from dreamhooks._hooks.event import Event, added_context
from dreamhooks._recall.session.at_prompt import recall_for_prompt
from dreamhooks._store.inbox import queue_friction
from dreamhooks._text.friction.friction import is_friction

_NOT_SAID = ("<task-notification", "<teammate-message", "<agent-message", "<channel", "/dream", "/ctx-dream")


def handle(event: Event) -> dict[str, object] | None:
    session, prompt = event.text("session_id"), event.text("prompt")
    if not session:
        return None
    if "<" in prompt:
        from dreamhooks._core.secrets.private import without_private

        prompt = without_private(prompt)
    project = event.project()
    if is_friction(prompt):
        queue_friction(project, session, event.text("prompt_id"))
    # Another agent's report or a command of ours starts no turn, and gives no permission.
    is_said = not prompt.lstrip().startswith(_NOT_SAID)
    reminder = told(Watch(project, session).at_prompt(prompt))[1] if is_said else ""
    recalled = recall_for_prompt(project, session, prompt)
    return added_context("UserPromptSubmit", f"{reminder}\n{recalled}".strip())
