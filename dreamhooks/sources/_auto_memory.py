"""Where Claude Code keeps a project's auto memory."""

import json
import os
import re

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._paths import client_dir
from dreamhooks.core._project import Project
from dreamhooks.core._text import read_text

INDEX = "MEMORY.md"

_MAX_SLUG = 200


def auto_memory_dir(project: Project, problems: list[str]) -> str:
    """The folder's real path, whether or not it exists."""
    default = os.path.join(client_dir(), "projects", _slug(project.main_root), "memory")
    return os.path.realpath(_chosen_dir(problems) or default)


def _chosen_dir(problems: list[str]) -> str:
    """From the user's settings alone: a clone must not point us at a folder."""
    path = os.path.join(client_dir(), "settings.json")
    try:
        saved = read_text(path)
        settings = json.loads(saved.text) if saved and "autoMemoryDirectory" in saved.text else {}
    except DreamhooksError as error:
        problems.append(str(error))
        return ""
    except ValueError as error:
        problems.append(f"{path} is not valid JSON ({error}), so its autoMemoryDirectory was not used.")
        return ""
    chosen = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
    folder = os.path.expanduser(chosen) if isinstance(chosen, str) and "\0" not in chosen else ""
    return folder if os.path.isabs(folder) else ""


def _slug(folder: str) -> str:
    data = folder.encode("utf-16-le", "surrogatepass")
    units = [int.from_bytes(data[at : at + 2], "little") for at in range(0, len(data), 2)]
    slug = re.sub(r"[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    return slug if len(slug) <= _MAX_SLUG else f"{slug[:_MAX_SLUG]}-{_client_hash(units)}"


def _client_hash(units: list[int]) -> str:
    value = 0
    for unit in units:
        value = (value * 31 + unit) % 2**32
    value, digits = min(value, 2**32 - value), ""
    while value:
        value, digit = divmod(value, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"
