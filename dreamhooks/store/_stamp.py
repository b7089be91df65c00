"""The one stamp that hooks compare with the clock: when a scheduled run next has something to look at."""

import os

from dreamhooks.core._cache import load_cache, save_cache
from dreamhooks.core._clock import now
from dreamhooks.core._project import Project
from dreamhooks.core._settings import Settings


def has_consent(settings: Settings) -> bool:
    """The setting, where the user wrote one, outranks the plugin's option."""
    if {"consent", ""} & settings.problems.keys():
        return False  # what cannot be read may have been meant as a no
    if "consent" in settings.chosen:
        return bool(settings["consent"])
    return os.environ.get("CLAUDE_PLUGIN_OPTION_CONSENT", "").lower() in ("true", "1")


def is_due(project: Project, settings: Settings) -> bool:
    """Also after any change of the settings or of consent, and when the clock has jumped back."""
    stamp = load_cache(project.state_path("next-run"), settings.chosen)
    if stamp is None:
        return True
    written_at, due_at, had_consent = stamp
    return not written_at <= now() < due_at or (has_consent(settings) and not had_consent)


def write_stamp(project: Project, settings: Settings, due_at: float) -> None:
    save_cache(project.state_path("next-run"), settings.chosen, (now(), due_at, has_consent(settings)))
