"""UserPromptSubmit: flag a correction, and add the news and what the prompt strongly matches."""

from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._guards.checking import Watch, told
from dreamhooks._hooks.event import Event, added_context
from dreamhooks._recall.session.at_prompt import recall_for_prompt
from dreamhooks._recall.session.news import recall_news
from dreamhooks._store.inbox import note_correction, queue_friction, queue_rule
from dreamhooks._store.notices import take_digest
from dreamhooks._text.friction.friction import is_friction, may_state_rule

_NOT_SAID = ("<task-notification", "<teammate-message", "<agent-message", "<channel", "/dream", "/ctx-dream")


def handle(event: Event) -> dict[str, object] | None:
    session, prompt = event.text("session_id"), event.text("prompt")
    if not session:
        return None
    if "<" in prompt:
        from dreamhooks._core.secrets.private import without_private

        prompt = without_private(prompt)
    project = event.project()
    settings = load_settings(project)
    if has_friction := is_friction(prompt):
        queue_friction(project, session, event.text("prompt_id"))
    reminder = ""
    # Another agent's report or a command of ours starts no turn, and gives no permission.
    if not prompt.lstrip().startswith(_NOT_SAID):
        reminder = told(Watch(project, session).at_prompt(prompt))[1]
        if (is_rule := may_state_rule(prompt)) or has_friction:
            _hasten_mining(event, settings, is_rule=is_rule)
    news = recall_news(project, settings, session)
    recalled = (reminder, news, recall_for_prompt(project, session, prompt))
    output = added_context("UserPromptSubmit", "\n".join(filter(None, recalled)))
    # The line about the news already says what the dream learned.
    if not (event.is_headless or news) and (digest := take_digest(project, quiet=settings["quiet"])):
        from dreamhooks._hooks.shown import with_lines

        return with_lines(output, digest)
    return output


def _hasten_mining(event: Event, settings: Settings, *, is_rule: bool) -> None:
    """Only hints are left. A run reads the words from the transcript, which alone says who wrote them."""
    project, session = event.project(), event.text("session_id")
    if not event.text("transcript_path") or (
        event.is_headless and not settings["transcripts.include_headless"]
    ):
        return
    note_correction(project, session)
    if is_rule:  # the turn may be long, or never end
        from dreamhooks._hooks.background import has_packages, may_run, start_run

        queue_rule(project, session)
        if may_run(settings) or has_packages():
            start_run(project, settings, urgent=True)
