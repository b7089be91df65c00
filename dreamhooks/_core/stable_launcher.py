"""A launcher whose path outlives plugin updates, for the timer and the terminal. Light enough for hooks."""

import os

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.files import read_small, replace_file
from dreamhooks._core.paths import client_dir, data_dir

# The client keeps each version in CACHE/MARKETPLACE/dreamhooks/VERSION. Updating or uninstalling leaves
# that folder for a while, marked with .orphaned_at.
_BODY = """
is_live() { [ -f "$1" ] && [ ! -e "${1%/scripts/dreamhooks}/.orphaned_at" ]; }

if [ -n "$cache" ]; then
  newest=
  for version in "$cache"/*/dreamhooks/*/scripts/dreamhooks; do
    if is_live "$version" && { [ -z "$newest" ] || [ "$version" -nt "$newest" ]; }; then
      newest=$version
    fi
  done
  if [ -z "$newest" ] || ! is_live "$launcher"; then
    launcher=$newest
  fi
fi

if [ -f "$launcher" ]; then
  [ ! "$(command -v dreamhooks)" -ef "$0" ] || export DREAMHOOKS_COMMAND=dreamhooks
  exec "$launcher" "$@"
fi

if [ "${2-}" = --due ] && [ -f "$timer_removal" ]; then
  echo "dreamhooks is no longer installed, so its timer is being removed." >&2
  exec /bin/sh "$timer_removal"
fi
echo "dreamhooks is no longer installed. Install it again and start a session, or delete $0." >&2
exit 1
"""
_IN_PLUGIN = "/scripts/dreamhooks"


def stable_launcher_path() -> str:
    return os.path.join(data_dir(), "bin", "dreamhooks")


def timer_removal_path() -> str:
    """A script that needs nothing of the plugin, since it runs when that is gone."""
    return os.path.join(data_dir(), "timer", "remove.sh")


def install_stable_launcher() -> str:
    """Writes the launcher that outlasts plugin updates, and returns its path."""
    launcher, path = os.environ.get("DREAMHOOKS_LAUNCHER", ""), stable_launcher_path()
    if not os.path.isfile(launcher):
        raise DreamhooksError(
            "The launcher of this copy of dreamhooks was not found.", "Install dreamhooks again."
        )
    try:
        _write(path, launcher)
    except OSError as error:
        raise DreamhooksError(
            f"{path} cannot be written: {error.strerror}.", "Check the permissions of its folder."
        ) from error
    return path


def follow_launcher() -> None:
    """Points the stable launcher, if there is one, at the running copy."""
    path, launcher = stable_launcher_path(), os.environ.get("DREAMHOOKS_LAUNCHER", "")
    script = read_small(path)
    if script and _assignment("launcher", launcher) not in script and os.path.isfile(launcher):
        try:
            _write(path, launcher)
        except OSError:
            pass  # the old script finds an updated plugin by itself


def _write(path: str, launcher: str) -> None:
    values = {"launcher": launcher, "cache": _plugin_cache(launcher), "timer_removal": timer_removal_path()}
    head = "#!/bin/sh\n# Runs the installed version of dreamhooks, which rewrites this file.\n"
    head += "".join(_assignment(name, value) for name, value in values.items())
    replace_file(path, os.fsencode(head + _BODY), mode=0o700)


def _assignment(name: str, value: str) -> str:
    return name + "='" + value.replace("'", "'\\''") + "'\n"


def _plugin_cache(launcher: str) -> str:
    """The folder that shows whether the plugin is installed. Empty for a copy that is not the client's."""
    launcher = launcher.replace(os.sep, "/")
    if not launcher.endswith(_IN_PLUGIN):
        return ""
    cache, *below = launcher.removesuffix(_IN_PLUGIN).rsplit("/", 3)
    if cache.endswith("/cache") and below[1:2] == ["dreamhooks"]:
        return cache
    # A plugin installed from a directory runs from there, and has a copy in the cache all the same.
    import glob

    cache = os.path.abspath(os.path.join(client_dir(), "plugins", "cache"))
    copies = glob.glob(f"{glob.escape(cache)}/*/dreamhooks/*")
    return cache if any(not os.path.exists(f"{copy}/.orphaned_at") for copy in copies) else ""
