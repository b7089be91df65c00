"""A run goes by the user's settings as they are now. It can last hours, and a change of mind must not wait."""

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.settings import Settings, load_settings
from dreamhooks._core.switch import why_off
from dreamhooks._dreamer.context import RunContext
from dreamhooks._store.next_run import has_consent

SETTINGS_CHANGED = "The settings changed."
# A detached run starts again after any change. One that the user watches would just end, so only these end it.
_WHAT_GOES_WHERE = (
    "api_",
    "backend",
    "budget.",
    "fallback_models",
    "local.",
    "model",
    "route",
    "transcripts.",
)


class SettingsChanged(DreamhooksError):
    pass


def change_of_mind(context: RunContext) -> str:
    """Why no further request may leave, or ""."""
    if reason := why_off(context.project):
        return reason
    current, known, request = load_settings(context.project), context.saved_settings, context.request
    if request.detached:
        has_changed = current.chosen != known.chosen
    else:
        has_changed = _what_goes_where(current) != _what_goes_where(known)
    is_withdrawn = request.scheduled and context.had_consent and not has_consent(current)
    return SETTINGS_CHANGED if has_changed or is_withdrawn or current.problems != known.problems else ""


def _what_goes_where(settings: Settings) -> dict[str, object]:
    return {key: value for key, value in settings.chosen.items() if key.startswith(_WHAT_GOES_WHERE)}
