"""The one stamp that hooks compare with the clock: when a scheduled run next has something to look at."""

import os

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.client_settings import managed_settings_files, read_client_file, user_settings_file
from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, signature
from dreamhooks._core.paths import data_dir
from dreamhooks._core.project import Project
from dreamhooks._core.settings import Settings


def has_consent(settings: Settings) -> bool:
    """Whether the user agreed to unattended runs.

    The setting, where the user wrote one, outranks the plugin's option.
    """
    if {"consent", ""} & settings.problems.keys():
        return False  # what cannot be read may have been meant as a no
    if "consent" in settings.chosen:
        return bool(settings["consent"])
    option = _saved_option() or os.environ.get("CLAUDE_PLUGIN_OPTION_CONSENT", "")
    return option.lower() in ("true", "1")


def _saved_option() -> str:
    """The option as the client saved it, or "". Only hooks get it as a variable, and theirs can be stale."""
    paths = (user_settings_file(), *managed_settings_files())
    key = [(path, signature(path)) for path in paths if '"consent"' in read_small(path, limit=-1)]
    cache = os.path.join(data_dir(), "consent-option")
    option: str | None = load_cache(cache, key) if key else ""
    if option is None:
        try:
            configs = [read_client_file(path).get("pluginConfigs", {}) for path, _ in key]
            ours = [each[name] for each in configs for name in each if name.partition("@")[0] == "dreamhooks"]
            options = [config.get("options", {}) for config in ours]
            option = next((str(each["consent"]) for each in reversed(options) if "consent" in each), "")
        except (DreamhooksError, AttributeError, TypeError):
            return "false"
        if os.path.isdir(data_dir()):
            save_cache(cache, key, option)
    return option


def is_due(project: Project, settings: Settings) -> bool:
    """Whether a run is due.

    One is after any change of the settings or of consent, and when the clock has jumped back.
    """
    stamp = load_cache(project.state_path("next-run"), settings.chosen)
    if stamp is None:
        return True
    written_at, due_at, had_consent = stamp
    return not written_at <= now() < due_at or (has_consent(settings) and not had_consent)


def write_stamp(project: Project, settings: Settings, due_at: float) -> None:
    save_cache(project.state_path("next-run"), settings.chosen, (now(), due_at, has_consent(settings)))
