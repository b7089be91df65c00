"""What a run that nobody watches goes by: the user's settings as they are now, and the payer that they know."""

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._files import read_small, replace_file
from dreamhooks.core._settings import Settings, load_settings
from dreamhooks.dreamer._access import backend_options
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


def note_backend(context: RunContext) -> None:
    """The one that the settings led to. `--backend` holds for one run only."""
    backend, path = context.access.backend, context.project.state_path("backend")
    if backend and not (context.request.backend or context.access.failure):
        replace_file(path, backend.name.encode(), durable=False)


def change_of_payer(context: RunContext) -> DreamhooksError | None:
    """When a login expires or a timer lacks the key, `auto` would fall to another payer, or silently to none."""
    request, backend = context.request, context.access.backend
    if not (request.scheduled and context.access.has_chosen) or request.backend:
        return None
    usual, found = read_small(context.project.state_path("backend")), backend.name if backend else "none"
    if usual in ("", found) or _is_asked_for(found, context.settings):
        return None
    remedy = "Log in again with /login" if usual == "claude" else "Check it with `dreamhooks doctor`"
    accept = "run `dreamhooks dream`" if backend else "`dreamhooks config set backend none`"
    return DreamhooksError(
        f"The {usual} back end is no longer available unattended"
        + (f", and dreams would now be paid by {backend.payer}." if backend else "."),
        f"{remedy}, or accept that: {accept}.",
    )


def _is_asked_for(name: str, settings: Settings) -> bool:
    has_own_key = name == "api" and bool(backend_options(settings)["api_key"])
    return has_own_key or name == "local" or settings["backend"].strip().lower() != "auto"
