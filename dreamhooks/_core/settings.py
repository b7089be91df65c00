"""The user's settings as they hold for one project. A repository never supplies any."""

import os

from dreamhooks._core.cache import load_cache, save_cache
from dreamhooks._core.files import signature
from dreamhooks._core.paths import settings_file
from dreamhooks._core.project import Project
from dreamhooks._core.setting_list import SETTINGS, TASK_SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Settings:
    def __init__(
        self, chosen: "dict[str, Any] | None" = None, problems: dict[str, str] | None = None
    ) -> None:
        self.chosen = chosen or {}
        # By key, or under "" when the file cannot be read at all. A faulty value leaves the default in force.
        self.problems = problems or {}

    def __getitem__(self, key: str) -> "Any":
        return self.chosen.get(key, SETTINGS[key].default)

    def of_task(self, task: str, name: str) -> "Any":
        return self.chosen.get(f"tasks.{task}.{name}", TASK_SETTINGS[name].default)


def load_settings(project: Project) -> Settings:
    """The settings in force.

    It never raises: the hooks go on with the defaults, and the commands report `problems`.
    """
    path = settings_file()
    key = (path, signature(path))
    if not key[1]:
        return Settings(problems=_why_unreachable(path))
    cache = project.state_path("cache", "settings")
    loaded = load_cache(cache, key)
    if loaded is None:
        from dreamhooks._core.settings_file import read_settings  # tomllib is too slow for every hook

        loaded = read_settings(path, project)
        if os.path.isdir(project.state_path()):
            save_cache(cache, key, loaded)
    return Settings(*loaded)


def _why_unreachable(path: str) -> dict[str, str]:
    """The problem if a closed folder or a broken link hides the file. One that is missing or empty has none."""
    try:
        if os.lstat(path).st_size == 0 or os.path.exists(path):
            return {}
        cause = "it is a link to a file that is missing"
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    except OSError as error:
        cause = str(error.strerror)
    return {"": f"{path} cannot be read: {cause}. Mend that, or move it away."}
