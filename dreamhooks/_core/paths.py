"""Where our state and the client's files live.

Hooks cannot import platformdirs, so its choice of folders is repeated here; a test keeps the two equal.
"""

import os
import sys


def data_dir() -> str:
    return _moved_data_dir() or _platform_dir("XDG_DATA_HOME", ".local/share")


def settings_file() -> str:
    return os.path.join(_moved_data_dir() or _platform_dir("XDG_CONFIG_HOME", ".config"), "config.toml")


def cache_dir() -> str:
    """The folder for downloads, as scripts/dreamhooks chooses it."""
    chosen = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(chosen if os.path.isabs(chosen) else os.path.expanduser("~/.cache"), "dreamhooks")


def client_dir() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def relative_path(path: str, folder: str) -> str:
    """The relative path, with forward slashes. A path on another Windows drive stays absolute."""
    try:
        path = os.path.relpath(path, folder)
    except ValueError:
        pass
    return path.replace(os.sep, "/")


def _moved_data_dir() -> str:
    home = os.environ.get("DREAMHOOKS_HOME")
    return os.path.abspath(os.path.expanduser(home)) if home else ""


def _platform_dir(variable: str, linux_default: str) -> str:
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    else:
        default = "Library/Application Support" if sys.platform == "darwin" else linux_default
        base = os.environ.get(variable, "").strip() or os.path.expanduser(f"~/{default}")
    return os.path.join(base, "dreamhooks")
