"""Removes all that dreamhooks keeps outside the checkouts."""

import glob
import os
import shutil
import time

from dreamhooks._core.files import remove_file
from dreamhooks._core.paths import cache_dir, data_dir, settings_file
from dreamhooks._core.settings import Settings
from dreamhooks._dreamer.erasure_watch import resetting
from dreamhooks._dreamer.lease import is_any_held
from dreamhooks._erasure.profile import stored_projects
from dreamhooks._setup.configuring import change_setting
from dreamhooks._setup.timers import installed_timer, uninstall_timer
from dreamhooks._store.next_run import has_consent

# Named one by one, because DREAMHOOKS_HOME may be a folder that holds other things too.
_OUR_NAMES = (
    "user.db*",
    "errors.log*",
    "config.lock",
    "consent-option",
    "profile.stamp",
    "erasure.stamp",
    "dashboard.json",
    "dashboard.lock",
    "bin/dreamhooks",
    "timer/*.sh",
    "timer/*.log",
)
_STORE_FOLDER = "*-" + "[0-9a-f]" * 16 + "*"
_PATIENCE_SECONDS = 4  # a run looks up from its calls sooner


def erase_everything() -> list[str]:
    """Returns the places that were emptied. The hashes of what was erased stay, so that it is not read again."""
    from platformdirs import user_cache_dir

    home = glob.escape(data_dir())
    if installed_timer():
        uninstall_timer()
    with resetting():
        _let_runs_end()
        for store in glob.glob(os.path.join(home, "projects", _STORE_FOLDER)):
            shutil.rmtree(store, ignore_errors=True)  # a run that is ending deletes SQLite's side files too
            if os.path.lexists(store):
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
    """Withdraws consent, and returns whether the plugin's option gave it.

    The plugin's option is the client's to keep, and would have the next hook learn everything again.
    """
    if is_given := has_consent(Settings()):
        change_setting("consent", "false", None)
    return is_given


def _let_runs_end() -> None:
    """Waits for the runs to end. They can write nothing new by now, but Windows deletes no file that is open."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while any(map(is_any_held, stored_projects())) and time.monotonic() < deadline:
        time.sleep(0.05)


def _is_empty(folder: str) -> bool:
    return os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder)
