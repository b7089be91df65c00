"""Claude Code's own settings, found as the client finds them. Hooks may import this."""

import os
import sys

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import client_dir
from dreamhooks._core.project import find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}


def client_settings_files(folder: str) -> list[str]:
    """The files of a session launched in `folder`, each outranking those before it. Most do not exist."""
    return [user_settings_file(), *project_settings_files(folder), *managed_settings_files()]


def client_settings(folder: str) -> "list[dict[str, Any]]":
    """What each of `client_settings_files` holds. A missing file holds nothing."""
    return [read_client_file(path) for path in client_settings_files(folder)]


def user_settings_file() -> str:
    return os.path.join(client_dir(), "settings.json")


def project_settings_files(folder: str) -> list[str]:
    """The project's settings files.

    The shared file counts only in the launch folder. The main checkout's local file counts everywhere.
    """
    folder = os.path.realpath(folder)
    places = [(folder, "settings.json"), (folder, "settings.local.json")]
    places.append((_main_checkout(folder), "settings.local.json"))
    paths = dict.fromkeys(os.path.join(place, ".claude", name) for place, name in places)
    return [path for path in paths if path != user_settings_file()]


def managed_settings_files() -> list[str]:
    folder = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
    parts = os.path.join(folder, "managed-settings.d")
    try:
        names = sorted(name for name in os.listdir(parts) if name.endswith(".json") and name[0] != ".")
    except OSError:
        names = []
    return [os.path.join(folder, "managed-settings.json"), *(os.path.join(parts, name) for name in names)]


def client_state_file() -> str:
    """Where the client keeps its account and the folders that the user trusts."""
    return os.path.join(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~"), ".claude.json")


def is_trusted(folder: str) -> bool:
    """Whether the user accepted the client's trust dialog for this folder, or for one that covers it."""
    projects = read_client_file(client_state_file(), limit=200_000_000).get("projects")
    if not isinstance(projects, dict):
        return False
    current = os.path.realpath(folder)
    project = find_project(current)
    covering = [_main_checkout(current), current]
    # Trust in a folder does not reach into a repository that was cloned below it.
    while current != os.path.dirname(current) and not (project.git_dir and current == project.root):
        current = os.path.dirname(current)
        covering.append(current)
    records = (projects.get(path.replace(os.sep, "/")) for path in covering)
    return any(
        isinstance(record, dict) and record.get("hasTrustDialogAccepted") is True for record in records
    )


def read_client_file(path: str, limit: int = 2_097_152) -> "dict[str, Any]":
    import json

    from dreamhooks._core.text_files import read_text

    saved = read_text(path, limit)
    try:
        settings = json.loads(saved.text if saved and saved.text.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise DreamhooksError(f"{path} is not valid JSON: {error}.", "Mend that file.") from error
    if not isinstance(settings, dict):
        raise DreamhooksError(f"{path} is not a JSON object.", "Mend that file.")
    return settings


def _main_checkout(folder: str) -> str:
    project = find_project(folder)
    return project.main_root if os.path.basename(project.common_dir) == ".git" else project.root
