"""Removes all that dreamhooks keeps outside the checkouts."""

import glob
import os
import shutil
from contextlib import ExitStack, suppress

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._files import read_small, remove_file
from dreamhooks.core._paths import cache_dir, data_dir, settings_file
from dreamhooks.core._project import find_project
from dreamhooks.dreamer._lease import lease
from dreamhooks.services._configuring import change_setting
from dreamhooks.services._timers import installed_timer, uninstall_timer
from dreamhooks.sources.written._client_settings import user_client_settings

# Named one by one, because DREAMHOOKS_HOME may be a folder that holds other things too.
_OUR_NAMES = (
    "user.db*",
    "errors.log*",
    "config.lock",
    "profile.stamp",
    "dashboard.json",
    "dashboard.lock",
    "bin/dreamhooks",
    "timer/*.sh",
    "timer/*.log",
)
_STORE_FOLDER = "*-" + "[0-9a-f]" * 16 + "*"


def erase_everything() -> list[str]:
    """Returns the places that were emptied."""
    from platformdirs import user_cache_dir

    home = glob.escape(data_dir())
    if installed_timer():
        uninstall_timer()
    stores = os.path.join(home, "projects", _STORE_FOLDER)
    found = map(find_project, filter(os.path.isdir, map(_root_of, glob.glob(stores))))
    projects = {project.key: project for project in found}  # a folder that became a repository has two stores
    with ExitStack() as leases:
        for project in projects.values():
            leases.enter_context(lease(project, patience=30))  # or a run would write it all again
        for store in glob.glob(stores):
            shutil.rmtree(store)
    for path in (each for name in _OUR_NAMES for each in glob.glob(os.path.join(home, name))):
        remove_file(path)
    remove_file(settings_file())
    caches = sorted({cache_dir(), user_cache_dir("dreamhooks", appauthor=False)})
    for cache in caches:
        shutil.rmtree(cache, ignore_errors=True)
    for folder in (*glob.glob(os.path.join(home, "*")), data_dir(), os.path.dirname(settings_file())):
        if os.path.basename(folder) in ("projects", "bin", "timer", "dreamhooks") and _is_empty(folder):
            os.rmdir(folder)
    return [data_dir(), settings_file(), *caches]


def withdraw_plugin_consent() -> bool:
    """The plugin's option is the client's to keep, and would have the next hook learn everything again."""
    options = [os.environ.get("CLAUDE_PLUGIN_OPTION_CONSENT")]
    with suppress(DreamhooksError, AttributeError):  # settings of another shape give no consent
        configs = user_client_settings().get("pluginConfigs", {})
        ours = (config for name, config in configs.items() if name.partition("@")[0] == "dreamhooks")
        options += [config.get("options", {}).get("consent") for config in ours]
    is_given = any(str(option).lower() in ("true", "1") for option in options)
    if is_given:
        change_setting("consent", "false", None)
    return is_given


def _root_of(store: str) -> str:
    return read_small(os.path.join(store, "origin")).partition("\n")[2]


def _is_empty(folder: str) -> bool:
    return os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder)
