"""A run that nobody watches goes by the user's settings as they are now."""

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._settings import load_settings
from dreamhooks.dreamer._context import RunContext

SETTINGS_CHANGED = "The settings changed."


class SettingsChanged(DreamhooksError):
    def __init__(self) -> None:
        super().__init__(SETTINGS_CHANGED)


def have_settings_changed(context: RunContext) -> bool:
    """A run can last hours. A withdrawn consent or a lowered budget must not wait for its end."""
    if not context.request.detached:
        return False
    current, known = load_settings(context.project), context.settings
    return (current.chosen, current.problems) != (known.chosen, known.problems)
