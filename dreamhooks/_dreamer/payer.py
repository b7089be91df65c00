"""A run that nobody watches keeps to the payer that the user knows."""

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.settings import Settings
from dreamhooks._dreamer.context import RunContext
from dreamhooks._dreamer.model_access import backend_options
from dreamhooks._models.prices import who_pays


def save_backend(context: RunContext) -> None:
    """Saves the back end that the settings led to. `--backend` holds for one run only."""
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
        + (f", and dreams would now be {who_pays(backend.payer)}." if backend else "."),
        f"{remedy}, or accept that: {accept}.",
    )


def _is_asked_for(name: str, settings: Settings) -> bool:
    has_own_key = name == "api" and bool(backend_options(settings)["api_key"])
    return has_own_key or name == "local" or settings["backend"].strip().lower() != "auto"
