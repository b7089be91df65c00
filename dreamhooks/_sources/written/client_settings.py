"""Claude Code's own settings files."""

import json
import os
from typing import Any

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.paths import client_dir
from dreamhooks._core.project import Project
from dreamhooks._core.text_files import read_text


def user_client_settings() -> dict[str, Any]:
    return _read(os.path.join(client_dir(), "settings.json"))


def client_settings(project: Project) -> list[dict[str, Any]]:
    """Each outranks those before it."""
    folder = os.path.join(project.root, ".claude")
    in_project = (_read(os.path.join(folder, name)) for name in ("settings.json", "settings.local.json"))
    return [user_client_settings(), *in_project]


def _read(path: str) -> dict[str, Any]:
    saved = read_text(path)
    try:
        settings = json.loads(saved.text if saved and saved.text.strip() else "{}")
    except (ValueError, RecursionError) as error:
        raise DreamhooksError(f"{path} is not valid JSON: {error}.", "Mend that file.") from error
    if not isinstance(settings, dict):
        raise DreamhooksError(f"{path} is not a JSON object.", "Mend that file.")
    return settings
